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
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/linear"
)

// Negligible is the share of the top eigenvalue up to which another counts as zero.
const Negligible = 1e-10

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
	means := CenterGram(ctx, gram)
	const mostLost = 1e-4 // centring may cancel four digits; beyond that, its error could pass for an axis
	if gram.Trace() < mostLost*uncentred {
		return fromCentredRows(ctx, x, train, want)
	}
	axes, err := decomposeGram(ctx, gram, want)
	if err != nil {
		return nil, err
	}
	axes.centerOn(means)
	return axes, nil
}

// fromCentredRows is for rows that lie far from the origin, as compared with their spread.
// It centres them before it multiplies, and so cannot share x's inner products.
func fromCentredRows(ctx context.Context, x *stages.Features, train []int, want func([]float64) int) (*Axes, error) {
	center, err := Mean(ctx, x, train)
	if err != nil {
		return nil, err
	}
	rows, err := x.Gather(ctx, train)
	if err != nil {
		return nil, err
	}
	subtract(rows, center)
	gram := linalg.New(rows.Rows, rows.Rows)
	linalg.AddGram(ctx, gram, rows)
	CenterGram(ctx, gram) // of what rounding left of the mean
	axes, err := decomposeGram(ctx, gram, want)
	if err != nil {
		return nil, err
	}
	axes.Map, err = axes.Map.Directions(ctx, stages.FromMatrix(rows), stages.Span(0, rows.Rows))
	axes.centerOn(center)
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
		floats.AddConst(-mean(v), v) // v must sum to zero, or the uncentred rows would bring their mean along
		floats.Scale(1/math.Sqrt(axes.Values[i]), v)
	}
	axes.Map.OnRows = true
	return axes, nil
}

func fromScatter(ctx context.Context, x *stages.Features, train []int, want func([]float64) int) (*Axes, error) {
	center, err := Mean(ctx, x, train)
	if err != nil {
		return nil, err
	}
	scatter := linalg.New(len(center), len(center))
	if err := eachBatch(ctx, x, train, center, func(batch linalg.Matrix) { linalg.AddScatter(ctx, scatter, batch) }); err != nil {
		return nil, err
	}
	axes, err := decompose(ctx, scatter, want)
	if err != nil {
		return nil, err
	}
	axes.centerOn(center)
	return axes, nil
}

// decompose returns a's significant eigenvalues, and the wanted eigenvectors as the map's coefficients.
func decompose(ctx context.Context, a linalg.Matrix, want func([]float64) int) (*Axes, error) {
	rank := 0
	values, vectors, err := linalg.Eigen(ctx, a, func(values []float64) int {
		for rank < len(values) && values[rank] > Negligible*values[0] {
			rank++
		}
		return min(want(values[:rank]), rank)
	})
	if err != nil {
		return nil, err
	}
	return &Axes{Values: values[:rank], Map: linear.Map{Coef: vectors}}, nil
}

// centerOn sets the offset that takes the given input to zero.
func (a *Axes) centerOn(input []float64) {
	a.Map.Offset = make([]float64, a.Map.Coef.Rows)
	for i := range a.Map.Offset {
		a.Map.Offset[i] = -linalg.Dot(a.Map.Coef.Row(i), input)
	}
}

// CenterGram turns the symmetric Gram matrix k into that of the centred rows, H K H, and returns K's column means.
func CenterGram(ctx context.Context, k linalg.Matrix) (means []float64) {
	const valuesPerTask = 1 << 17
	eachRow := func(do func(i int, row []float64)) {
		_ = parallel.Ranges(ctx, k.Rows, valuesPerTask/max(k.Cols, 1), func(lo, hi int) error { // the only error is ctx's
			for i := lo; i < hi; i++ {
				do(i, k.Row(i))
			}
			return nil
		})
	}
	means = make([]float64, k.Rows)
	eachRow(func(i int, row []float64) { means[i] = mean(row) })
	grand := mean(means)
	eachRow(func(i int, row []float64) {
		own := means[i]
		for j, other := range means {
			row[j] = (row[j] + grand) - (own + other) // in this order the result stays exactly symmetric
		}
	})
	return means
}

// mean sums the differences from the first value, so that what the values share adds no rounding error.
func mean(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sum := 0.0
	for _, v := range values {
		sum += v - values[0]
	}
	return values[0] + sum/float64(len(values))
}
