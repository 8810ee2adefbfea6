package tables

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"example.com/runpipe/internal/prose"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/table"
)

// namedFeatures reads --features: a column of lists or pictures, the stem or any member
// of a numbered series, or names and globs parted by commas.
func namedFeatures(h *table.Head, free []int, wanted string) (candidate, error) {
	for _, i := range free {
		switch f := h.Fields[i]; {
		case f.Name != wanted && displayName(f) != wanted:
		case f.Kind == table.OfLists || f.Kind == table.OfBytes:
			return candidate{columns: []int{i}, pictures: f.Kind == table.OfBytes}, nil
		case f.Kind == table.OfText && !table.IsNumbered(f.Name):
			return candidate{}, notLists(f)
		}
	}
	names, isMember := h.Names, slices.Contains(h.Names, wanted) && table.IsNumbered(wanted)
	var c candidate
	for glob := range strings.SplitSeq(wanted, ",") {
		stem := strings.TrimRight(glob, "_")
		if isMember {
			stem = strings.TrimRight(table.Stem(glob), "_")
		}
		found := slice.Filter(free, func(i int) bool {
			matches, _ := path.Match(glob, names[i]) // a malformed glob matches nothing
			inSeries := table.IsNumbered(names[i]) && strings.EqualFold(strings.TrimRight(table.Stem(names[i]), "_"), stem)
			return h.Fields[i].Kind.IsNumber() && (matches || inSeries || names[i] == glob)
		})
		if len(found) == 0 {
			usable := slice.Filter(free, func(i int) bool { return h.Fields[i].Kind != table.OfText && h.Fields[i].Kind != table.OfOther })
			usable = slices.CompactFunc(usable, func(i, j int) bool {
				return table.IsNumbered(names[i]) && table.Stem(names[i]) == table.Stem(names[j])
			})
			return c, fmt.Errorf("--features %s is not among its columns of numbers, lists or pictures: %s",
				glob, prose.FewOf(names, usable, 20))
		}
		c.columns = append(c.columns, found...)
	}
	slices.Sort(c.columns)
	c.columns = slices.Compact(c.columns)
	return c, nil
}

// displayName gives Hugging Face's column image.bytes the name that its users know.
func displayName(f table.Field) string {
	if f.Kind == table.OfBytes {
		return strings.TrimSuffix(f.Name, ".bytes")
	}
	return f.Name
}

// notLists explains a column of text or bytes that is meant to be the features.
func notLists(f table.Field) error {
	holds, convert := "text", `np.fromstring(s.strip("[]()").replace(",", " "), sep=" ")`
	if f.Kind == table.OfBytes {
		holds, convert = "bytes", `np.frombuffer(s, "float32")`
	}
	return fmt.Errorf("%w: column %q holds %s, not lists of numbers; convert it with df[%[2]q] = df[%[2]q].map(lambda s: %[4]s)",
		errNoFeatures, f.Name, holds, convert)
}

// checkSeriesAreNumeric refuses a column of text, say, among f0, f1...: passing over it would lose a feature.
func checkSeriesAreNumeric(fields []table.Field, features []int) error {
	stems := map[string]bool{}
	for _, f := range slice.Pick(fields, features) {
		if table.IsNumbered(f.Name) && f.Kind.IsNumber() {
			stems[table.Stem(f.Name)] = true
		}
	}
	for _, f := range fields {
		if table.IsNumbered(f.Name) && stems[table.Stem(f.Name)] && !f.Kind.IsNumber() {
			return fmt.Errorf("column %q holds %s, not numbers; convert it with df[%[1]q].astype(float)", f.Name, f.TypeName)
		}
	}
	return nil
}
