package principal

import (
	"cmp"
	"context"
	"math/rand/v2"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/linear"
	"example.com/runpipe/stages/internal/moments"
)

// ExactUpTo bounds the eigenproblem that [Leading] solves exactly, as a multiple of the axes wanted.
const ExactUpTo = 3

// Leading returns the map to coordinates, about the training mean, in the space of the top k principal axes of x's rows train.
// The coordinates are on orthonormal axes, but not always the principal ones. There are fewer than k if the rows span fewer.
//
// If both the rows and the columns number over [ExactUpTo] times k, and over a thousand, the space is approximate, and costs
// time in proportion to rows times columns times k. It is that of k random sums of the rows, multiplied once by the scatter.
func Leading(ctx context.Context, x *stages.Features, train []int, k int) (linear.Map, error) {
	_, d := x.Shape()
	if min(len(train), d) <= max(ExactUpTo*k, 1000) {
		axes, err := Fit(ctx, x, train, func([]float64) int { return k })
		if err != nil {
			return linear.Map{}, err
		}
		return axes.Map, nil
	}
	center, err := moments.Mean(ctx, x, train)
	if err != nil {
		return linear.Map{}, err
	}
	sums, random, row := linalg.New(k, d), rand.New(rand.NewPCG(1, 1)), 0
	err = moments.About(x, train, center).Each(ctx, func(batch linalg.Matrix) {
		for i := range batch.Rows {
			linalg.Axpy(float64(2*random.IntN(2)-1), batch.Row(i), sums.Row(row%k))
			row++
		}
	})
	if err != nil {
		return linear.Map{}, err
	}
	start := orthonormal(ctx, sums)
	improved := linalg.New(start.Rows, d)
	var along linalg.Matrix
	err = moments.About(x, train, center).Each(ctx, func(batch linalg.Matrix) {
		along = along.Reuse(batch.Rows, start.Rows)
		linalg.MulABt(ctx, along, batch, start)
		linalg.Gemm(ctx, linalg.Trans, linalg.NoTrans, 1, along, batch, 1, improved)
	})
	return linear.Map{Coef: orthonormal(ctx, improved)}.About(center), cmp.Or(err, ctx.Err())
}

// orthonormal returns orthonormal rows with the span of a's, or none if a is all zeros.
// A row that depends on those above it comes out far shorter than 1.
func orthonormal(ctx context.Context, a linalg.Matrix) linalg.Matrix {
	factor := linalg.New(a.Rows, a.Rows)
	linalg.AddGram(ctx, factor, a)
	for i := range factor.Rows {
		factor.Row(i)[i] *= 1 + Negligible
	}
	floor := Negligible * Negligible * factor.Trace()
	for i := range factor.Rows {
		factor.Row(i)[i] += floor
	}
	if !linalg.Cholesky(ctx, factor) {
		return linalg.New(0, a.Cols)
	}
	columns := a.Transposed()
	linalg.SolveLower(ctx, factor, columns)
	return columns.Transposed()
}
