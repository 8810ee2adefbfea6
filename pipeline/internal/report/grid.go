package report

import (
	"slices"
	"strings"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline/internal/chart"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/result"
)

// drawnSplits is how many splits get figures. The others get tables only.
const drawnSplits = 3

// Featured returns the places of the cells whose curves a report draws: for each of the first few splits,
// the best cell of each method, the best first.
func Featured(cells []result.Result) (places []int) {
	for _, s := range slice.First(bySplit(cells), drawnSplits) {
		places = append(places, s.featured()...)
	}
	return places
}

// A split holds the cells that were tested alike, and so can be compared.
type split struct {
	result.Ranking
	// A cell's name gives its size and prep only where they differ within the split.
	sizes, preps bool
}

func bySplit(cells []result.Result) []split {
	return slice.Map(result.Rank(cells), func(r result.Ranking) split {
		return split{
			Ranking: r,
			sizes:   slice.Varies(r.Places, func(i int) string { return cells[i].Size }),
			preps:   slice.Varies(r.Places, func(i int) string { return cells[i].Prep }),
		}
	})
}

// featured returns the best cell of each method, for as many methods as a figure can tell apart.
func (s split) featured() []int { return slice.First(s.Leaders, chart.Styles) }

// label names a cell among the others of its split.
func (s split) label(c result.Cell) string {
	if recipe := config.RecipeOf(c); recipe != "" {
		return "recipe " + recipe
	}
	if !s.sizes {
		c.Size = ""
	}
	if !s.preps {
		c.Prep = ""
	}
	return joinParts(c.Size, c.Prep, c.Project, c.Fit)
}

// label names a cell among all the others.
func label(c result.Cell) string {
	return joinParts(split{sizes: true, preps: true}.label(c), c.Test())
}

func joinParts(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(p string) bool { return p == "" || p == result.None }), " · ")
}

// firstOfEach returns the first of the items that have each key.
func firstOfEach[T any, K comparable](items []T, key func(T) K) []T {
	return slice.Map(group.By(items, key), func(places []int) T { return items[places[0]] })
}
