package config

import (
	"slices"
	"strings"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/spec"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/project"
	"example.com/runpipe/stages/score"
)

// Axis is a setting that may have many values, each of which is tried.
type Axis int

// The axes, in the order of the results: the last one varies fastest.
const (
	Size Axis = iota
	Split
	Prep
	Project
	Fit
	Degrade
	AxisCount
)

// axes gives each axis the name of its setting, and says how one use of its flag expands into values.
var axes = [AxisCount]struct {
	name  string
	parse func(text string) ([]Value, error)
}{
	Size:    {"size", parseSizes},
	Split:   {"split", specValues(score.Parse)},
	Prep:    {"prep", chainValues(project.ParsePrep)},
	Project: {"project", chainValues(project.Parse)},
	Fit:     {"fit", specValues(fit.Parse)},
	Degrade: {"degrade", chainValues(project.ParseDegrade)},
}

// String returns the name of the axis's flag.
func (a Axis) String() string { return axes[a].name }

// Canonical spells out the defaults in one of the axis's values, so that lda and lda:shrink=auto read the same.
// A value that this program does not know, such as a method registered by another, stays as it is.
func (a Axis) Canonical(text string) string {
	if values, err := axes[a].parse(text); err == nil && len(values) == 1 && a != Size {
		return values[0].Specs.Canonical()
	}
	return text
}

func axisNamed(name string) (Axis, bool) {
	for axis := range AxisCount {
		if axis.String() == name {
			return axis, true
		}
	}
	return 0, false
}

// Value is one setting of an axis.
type Value struct {
	Name  string       // as the results show it
	Specs stages.Chain // none for a size, for no prep or degrade, and for a split that patterns make
	Size  stages.Size  // on the axis of sizes, where the zero Size is the images' own
}

// Cell is a place in the grid: for each axis, the place of one of its values.
type Cell [AxisCount]int

// Grid is an experiment's lists, parsed and expanded. Its cells are all the ways to take one value from each axis.
type Grid struct {
	Axes [AxisCount][]Value
	// Models groups the places of the fits that differ only in how they read one model, such as a sweep of dims.
	Models [][]int
}

func parseGrid(e Experiment) (*Grid, error) {
	g := new(Grid)
	for _, s := range e.Settings() {
		if axis, ok := axisNamed(s.Name); ok {
			if err := g.Set(axis, s.Values()); err != nil {
				return nil, err
			}
		}
	}
	if len(g.Axes[Degrade]) == 0 {
		g.Axes[Degrade] = []Value{{}}
	}
	return g, nil
}

// Set gives an axis the values that some uses of its flag stand for.
func (g *Grid) Set(axis Axis, texts []string) error {
	g.Axes[axis] = nil
	for _, text := range texts {
		values, err := axes[axis].parse(text)
		if err != nil {
			return Usagef("--%v %w", axis, err)
		}
		g.Axes[axis] = append(g.Axes[axis], values...)
		if g.Len() > spec.MaxCells {
			return &UsageError{Err: spec.ErrTooManyCells}
		}
	}
	if axis == Fit {
		g.Models = group.By(g.Axes[Fit], func(v Value) string { return v.Specs[0].Model().Canonical() })
	}
	return nil
}

func parseSizes(text string) (values []Value, err error) {
	for item := range strings.SplitSeq(text, ",") {
		size, err := load.ParseSize(strings.TrimSpace(item))
		if err != nil {
			return nil, err
		}
		values = append(values, Value{Name: size.String(), Size: size})
	}
	return values, nil
}

func chainValues(parse func(string) ([]stages.Chain, error)) func(string) ([]Value, error) {
	return func(text string) ([]Value, error) {
		chains, err := parse(text)
		return slice.Map(chains, func(chain stages.Chain) Value { return Value{Name: chain.String(), Specs: chain} }), err
	}
}

func specValues(parse func(string) ([]stages.Spec, error)) func(string) ([]Value, error) {
	return chainValues(func(text string) ([]stages.Chain, error) {
		specs, err := parse(text)
		return slices.Collect(slices.Chunk(stages.Chain(specs), 1)), err
	})
}

// At returns a cell's value on one axis.
func (g *Grid) At(c Cell, axis Axis) Value { return g.Axes[axis][c[axis]] }

// Fit returns the fit at a place on its axis.
func (g *Grid) Fit(place int) stages.Spec { return g.Axes[Fit][place].Specs[0] }

// Specs lists every SPEC on the given axes.
func (g *Grid) Specs(axes ...Axis) (specs []stages.Spec) {
	for _, axis := range axes {
		for _, value := range g.Axes[axis] {
			specs = append(specs, value.Specs...)
		}
	}
	return specs
}

// LearnsNothing reports whether a cell's projection and fit can score a pair of images without any training image.
// A table's one factor does not count: with nothing to learn from, it is 1.
func (g *Grid) LearnsNothing(c Cell) bool {
	return fit.LearnsNothing(g.Fit(c[Fit])) && !slices.ContainsFunc(g.At(c, Project).Specs, project.LearnsBasis)
}

// Degrades reports whether any cell spoils its test images.
func (g *Grid) Degrades() bool {
	return slices.ContainsFunc(g.Axes[Degrade], func(v Value) bool { return len(v.Specs) > 0 })
}

// Len returns the number of cells. An axis that waits for the dataset to give it a value counts as having one.
func (g *Grid) Len() int {
	n := 1
	for _, values := range g.Axes {
		n *= max(len(values), 1)
	}
	return n
}

// Cells lists the grid in the order of the results.
func (g *Grid) Cells() []Cell {
	cells := make([]Cell, g.Len())
	for i := range cells {
		for axis, rest := AxisCount-1, i; rest > 0; axis-- {
			n := max(len(g.Axes[axis]), 1)
			cells[i][axis], rest = rest%n, rest/n
		}
	}
	return cells
}
