package tables

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/stages/internal/natural"
	"example.com/runpipe/stages/load/internal/vocab"
)

// choice is what the names and the types of a table's columns say that they are for. A column that it lacks is -1.
type choice struct {
	path, label int
	features    candidate
	further     []int // the other plain columns
	notes       []string
	bare        bool // see [table.Head]
}

func choose(ctx context.Context, h *table.Head, o Options) (*choice, error) {
	if holdsResults(h.Names) {
		return nil, errors.New("the table holds predictions or scores, not features; " +
			"write features with `runpipe export DATASET --to FILE`")
	}
	if h.Headerless {
		return nil, errors.New("its first line is a row of numbers; put a header above it that names the columns, as in label,f0,f1")
	}
	c := &choice{path: vocab.Exactly("path").In(h.Names), bare: h.Bare}
	var err error
	if c.label, err = vocab.NamedLabels(h.Names, o.LabelColumn); err != nil {
		return nil, err
	}
	if c.label == c.path && c.label >= 0 {
		c.path = -1
	}
	for _, column := range []int{c.path, c.label} {
		if err := checkNamed(h, column); err != nil {
			return nil, err
		}
	}
	var free []int
	for i, f := range h.Fields {
		if i != c.path && i != c.label && (!f.IsIndex || f.Name == o.Features && f.Name != "") {
			free = append(free, i)
		}
	}
	if o.Features != "" {
		c.features, err = namedFeatures(h, free, o.Features)
	} else {
		mayBeFeature := func(i int) bool { return h.Names[i] == "" || !slices.Contains(o.Pooling, h.Names[i]) }
		c.features, c.notes, err = likeliestFeatures(ctx, h, slice.Filter(free, mayBeFeature))
	}
	if err != nil {
		return nil, err
	}
	c.notes = append(c.notes, orderNote(slice.Pick(h.Names, c.features.columns))...)
	const longestKept = 16
	c.further = table.WithoutLongSeries(h.Names, slice.Filter(free, func(i int) bool {
		f := h.Fields[i]
		return !c.features.has(i) && (f.Kind.IsPlain() || f.Kind == table.OfBytes && vocab.Role.Has(f.Name))
	}), longestKept)
	return c, checkSeriesAreNumeric(h.Fields, c.features.columns)
}

// orderNote warns of numbered features that are out of order, as they are once they have been sorted as text.
func orderNote(names []string) []string {
	for i := 1; i < len(names); i++ {
		if table.Stem(names[i]) == table.Stem(names[i-1]) && natural.Compare(names[i-1], names[i]) > 0 {
			return []string{fmt.Sprintf("the features are taken in the file's order, in which %s comes before %s; "+
				"a model or --shape needs the order that it was made for", names[i-1], names[i])}
		}
	}
	return nil
}

// holdsResults recognises runpipe's tables of predictions and of scores, whose numbers would give the labels away.
func holdsResults(names []string) bool {
	has := func(name string) bool { return slices.Contains(names, name) }
	return has("score") && (has("predicted") && has("rank") || has("path1") && has("same") || has("candidate") && has("genuine"))
}

// checkNamed refuses a column of paths or labels that cannot be read as text, or whose name another has too.
func checkNamed(h *table.Head, column int) error {
	if column < 0 {
		return nil
	}
	switch f := h.Fields[column]; {
	case slices.Contains(h.Names[column+1:], f.Name):
		return fmt.Errorf("two columns are named %s; drop one", f.Name)
	case f.Kind == table.OfLists:
		return fmt.Errorf("column %q holds lists, not one value in each row; if they are one-hot, with a 1 for the person, "+
			"convert them with df[%[1]q].map(np.argmax)", f.Name)
	case f.Kind == table.OfOther:
		return fmt.Errorf("column %q holds %s, not text or numbers; convert it with df[%[1]q].astype(str)", f.Name, f.TypeName)
	}
	return nil
}
