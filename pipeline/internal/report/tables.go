package report

import (
	"fmt"
	"slices"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/pipeline/internal/chart"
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
	return list[T]{first(items, limit), max(0, len(items)-limit)}
}

// A ranking answers "how good is each method?" for one split.
type ranking struct {
	Split    string
	Cells    int
	OfPairs  bool
	Rows     list[row]
	Selected *selection
	Figure   *figure
}

type row struct {
	*score.Summary
	Name    string
	Place   int // in the ranking, from 1
	Verdict string
	P       string
}

type selection struct {
	*score.Summary
	Choices list[tally]
	Caveat  string
}

// A tally is a count of something, and perhaps examples of it.
type tally struct {
	Name     string
	Count    int
	Examples list[string]
}

func (p *page) ranking(s *split, n int) ranking {
	r := ranking{Split: s.name, Cells: len(s.ranked), OfPairs: s.ranked[0].Summary.Pairs != nil}
	for i, e := range s.ranked {
		if i >= maxRows && !slices.Contains(s.featured, e) {
			r.Rows.More++
			continue
		}
		next := row{Summary: e.Summary, Name: s.label(e.Cell), Place: i + 1}
		switch {
		case i == 0:
			next.Verdict = "top"
		case e.Compared:
			next.Verdict, next.P = score.Verdict(e.P, len(s.ranked)-1), pValue(e.P)
		default:
			next.Verdict = "not comparable"
		}
		r.Rows.Items = append(r.Rows.Items, next)
	}
	for _, chosen := range p.Selected {
		if chosen.Split == s.name {
			r.Selected = &selection{chosen.Summary, tallies(chosen.Choices, func(place int) string { return s.label(&p.Cells[place]) }, nil), chosen.Caveat}
		}
	}
	if n < drawnSplits && len(s.featured) > 1 {
		dots := chart.Dots{Title: "Accuracy on " + s.name, X: chart.Axis{Label: "accuracy", Percent: true}}
		for _, e := range s.featured {
			dots.Rows = append(dots.Rows, chart.Dot{Name: s.label(e.Cell), Value: e.Summary.Accuracy, Low: e.Summary.Low, High: e.Summary.High})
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
	var all []tally
	for _, members := range group.Items(items, name) {
		t := tally{Name: name(members[0]), Count: len(members)}
		if example != nil {
			for _, item := range first(members, maxExamples) {
				t.Examples.Items = append(t.Examples.Items, example(item))
			}
			t.Examples.More = len(members) - len(t.Examples.Items)
		}
		all = append(all, t)
	}
	slices.SortStableFunc(all, func(a, b tally) int { return b.Count - a.Count })
	return listOf(all, maxReasons)
}

// confusions lists who one cell takes for whom.
type confusions struct {
	Cell  string
	Wrong int
	Pairs []confusion
}

type confusion struct {
	Truth, Predicted string
	Count            int
}

func (p *page) confusions(e entry) confusions {
	c := confusions{Cell: e.label(), Wrong: e.Summary.Tested - e.Summary.Correct}
	for _, pair := range first(e.Curves.Confusions, maxConfusions) {
		c.Pairs = append(c.Pairs, confusion{p.Index.Classes[pair.Truth], p.Index.Classes[pair.Predicted], pair.Count})
	}
	return c
}

// subgroups is how one cell did for each value of one column.
type subgroups struct {
	Cell, Column string
	Rows         list[score.Slice]
}

func subgroupsOf(e entry) (all []subgroups) {
	for _, rows := range group.Items(e.Slices, func(s score.Slice) string { return s.Column }) {
		all = append(all, subgroups{e.label(), rows[0].Column, listOf(rows, maxSlices)})
	}
	return all
}

// twins names each unscored test image once, beside the image on the other side that holds the same picture.
func (p *page) twins() (pairs list[[2]string]) {
	seen := map[int]bool{}
	for _, t := range p.Twins {
		if !seen[t.Test] && len(seen) < maxExamples {
			pairs.Items = append(pairs.Items, [2]string{p.Index.Paths[t.Test], p.Index.Paths[t.Train]})
		}
		seen[t.Test] = true
	}
	pairs.More = len(seen) - len(pairs.Items)
	return pairs
}
