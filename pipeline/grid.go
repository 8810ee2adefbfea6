package pipeline

import (
	"slices"
	"strings"

	"example.com/runpipe/internal/spec"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/project"
	"example.com/runpipe/stages/score"
)

// grid is an experiment's lists, parsed and expanded. Its cells are the product of its axes.
type grid struct {
	sizes       []stages.Size // the zero Size is native
	splits      []stages.Spec // empty if the dataset or --train and --test decide
	preps       []stages.Chain
	projections []stages.Chain
	fits        []stages.Spec

	// models groups the fits that differ only in how they score, such as a sweep of dims.
	models [][]int
}

// cell is a place in the grid: an index into each axis.
type cell struct{ size, split, prep, projection, fit int }

func parseGrid(e Experiment) (g *grid, err error) {
	g = new(grid)
	var sizes []string
	for _, list := range e.Size {
		sizes = append(sizes, strings.Split(list, ",")...)
	}
	parseSize := func(text string) ([]stages.Size, error) {
		size, err := load.ParseSize(strings.TrimSpace(text))
		return []stages.Size{size}, err
	}
	if g.sizes, err = parseAxis("size", sizes, parseSize); err != nil {
		return nil, err
	}
	if g.splits, err = parseAxis("split", e.Split, score.Parse); err != nil {
		return nil, err
	}
	if g.preps, err = parseAxis("prep", e.Prep, project.ParsePrep); err != nil {
		return nil, err
	}
	if g.projections, err = parseAxis("project", e.Project, project.Parse); err != nil {
		return nil, err
	}
	if g.fits, err = parseAxis("fit", e.Fit, fit.Parse); err != nil {
		return nil, err
	}
	count := 1
	for _, n := range []int{len(g.sizes), max(len(g.splits), 1), len(g.preps), len(g.projections), len(g.fits)} {
		if count *= n; count > spec.MaxCells {
			return nil, &UsageError{spec.ErrTooManyCells}
		}
	}
	g.models = groupBy(g.fits, func(s stages.Spec) string { return s.Model().Canonical() })
	return g, nil
}

func parseAxis[T any](flag string, texts []string, parse func(string) ([]T, error)) ([]T, error) {
	var axis []T
	for _, text := range texts {
		values, err := parse(text)
		if err != nil {
			return nil, usagef("--%s %w", flag, err)
		}
		if axis = append(axis, values...); len(axis) > spec.MaxCells {
			return nil, &UsageError{spec.ErrTooManyCells}
		}
	}
	return axis, nil
}

// groupBy returns the positions of the items that share a key, in order of first appearance.
func groupBy[T any, K comparable](items []T, key func(T) K) [][]int {
	var groups [][]int
	place := map[K]int{}
	for i, item := range items {
		k := key(item)
		if _, seen := place[k]; !seen {
			place[k], groups = len(groups), append(groups, nil)
		}
		groups[place[k]] = append(groups[place[k]], i)
	}
	return groups
}

// cells lists the grid in the order of the results, for the given number of splits.
func (g *grid) cells(splits int) []cell {
	cells := make([]cell, 0, len(g.sizes)*splits*len(g.preps)*len(g.projections)*len(g.fits))
	for size := range g.sizes {
		for split := range splits {
			for prep := range g.preps {
				for projection := range g.projections {
					for fit := range g.fits {
						cells = append(cells, cell{size, split, prep, projection, fit})
					}
				}
			}
		}
	}
	return cells
}

// requireOne refuses a grid of several cells for a command that makes one thing.
func (g *grid) requireOne(command string) error {
	flags := []string{"size", "split", "prep", "project", "fit"}
	lengths := []int{len(g.sizes), len(g.splits), len(g.preps), len(g.projections), len(g.fits)}
	if i := slices.IndexFunc(lengths, func(n int) bool { return n > 1 }); i >= 0 {
		return usagef("%s takes one setting of --%s and was given %d; compare them with `runpipe run`, then name one", command, flags[i], lengths[i])
	}
	return nil
}

// specs lists every SPEC of the grid.
func (g *grid) specs() []stages.Spec {
	return slices.Concat(g.splits, slices.Concat(g.preps...), slices.Concat(g.projections...), g.fits)
}
