package fit

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/linear"
	"example.com/runpipe/stages/internal/principal"
)

// rowSpan is the span of the centred training rows, in an orthonormal basis.
type rowSpan struct {
	between stages.Matrix // B in that basis, where Sb = B'B
	total   stages.Matrix // the total scatter in that basis; only its lower triangle is filled in
	// weights returns the discriminant model with the given directions, which it may overwrite.
	weights func(ctx context.Context, directions stages.Matrix) stages.Weights
}

func (p *Problem) rowSpan(ctx context.Context) (rowSpan, error) {
	return p.axes.Get(ctx, func() (rowSpan, error) {
		shortcut := p.wholeSpace
		if p.shape().wide() {
			shortcut = p.triangularSpan
		}
		if span, ok, err := shortcut(ctx); ok || err != nil {
			return span, err
		}
		return p.principalSpan(ctx)
	})
}

// wholeSpace spares an eigenproblem, and is ok if the rows span all d dimensions. The features themselves are then the basis.
func (p *Problem) wholeSpace(ctx context.Context) (span rowSpan, ok bool, err error) {
	m, sw, err := p.meansAndScatter(ctx)
	if err != nil {
		return rowSpan{}, false, err
	}
	span = rowSpan{between: p.between(m), total: sw.Matrix.Clone()}
	linalg.AddScatter(ctx, span.total, span.between)
	span.weights = func(_ context.Context, directions stages.Matrix) stages.Weights {
		return linear.Map{Coef: directions}.About(m.Overall).Weights()
	}
	return span, factorShifted(ctx, linalg.New(p.cols(), p.cols()), 1, span.total, -principal.Negligible*span.total.Trace()), ctx.Err()
}

// classSums returns the matrix that takes the training rows' coordinates to B.
func (p *Problem) classSums() stages.Matrix {
	return p.indicators(func(size float64) float64 { return 1 / math.Sqrt(size) })
}

// triangularSpan spares an eigenproblem, and is ok if the rows span all the N-1 dimensions that they can.
// With X all the centred rows but the last, and XX' = LL', the basis is L^-1 X. The rows of L are the coordinates
// of X, and the last row's make the sum zero.
func (p *Problem) triangularSpan(ctx context.Context) (span rowSpan, ok bool, err error) {
	g, err := p.centredGram(ctx)
	if err != nil {
		return rowSpan{}, false, err
	}
	rank := len(p.Train) - 1
	coordinates := linalg.New(rank+1, rank)
	k, l := g.k.Slice(0, rank, 0, rank), coordinates.RowRange(0, rank)
	// Only a matrix whose eigenvalues all exceed the floor has a factor once that is taken off.
	floor := principal.Negligible * g.noise / dotNoise // of the uncentred trace, which sets the rounding error
	if !factorShifted(ctx, l, 1, k, -floor) || !factorShifted(ctx, l, 1, k, 0) {
		return rowSpan{}, false, ctx.Err()
	}
	for i := range rank {
		linalg.Axpy(-1, l.Row(i), coordinates.Row(rank))
	}
	const band = 512 // rows at a time, to skip most of L's zeros
	total := linalg.New(rank, rank)
	for top := 0; top <= rank; top += band {
		width := min(top+band, rank)
		rows := coordinates.Slice(top, min(top+band, rank+1), 0, width)
		linalg.GemmLower(ctx, linalg.Trans, linalg.NoTrans, 1, rows, rows, 1, total.Slice(0, width, 0, width))
	}
	return rowSpan{
		between: product(ctx, p.classSums(), coordinates),
		total:   total,
		weights: func(ctx context.Context, directions stages.Matrix) stages.Weights {
			linalg.SolveLowerT(ctx, l, directions)
			coef := linalg.New(directions.Rows, rank+1)
			coef.CopyFrom(directions)
			centreRows(coef)
			return linear.Map{Coef: coef, OnRows: true}.About(g.means).Weights()
		},
	}, true, ctx.Err()
}

// principalSpan takes the principal axes for the basis. On them the total scatter is diagonal.
func (p *Problem) principalSpan(ctx context.Context) (rowSpan, error) {
	axes, err := principal.Fit(ctx, p.Features, p.Train, principal.All)
	if err != nil {
		return rowSpan{}, err
	}
	if len(axes.Values) == 0 {
		return rowSpan{}, errSameMeans
	}
	between := linalg.New(p.Classes, len(axes.Values))
	if axes.Map.OnRows {
		// A training row's coordinate on an axis is its coefficient there, times the eigenvalue.
		linalg.MulABt(ctx, between, p.classSums(), axes.Map.Coef)
		for c := range p.Classes {
			floats.Mul(between.Row(c), axes.Values)
		}
	} else {
		m, err := p.classMeans(ctx)
		if err != nil {
			return rowSpan{}, err
		}
		linalg.MulABt(ctx, between, p.between(m), axes.Map.Coef)
	}
	total := linalg.New(between.Cols, between.Cols)
	for i, value := range axes.Values {
		total.Set(i, i, value)
	}
	return rowSpan{
		between: between,
		total:   total,
		weights: func(ctx context.Context, directions stages.Matrix) stages.Weights {
			return axes.Map.Then(ctx, directions).Weights()
		},
	}, nil
}
