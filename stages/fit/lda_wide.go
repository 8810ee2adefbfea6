package fit

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// wideLDA needs one Cholesky factor of size N and one eigenproblem of size L-1.
//
// Write S = a Sw + b I, and Sb = X'C'C X with orthonormal contrasts C. Adding a Sb to S leaves the directions and
// their order alone, and makes it a X'X + b I, whose inverse takes X' to X' (a K + b I)^-1. So with
// Z = C (a K + b I)^-1, the directions have the coefficients u Z, for the top eigenvectors u of Z K C'.
func wideLDA(ctx context.Context, s stages.Spec, p *Problem) (stages.Weights, error) {
	g, err := p.centredGram(ctx)
	if err != nil {
		return nil, err
	}
	v := p.spreadOf(g.k)
	if v.trace <= g.noise {
		return nil, errNoSpread
	}
	shrink, shift := v.shrinkage(s, p)
	factor := borrow(g.k.Rows, g.k.Cols)
	defer scratch.Put(factor)
	if v.trace > maxCondition*shift || !factorShifted(ctx, *factor, 1-shrink, g.k, shift) {
		return nil, errIllConditioned(shrink)
	}
	c := contrasts(p.indicators(func(size float64) float64 { return 1 / size }), p.size)
	z := c.Clone()
	linalg.SolveLower(ctx, *factor, z)
	linalg.SolveLowerT(ctx, *factor, z)

	// As a Z K C' = I - b Z C', the matrix -Z C' has the same eigenvectors in the same order. It spares a
	// product with K, and keeps apart the best directions, but it says nothing once a is next to zero.
	sign := -1.0
	if shrink > 0.99 {
		ck := linalg.New(c.Rows, c.Cols)
		linalg.Mul(ctx, ck, c, g.k)
		sign, c = 1, ck
	}
	small := linalg.New(c.Rows, c.Rows)
	linalg.Gemm(ctx, false, true, sign, z, c, 0, small)
	linalg.Axpy(1, small.Transposed().Data, small.Data) // symmetric to the last bit
	_, u, err := linalg.Eigen(ctx, small, func(values []float64) int { return len(values) })
	if err != nil {
		return nil, err
	}
	linalg.Mul(ctx, c, u, z)
	return g.weights(ctx, c, true)
}

// spreadOf finds the spread from the Gram matrix k. The residuals' own Gram matrix,
// k centred within each class on both sides, has the same trace and squares as Sw.
func (p *Problem) spreadOf(k stages.Matrix) spread {
	var v spread
	byClass, row := groupMeans(k, p.ends), make([]float64, k.Cols)
	for i, own := range p.Labels {
		floats.SubTo(row, k.Row(i), byClass.Row(own))
		for c := range p.Classes {
			lo, hi := p.span(c)
			floats.AddConst(-floats.Sum(row[lo:hi])/p.size(c), row[lo:hi])
		}
		v.trace += row[i]
		v.fourthPowers += row[i] * row[i]
		v.squares += linalg.Dot(row, row)
	}
	return v
}
