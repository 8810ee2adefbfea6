package fit

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages"
)

// dualLDA is LDA for more features than rows. It needs one Cholesky factor of size N and one eigenproblem of size L-1.
//
// Write S = a Sw + b I, and Sb = X'C'C X with orthonormal contrasts C. Adding a Sb to S leaves the directions and
// their order alone, and makes it a X'X + b I, whose inverse takes X' to X' (a K + b I)^-1. So with
// Z = C (a K + b I)^-1, the directions have the coefficients u Z, for the top eigenvectors u of Z K C'.
func dualLDA(ctx context.Context, s stages.Spec, p *Problem) (stages.Weights, error) {
	g, err := p.centredGram(ctx)
	if err != nil {
		return nil, err
	}
	v, err := p.spreadOf(ctx, g.k)
	if err != nil {
		return nil, err
	}
	if v.trace <= g.noise {
		return nil, errNoSpread
	}
	shrink, shift := v.shrinkage(s, p)
	factor := linalg.New(g.k.Rows, g.k.Cols)
	if v.trace > maxCondition*shift || !factorShifted(ctx, factor, 1-shrink, g.k, shift) {
		return nil, errIllConditioned(shrink)
	}
	c := contrasts(p.indicators(func(size float64) float64 { return 1 / size }), p.size)
	z := c.Clone()
	solveFactored(ctx, factor, z)

	// As a Z K C' = I - b Z C', the matrix -Z C' has the same eigenvectors in the same order. It spares a
	// product with K, and keeps apart the best directions, but it says nothing once a is next to zero.
	sign := -1.0
	if shrink > 0.99 {
		sign, c = 1, product(ctx, c, g.k)
	}
	u, err := rotation(ctx, sign, z, c)
	if err != nil {
		return nil, err
	}
	directions, err := g.trim(g.combine(ctx, product(ctx, u, z)))
	if err != nil {
		return nil, err
	}
	for i := range directions.coef.Rows {
		length := math.Sqrt(directions.squaredLength(i))
		linalg.Divide(directions.coef.Row(i), length)
		linalg.Divide(directions.coordinates.Row(i), length)
	}
	return g.weights(directions), nil
}

// spreadOf finds the spread from the Gram matrix k. The residuals' own Gram matrix,
// k centred within each class on both sides, has the same trace and squares as Sw.
func (p *Problem) spreadOf(ctx context.Context, k stages.Matrix) (spread, error) {
	classes := make([]spread, p.Classes)
	newRows := func() stages.Matrix { return linalg.New(2, k.Cols) }
	err := parallel.ForWith(ctx, p.Classes, newRows, func(rows stages.Matrix, own int) error {
		first, end := p.ends.Span(own)
		mean, row := rows.Row(0), rows.Row(1)
		meanInto(mean, k.RowRange(first, end))
		for i := first; i < end; i++ {
			floats.SubTo(row, k.Row(i), mean)
			for c := range p.Classes {
				lo, hi := p.ends.Span(c)
				centre(row[lo:hi])
			}
			classes[own].add(spread{row[i], linalg.Dot(row, row), row[i] * row[i]})
		}
		return nil
	})
	var sum spread
	for _, v := range classes {
		sum.add(v)
	}
	return sum, err
}

func (v *spread) add(more spread) {
	v.trace += more.trace
	v.squares += more.squares
	v.fourthPowers += more.fourthPowers
}
