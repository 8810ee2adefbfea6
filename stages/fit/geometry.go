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
	if how, ok := m.distanceOf(variant); ok {
		var centre []float64
		if method.Embed != nil {
			centre, err = centreInSpace(ctx, m, p, how)
		} else {
			centre, err = centreOfRows(ctx, m, p, how, rows)
		}
		shift := 0.0
		if variant.Name() == cosineName {
			shift = 1
		}
		return search.Geometry(how.metric, centre, points, shift), err
	}
	compare, err := method.Compare(ctx, m, p, rows, variant)
	copies := sync.Pool{New: func() any { return new(make([]float64, 2*points.Cols)) }} // which compare may overwrite
	return stages.Geometry{Points: points, Score: func(a, b []float64) float64 {
		both := copies.Get().(*[]float64)
		defer copies.Put(both)
		copy(*both, a)
		copy((*both)[len(a):], b)
		return compare((*both)[:len(a)], (*both)[len(a):])
	}}, err
}

// distanceOf returns the variant's matching, if it scores a pair by their Euclidean distance or their angle alone.
func (m *Model) distanceOf(variant stages.Spec) (how matching, ok bool) {
	switch {
	case variant.Name() == ridge.Name:
		how = matchingOf(euclideanOnALine(m, variant)[0])
	case variant.Name() == nearest.Name, variant.Name() == cosineName, formOf(variant).Scores == nil:
		how = matchingOf(variant)
	default:
		return how, false
	}
	return how, how.metric != search.ChiSquared && vectorsOf(m, how) == 1
}
