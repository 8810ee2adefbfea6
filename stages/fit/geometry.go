package fit

import (
	"context"
	"sync"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit/internal/search"
)

// Geometry returns the listed rows of p in a form that gives any pair of them the score of [Model.PairScores], to rounding.
func (m *Model) Geometry(ctx context.Context, p *Problem, rows []int, variant stages.Spec) (g stages.Geometry, err error) {
	if err := m.acceptsFor(ctx, CheckPairs, p, nil, variant); err != nil {
		return g, err
	}
	method, points := methodOf(m.Spec), p.Features.Points(rows)
	if method.Embed != nil {
		coordinates, err := m.Coordinates(ctx, p, rows, variant)
		if err != nil {
			return g, err
		}
		points = coordinates.Points()
	}
	if !method.searches || !m.goesByDistance(variant) {
		compare, err := method.Compare(ctx, m, p, rows, variant)
		return stages.Geometry{Points: points, Score: onCopies(compare, points.Cols)}, err
	}
	how := matchingOf(m.searchedAs(variant))
	var centre []float64
	if method.Embed != nil {
		centre, err = centreInSpace(ctx, m, p, how)
	} else {
		centre, err = centreOfRows(ctx, m, p, how, rows)
	}
	shift := 0.0
	if variant.Name() == cosineName { // A search gives the cosine less 1.
		shift = 1
	}
	return search.Geometry(how.metric, centre, points, shift), err
}

// goesByDistance reports whether a variant that searches scores a pair by their Euclidean distance or their angle alone.
func (m *Model) goesByDistance(variant stages.Spec) bool {
	how := matchingOf(variant)
	return how.metric != search.ChiSquared && vectorsOf(m, how) == 1
}

// onCopies returns a comparison that leaves its rows as they are. They have so many columns.
func onCopies(compare Comparison, cols int) Comparison {
	copies := sync.Pool{New: func() any { return new(make([]float64, 2*cols)) }}
	return func(a, b []float64) float64 {
		both := copies.Get().(*[]float64)
		defer copies.Put(both)
		copy(*both, a)
		copy((*both)[len(a):], b)
		return compare((*both)[:len(a)], (*both)[len(a):])
	}
}
