package project

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/linear"
	"example.com/runpipe/stages/internal/principal"
)

// This file has what the methods share whose features are coordinates on axes that come best first.

// demand is how many axes a spec asks for: a number, or enough for a share of the variance.
type demand struct {
	dims   int
	energy float64
	skip   int // the axes before those
	whiten bool
}

// count returns the number of axes to keep, given the variance along each that exists and is not skipped.
func (d demand) count(values []float64) int {
	if d.energy == 0 {
		return min(d.dims, len(values))
	}
	n, spare := len(values), (1-d.energy)*floats.Sum(values)
	for n > 1 && values[n-1] <= spare {
		n--
		spare -= values[n]
	}
	return n
}

// covers reports whether d keeps every axis that other does, whatever the variances.
func (d demand) covers(other demand) bool {
	return d.skip == other.skip && d.whiten == other.whiten && (d.energy == 1 || d.dims >= other.dims && d.energy >= other.energy)
}

// spectrumName names the weights that hold the eigenvalue of every axis that is not skipped, kept or not.
const spectrumName = "spectrum"

// basis returns the part of axes that d asks for.
func (d demand) basis(s stages.Spec, axes *principal.Axes) *Basis {
	n := d.count(axes.Values)
	b := &Basis{Spec: s, Weights: axes.Map.Top(n).Weights()}
	b.Weights[spectrumName] = linalg.Vector(axes.Values...)
	if n < d.dims {
		b.Notes = []string{fmt.Sprintf("%s keeps %d axes, not %d: the training rows span no more", s.Name(), n, d.dims)}
	}
	return b
}

// dimsOrAll is the demand of a method that keeps every axis unless it is given dims.
func dimsOrAll(s stages.Spec) demand {
	if s.Has("dims") {
		return demand{dims: s.Int("dims")}
	}
	return demand{energy: 1}
}

// narrowable completes a method whose bases come from [demand.basis], so that the specs which differ only in their demand share one.
// The keys named in others must be equal.
func narrowable(demandOf func(stages.Spec) demand, m Method, others ...string) Method {
	m.Contains = func(wide, narrow stages.Spec) bool {
		differs := func(key string) bool { return wide.Text(key) != narrow.Text(key) }
		return !slices.ContainsFunc(others, differs) && demandOf(wide).covers(demandOf(narrow))
	}
	m.Nested = alwaysNested
	m.Narrow = func(b *Basis, s stages.Spec, features stages.Matrix) (*Basis, stages.Matrix, error) {
		axes, d := &principal.Axes{Values: b.Weights[spectrumName].Data, Map: linear.FromWeights(b.Weights)}, demandOf(s)
		n := d.count(axes.Values)
		if n == 0 || n > features.Cols {
			return nil, stages.Matrix{}, b.misfit()
		}
		narrow, weights := d.basis(s, axes), maps.Clone(b.Weights)
		maps.Copy(weights, narrow.Weights)
		narrow.Weights = weights
		return narrow, leftColumns(features, n), nil
	}
	return m
}

func errNoAxes(s stages.Spec, train Training) error {
	return fmt.Errorf("%s finds no axes, because the training rows (%d) do not differ; check the dataset with runpipe inspect",
		s.Name(), len(train.Rows))
}

func applyAxes(ctx context.Context, b *Basis, x *stages.Features, train, rows []int) (stages.Matrix, error) {
	m := linear.FromWeights(b.Weights)
	_, inputs := x.Shape()
	if m.OnRows {
		inputs = len(train)
	}
	if m.Coef.Cols != inputs || len(m.Offset) != m.Coef.Rows {
		return stages.Matrix{}, b.misfit()
	}
	return m.Apply(ctx, x, train, rows)
}

func standaloneAxes(ctx context.Context, b *Basis, x *stages.Features, train []int) (stages.Weights, error) {
	m, err := linear.FromWeights(b.Weights).Directions(ctx, x, train)
	return m.Weights(), err
}

func unprojectAxes(ctx context.Context, b *Basis, x *stages.Features, train []int, directions stages.Matrix) (stages.Matrix, error) {
	combined, err := linear.FromWeights(b.Weights).Then(ctx, directions).Directions(ctx, x, train)
	return combined.Coef, err
}
