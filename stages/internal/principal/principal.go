// Package principal finds the principal axes of training rows: the eigenvectors of their
// scatter, the sum of (x - m)(x - m)'. It decomposes the d x d scatter or the N x N Gram
// matrix, whichever is smaller.
package principal

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/linear"
	"example.com/runpipe/stages/internal/moments"
)

// Negligible is the share of the top eigenvalue up to which another counts as zero.
const Negligible = 1e-10

// Rank counts the falling eigenvalues that are not [Negligible].
func Rank(values []float64) (rank int) {
	for rank < len(values) && values[rank] > Negligible*values[0] {
		rank++
	}
	return rank
}

// All is the want of a caller that takes every axis, for [Fit] or [linalg.Eigen].
func All(values []float64) int { return len(values) }

// Axes is the principal axes of some training rows.
type Axes struct {
	// Values is the scatter's eigenvalues, falling: all those that are not [Negligible],
	// whether or not their axes were wanted. Identical rows have none.
	Values []float64
	// Map takes a row to its coordinates on the wanted unit axes, about the training mean.
	Map linear.Map
}

// Fit finds the top want(Values) axes of x's rows train, or as many as there are.
// An axis's bits do not depend on how many are wanted.
func Fit(ctx context.Context, x *stages.Features, train []int, want func(values []float64) int) (*Axes, error) {
	if len(train) == 0 {
		return nil, errors.New("there are no training rows")
	}
	if _, d := x.Shape(); d > len(train) {
		return fromGram(ctx, x, train, want)
	}
	return fromScatter(ctx, x, train, want)
}

func fromGram(ctx context.Context, x *stages.Features, train []int, want func([]float64) int) (*Axes, error) {
	gram := linalg.New(len(train), len(train))
	if err := x.Dot(ctx, train, train, gram); err != nil {
		return nil, err
	}
	uncentred := gram.Trace()
	means := linalg.CenterGram(ctx, gram)
	const mostLost = 1e-4 // centring may cancel four digits; beyond that, its error could pass for an axis
	if gram.Trace() < mostLost*uncentred {
		return fromCentredRows(ctx, x, train, want)
	}
	return OfKernel(ctx, gram, means, want)
}

// OfKernel is [Fit] for rows that are known by their kernel matrix, as [linalg.CenterGram] left it and its means.
// The map takes a row's kernel values with the training rows. It overwrites centred.
func OfKernel(ctx context.Context, centred linalg.Matrix, means []float64, want func(values []float64) int) (*Axes, error) {
	axes, err := decomposeGram(ctx, centred, want)
	if err != nil {
		return nil, err
	}
	axes.Map = axes.Map.About(means)
	return axes, nil
}

// fromCentredRows is for rows that lie far from the origin, as compared with their spread.
// It centres them before it multiplies, and so cannot share x's inner products.
func fromCentredRows(ctx context.Context, x *stages.Features, train []int, want func([]float64) int) (*Axes, error) {
	center, err := moments.Mean(ctx, x, train)
	if err != nil {
		return nil, err
	}
	rows, err := x.Gather(ctx, train)
	if err != nil {
		return nil, err
	}
	for i := range rows.Rows {
		linalg.Axpy(-1, center, rows.Row(i))
	}
	gram := linalg.New(rows.Rows, rows.Rows)
	linalg.AddGram(ctx, gram, rows)
	linalg.CenterGram(ctx, gram) // of what rounding left of the mean
	axes, err := decomposeGram(ctx, gram, want)
	if err != nil {
		return nil, err
	}
	axes.Map, err = axes.Map.Directions(ctx, stages.FromMatrix(rows), stages.Span(0, rows.Rows))
	axes.Map = axes.Map.About(center)
	return axes, err
}

// decomposeGram uses the fact that if H K H v = l v, then the axis is the sum of v_i x_i / sqrt(l).
func decomposeGram(ctx context.Context, centred linalg.Matrix, want func([]float64) int) (*Axes, error) {
	axes, err := decompose(ctx, centred, want)
	if err != nil {
		return nil, err
	}
	for i := range axes.Map.Coef.Rows {
		v := axes.Map.Coef.Row(i)
		floats.AddConst(-linalg.Mean(v), v) // v must sum to zero, or the uncentred rows would bring their mean along
		floats.Scale(1/math.Sqrt(axes.Values[i]), v)
	}
	axes.Map.OnRows = true
	return axes, nil
}

func fromScatter(ctx context.Context, x *stages.Features, train []int, want func([]float64) int) (*Axes, error) {
	center, err := moments.Mean(ctx, x, train)
	if err != nil {
		return nil, err
	}
	scatter, err := moments.About(x, train, center).Scatter(ctx, len(center))
	if err != nil {
		return nil, err
	}
	axes, err := decompose(ctx, scatter.Matrix, want)
	if err != nil {
		return nil, err
	}
	axes.Map = axes.Map.About(center)
	return axes, nil
}

// decompose returns a's significant eigenvalues, and the wanted eigenvectors as the map's coefficients.
func decompose(ctx context.Context, a linalg.Matrix, want func([]float64) int) (*Axes, error) {
	rank := 0
	values, vectors, err := linalg.Eigen(ctx, a, func(values []float64) int {
		rank = Rank(values)
		return min(want(values[:rank]), rank)
	})
	if err != nil {
		return nil, err
	}
	return &Axes{Values: values[:rank], Map: linear.Map{Coef: vectors}}, nil
}
