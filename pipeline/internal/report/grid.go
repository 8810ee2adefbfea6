package report

import (
	"cmp"
	"slices"
	"strings"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/spec"
	"example.com/runpipe/pipeline/internal/chart"
)

// drawnSplits is how many splits get figures. The others get tables only.
const drawnSplits = 3

// Featured returns the places of the cells whose curves a report draws: for each of the first few splits,
// the best cell of each method, the best first.
func Featured(cells []Cell) (places []int) {
	for _, s := range slice.First(bySplit(cells), drawnSplits) {
		for _, e := range s.featured {
			places = append(places, e.place)
		}
	}
	return places
}

// An entry is a cell that has a result.
type entry struct {
	*Cell
	place  int    // in the grid
	method string // the names of its prep, projection and classifier, with no settings
}

// A split holds the cells that were tested alike, and so can be compared.
type split struct {
	name     string
	ranked   []entry // the most accurate first
	featured []entry // the best of each method, as many as a figure can tell apart
	// A cell's name gives its size and prep only where they differ within the split.
	sizes, preps bool
}

func entries(cells []Cell) []entry {
	all := make([]entry, 0, len(cells))
	for i := range cells {
		if c := &cells[i]; c.Summary != nil {
			all = append(all, entry{c, i, joinParts(spec.Names(c.prep()), spec.Names(c.Project), spec.Names(c.Fit))})
		}
	}
	return all
}

func bySplit(cells []Cell) (splits []*split) {
	for _, own := range group.Items(entries(cells), func(e entry) string { return e.Split }) {
		s := &split{name: own[0].Split, ranked: own, sizes: slice.Varies(own, func(e entry) string { return e.Size }), preps: slice.Varies(own, entry.prep)}
		slices.SortFunc(s.ranked, byAccuracy)
		s.featured = slice.First(firstOfEach(s.ranked, func(e entry) string { return e.method }), chart.Styles)
		splits = append(splits, s)
	}
	return splits
}

// firstOfEach returns the first of the items that have each key.
func firstOfEach[T any, K comparable](items []T, key func(T) K) []T {
	return slice.Map(group.By(items, key), func(places []int) T { return items[places[0]] })
}

func byAccuracy(a, b entry) int {
	return cmp.Or(cmp.Compare(b.Summary.Accuracy, a.Summary.Accuracy), a.place-b.place)
}

// label names a cell among the others of its split.
func (s *split) label(c *Cell) string {
	var size, prep string
	if s.sizes {
		size = c.Size
	}
	if s.preps {
		prep = c.prep()
	}
	return joinParts(size, prep, c.Project, c.Fit)
}

// label names a cell among all the others.
func (c *Cell) label() string { return joinParts(c.Size, c.prep(), c.Project, c.Fit, c.Split) }

func (c *Cell) prep() string {
	if c.Prep == "none" {
		return ""
	}
	return c.Prep
}

func joinParts(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(p string) bool { return p == "" }), " · ")
}
