package vocab

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/runpipe/internal/cell"
	"example.com/runpipe/internal/prose"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/internal/words"
)

// columnsShown is how many columns a message names.
const columnsShown = 20

// Names returns the columns' names.
func Names(columns []stages.Column) []string {
	return slice.Map(columns, func(c stages.Column) string { return c.Name })
}

// Further returns a file's columns as an index holds them. The folds are called fold, no two columns share
// a name, each cell is its [Value], and each type fits its cells. The given columns stay as they are.
func Further(columns []stages.Column) (further []stages.Column) {
	fold := Fold.In(Names(columns))
	for at, c := range columns {
		name, value := words.Normal(c.Name), Value
		if at == fold {
			name, value = "fold", FoldName
		}
		for first, n := name, 1; slices.Contains(Names(further), name); n++ {
			name = fmt.Sprint(first, ".", n) // as pandas tells apart two columns of one name
		}
		values := respelled(c.Values, value)
		further = append(further, stages.Column{Name: name, Values: values, Type: cell.Fit(c.Type, values)})
	}
	return further
}

// respelled returns what spell makes of each cell. It copies them only if one changes, since there may be millions.
func respelled(cells []string, spell func(string) string) []string {
	if slices.ContainsFunc(cells, func(text string) bool { return spell(text) != text }) {
		return slice.Map(cells, spell)
	}
	return cells
}

// NamedLabels returns the column that --label-column names or, if that is not given, the one called label. Without either it is -1.
func NamedLabels(header []string, wanted string) (int, error) {
	if wanted == "" {
		return SureLabel.In(header), nil
	}
	column := slices.Index(header, wanted)
	if column < 0 {
		column = Exactly(wanted).In(header)
	}
	if column < 0 {
		return -1, fmt.Errorf("--label-column %s is not one of its columns (%s)", wanted, describe(header))
	}
	return column, nil
}

func describe(header []string) string {
	return cmp.Or(prose.Few(slice.Filter(header, func(name string) bool { return name != "" }), columnsShown), "paths and features")
}

// LikelyLabels returns the one column that could be the labels, in a file that has no [NamedLabels]. Columns without a name
// do not count. If the file is only images and one fact about each, which alone says, then that fact may have any heading.
func LikelyLabels(columns []stages.Column, alone bool) (int, error) {
	header := Names(columns)
	var likely, vague, others []int
	for at, c := range columns {
		switch name := Member(c.Name); {
		case c.Name == "" || Path.Has(name) || Role.Has(name) || Fold.Has(name):
		case Label.Has(name) && (bare(name) != "y" || Exactly("x").In(header) < 0): // x and y are a place
			likely = append(likely, at)
		case Vague.Has(name) && len(slice.Distinct(c.Values)) < len(c.Values): // an image's own name or number does not repeat
			vague = append(vague, at)
		default:
			others = append(others, at)
		}
	}
	candidates := slices.Concat(likely, vague)
	if len(likely) == 0 && (len(vague) > 0 || alone && len(others) == 1) {
		candidates = append(candidates, others...)
	}
	switch hot := oneHot(columns); {
	case len(candidates) == 1:
		return candidates[0], nil
	case len(candidates) > 1:
		return -1, fmt.Errorf("the labels could be in any of the columns %s; rename the right one to label, or name it with --label-column",
			describe(slice.Pick(header, candidates)))
	case hot != nil:
		return -1, fmt.Errorf("its labels seem to be one-hot, with a column for each person (%s); "+
			`add one column of names, with df["label"] = df[those columns].idxmax(axis=1) in pandas`, words.Some(slice.Pick(header, hot)))
	}
	return -1, fmt.Errorf("none of the columns (%s) is called label; "+
		"name the one that is with --label-column, or take the labels from the paths with --label REGEX", describe(header))
}

// oneHot returns the columns of 0s and 1s, if there are several and nearly every row has a single 1 in them.
func oneHot(columns []stages.Column) []int {
	flags := slice.Where(columns, func(c stages.Column) bool {
		return c.Name != "" && !slices.ContainsFunc(c.Values, func(text string) bool {
			_, isFlag := Same(text)
			return !isFlag || strings.HasPrefix(text, "-")
		})
	})
	if len(flags) < 2 {
		return nil
	}
	ones := make([]int, len(columns[flags[0]].Values))
	for _, c := range slice.Pick(columns, flags) {
		for row, text := range c.Values {
			if isSet, _ := Same(text); isSet {
				ones[row]++
			}
		}
	}
	if 10*len(slice.Where(ones, func(n int) bool { return n == 1 })) < 9*len(ones) {
		return nil
	}
	return flags
}
