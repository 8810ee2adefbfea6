package report

import (
	"fmt"
	"slices"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline/internal/chart"
	"example.com/runpipe/pipeline/result"
	"example.com/runpipe/stages/score"
)

// The most that the page lists. Its size does not grow with the grid's or the dataset's.
const (
	maxSplits     = 12
	maxRows       = 12 // of a split's ranking, besides its featured cells
	maxConfusions = 10
	maxSlices     = 24 // of one column
	maxReasons    = 12
	maxExamples   = 8
	maxNotes      = 20
)

// A list is the start of a longer one.
type list[T any] struct {
	Items []T
	More  int // how many were left off
}

func listOf[T any](items []T, limit int) list[T] {
	return list[T]{slice.First(items, limit), max(0, len(items)-limit)}
}

// A ranking answers "how good is each method?" for one split.
type ranking struct {
	Split    string
	Cells    int
	OfPairs  bool
	Folded   bool // whether the pairs are in folds that differ, so that their mean has a standard error
	Rows     list[row]
	Selected *selection
	Figure   *figure
}

type row struct {
	result.Result
	Name  string
	Place int // in the ranking, from 1
}

type selection struct {
	*result.Selection
	Chosen list[tally]
}

// A tally is a count of something, and perhaps examples of it.
type tally struct {
	Name     string
	Count    int
	Examples list[string]
}

func (p *page) ranking(s split, n int) ranking {
	top := p.Cells[s.Places[0]]
	r := ranking{Split: s.Test, Cells: len(s.Places), OfPairs: top.Pairs != nil, Folded: top.Pairs != nil && top.Spread > 0}
	for i, place := range s.Places {
		if i >= maxRows && !slices.Contains(s.featured(), place) {
			r.Rows.More++
			continue
		}
		r.Rows.Items = append(r.Rows.Items, row{Result: p.Cells[place], Name: s.label(p.Cells[place].Cell), Place: i + 1})
	}
	for _, chosen := range p.Selected {
		if chosen.Test() == s.Test && chosen.Error == "" {
			r.Selected = &selection{chosen, tallies(chosen.Choices, func(c result.Choice) string { return s.label(c.Cell) }, nil)}
		}
	}
	if n < drawnSplits && len(s.Leaders) > 1 {
		dots := chart.Dots{Title: "Accuracy on " + s.Test, X: chart.Axis{Label: "accuracy", Percent: true}}
		for _, c := range slice.Pick(p.Cells, s.featured()) {
			dots.Rows = append(dots.Rows, chart.Dot{Name: s.label(c.Cell), Value: c.Accuracy, Low: c.Low, High: c.High})
		}
		r.Figure = p.addFigure("accuracy", "Each method at its best settings, with its 95% interval.", dots.SVG)
	}
	return r
}

func pValue(p float64) string {
	if p < 0.001 {
		return "p < 0.001"
	}
	return fmt.Sprintf("p = %.2g", p)
}

// tallies counts items by name, the commonest first. example may be nil.
func tallies[T any](items []T, name, example func(T) string) list[tally] {
	all := slice.Map(group.Items(items, name), func(members []T) tally {
		t := tally{Name: name(members[0]), Count: len(members)}
		if example != nil {
			shown := listOf(members, maxExamples)
			t.Examples = list[string]{slice.Map(shown.Items, example), shown.More}
		}
		return t
	})
	slices.SortStableFunc(all, func(a, b tally) int { return b.Count - a.Count })
	return listOf(all, maxReasons)
}

// confusions lists who one cell takes for whom.
type confusions struct {
	Cell  string
	Wrong int
	Pairs []score.Confusion
}

// subgroups is how one cell did for each value of one column.
type subgroups struct {
	Cell, Column string
	Rows         list[score.Slice]
	Points       []subgroupPoint
}

// A subgroupPoint is an operating point at which the subgroups are compared.
type subgroupPoint struct {
	Point point
	Gap   string
}

func subgroupsOf(r result.Result) []subgroups {
	columns := group.Items(r.Slices, func(s score.Slice) string { return s.Column })
	return slice.Map(columns, func(rows []score.Slice) subgroups {
		points := slice.Map(score.Telling(r.Rates), func(at score.Rate) subgroupPoint {
			return subgroupPoint{pointOf(at), score.DescribeGap(r.Gaps, rows[0].Column, at)}
		})
		return subgroups{label(r.Cell), rows[0].Column, listOf(rows, maxSlices), points}
	})
}
