package fit

import (
	"context"
	"errors"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit/internal/search"
	"example.com/runpipe/stages/internal/linear"
)

// discriminant completes a method whose weights are a [linear.Map] onto a few coordinates about the training mean, best first.
func discriminant(m Method) Method {
	m.Embed, m.Directions, m.Standalone = embedLinear, linearDirections, saveLinear
	if m.Dims == nil {
		m.Dims = leadingDims
	}
	if m.Estimate == nil {
		m.Estimate = estimateDiscriminants
	}
	return m
}

// dimsKey bounds the number of discriminants.
var dimsKey = stages.Key{
	Name: "dims", Help: "the most discriminants to use; by default all, at most one fewer than the classes",
	Kind: stages.Int, Min: 1, Scoring: true,
}

var errSameMeans = errors.New("every class has the same mean, so no direction tells them apart; try --fit nearest, or another --project")

func allDims(m *Model, _ stages.Spec) int { return linear.FromWeights(m.Weights).Coef.Rows }

// leadingDims is for a method whose discriminants come best first, and which takes dimsKey.
func leadingDims(m *Model, variant stages.Spec) int {
	if variant.Has("dims") {
		return min(variant.Int("dims"), allDims(m, variant))
	}
	return allDims(m, variant)
}

func embedLinear(ctx context.Context, m *Model, p *Problem, rows []int, dims int) (stages.Matrix, error) {
	project, err := projectionOf(m, p, dims)
	if err != nil {
		return stages.Matrix{}, err
	}
	return project.Apply(ctx, p.Features, p.Train, rows)
}

func linearDirections(ctx context.Context, m *Model, p *Problem, n int) (stages.Matrix, error) {
	project, err := projectionOf(m, p, n)
	if err != nil {
		return stages.Matrix{}, err
	}
	project, err = project.Directions(ctx, p.Features, p.Train)
	return project.Coef, err
}

// saveLinear keeps the map as directions, which need no training rows.
func saveLinear(ctx context.Context, m *Model, p *Problem) (stages.Weights, bool, error) {
	directions, err := linearDirections(ctx, m, p, allDims(m, m.Spec))
	return linear.Map{Coef: directions, Offset: linear.FromWeights(m.Weights).Offset}.Weights(), false, err
}

// projectionOf returns m's map onto its first dims discriminants, if p has what that needs.
func projectionOf(m *Model, p *Problem, dims int) (linear.Map, error) {
	project := linear.FromWeights(m.Weights)
	if project.OnRows && len(p.Train) == 0 {
		return linear.Map{}, errNoTraining
	}
	return project.Top(dims), nil
}

// estimateDiscriminants counts a Cholesky factor of the smaller of the scatter and the Gram matrix, and the search.
func estimateDiscriminants(s stages.Spec, shape Shape) (Cost, error) {
	n, t, d, l := shape.floats()
	side, dims := min(n, d), min(l, d)
	held := 2*side*side + 7*l*side + (n+t)*dims
	saved := dims * side
	operations := n*side*d + side*side*side/3 + 4*side*side*l + 10*dims*dims*dims + 2*(n+t)*side*dims + 2*n*t*dims
	if matchingOf(s).metric == search.Cosine {
		held += (n + t) * dims
	}
	if shape.wide() {
		saved *= 2
		operations += 2 * t * n * d
	}
	return costOf(held, saved, operations, shape.wide()), nil
}
