package fit

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages"
)

// crc is collaborative representation (Zhang, Yang and Feng, 2011). With the training rows X at unit length, it writes
// a probe y as a combination a of them all, and asks which class's part explains it best:
//
//	a = (XX' + lambda I)^-1 X y = X (X'X + lambda I)^-1 y        class c scores -|y - X_c' a_c| / |a_c|
//
// The weights are the Cholesky factor of the smaller of those two matrices, and what scales each training row.
var crc = Method{
	Description: stages.Description{
		Name: "crc", Help: "collaborative representation: the class whose images do most to rebuild the probe", Version: 1,
		Keys: []stages.Key{{
			Name: "lambda", Help: "the penalty on the combination", Kind: stages.Float, Positive: true, Max: 1e12, Default: "0.01",
		}},
	},
	Fit:    fitCRC,
	Scores: scoreCRC,
	Estimate: func(_ stages.Spec, shape Shape) (Cost, error) {
		n, t, d, _ := shape.floats()
		side := min(n, d)
		return costOf(side*side+n*side+4*probesPerBlock*n, side*side+n, n*side*d+side*side*side/3+4*t*n*d, shape.wide()), nil
	},
}

const (
	factorName = "factor"
	scalesName = "scales"
	// probesPerBlock is enough probes to repay a pass over the training rows.
	probesPerBlock = 128
	// worstRatio bounds |y - X_c' a_c| / |a_c|, which is infinite for a class that has no part in y.
	worstRatio = 1e12
)

// inverseLengths returns what brings each row to unit length, or 0 for a row of zeros.
func inverseLengths(ctx context.Context, x *stages.Features, rows []int) ([]float64, error) {
	scales, err := x.SquaredNorms(ctx, rows)
	for i, squared := range scales {
		if squared > 0 {
			scales[i] = 1 / math.Sqrt(squared)
		}
	}
	return scales, err
}

// scaledDot returns the inner products of two lists of x's rows, each row times its scale.
func scaledDot(ctx context.Context, x *stages.Features, rows, cols []int, rowScales, colScales []float64) (stages.Matrix, error) {
	products := linalg.New(len(rows), len(cols))
	err := x.Dot(ctx, rows, cols, products)
	for i, scale := range rowScales {
		floats.Mul(products.Row(i), colScales)
		floats.Scale(scale, products.Row(i))
	}
	return products, err
}

// scaledRows returns the listed rows of x, each times its scale.
func scaledRows(ctx context.Context, x *stages.Features, rows []int, scales []float64) (stages.Matrix, error) {
	m, err := x.Gather(ctx, rows)
	for i, scale := range scales {
		floats.Scale(scale, m.Row(i))
	}
	return m, err
}

func fitCRC(ctx context.Context, s stages.Spec, p *Problem) (*Model, error) {
	scales, err := inverseLengths(ctx, p.Features, p.Train)
	if err != nil {
		return nil, err
	}
	var factor stages.Matrix
	if p.shape().wide() {
		factor, err = scaledDot(ctx, p.Features, p.Train, p.Train, scales, scales)
	} else {
		var rows stages.Matrix
		rows, err = scaledRows(ctx, p.Features, p.Train, scales)
		factor = linalg.New(rows.Cols, rows.Cols)
		linalg.AddScatter(ctx, factor, rows)
	}
	if err != nil {
		return nil, err
	}
	if lambda := s.Float("lambda"); lambda < float64(len(p.Train))/maxCondition || !factorShifted(ctx, factor, 1, factor, lambda) {
		return nil, fmt.Errorf("%s is too small to solve with these %d rows; raise it, as to the default of 0.01", s, len(p.Train))
	}
	return &Model{Weights: stages.Weights{factorName: factor, scalesName: linalg.Vector(scales...)}}, nil
}

// A representer returns each probe's combination a, and its squared residual for each class. The probes count at unit length.
type representer func(probes []int, scales []float64) (a, residuals stages.Matrix, err error)

func scoreCRC(ctx context.Context, m *Model, p *Problem, probes []int, variants []stages.Spec, emit func(Batch) error) error {
	if len(p.Train) == 0 {
		return errNoTraining
	}
	newRepresenter := primalRepresenter
	if p.shape().wide() {
		newRepresenter = dualRepresenter
	}
	represent, err := newRepresenter(ctx, p, m.Weights[factorName], m.Weights[scalesName].Data)
	if err != nil {
		return err
	}
	scales, err := inverseLengths(ctx, p.Features, probes)
	if err != nil {
		return err
	}
	return parallel.Ranges(ctx, len(probes), probesPerBlock, func(first, end int) error {
		a, scores, err := represent(probes[first:end], scales[first:end])
		if err != nil {
			return err
		}
		for i := range scores.Rows {
			for c, residual := range scores.Row(i) {
				lo, hi := p.ends.Span(c)
				ratio, part := worstRatio, a.Row(i)[lo:hi]
				if squared := linalg.Dot(part, part); squared > 0 {
					ratio = min(math.Sqrt(max(residual, 0)/squared), worstRatio)
				}
				scores.Set(i, c, 0-ratio)
			}
		}
		return emitTo(every(variants), Batch{First: first, Scores: scores}, emit)
	})
}

// dualRepresenter works from inner products: with k = X y and K_c = X_c X_c', the squared residual is 1 + a_c'(K_c a_c - 2 k_c).
func dualRepresenter(ctx context.Context, p *Problem, factor stages.Matrix, trainScales []float64) (representer, error) {
	grams := make([]stages.Matrix, p.Classes)
	err := parallel.For(ctx, p.Classes, func(c int) (err error) {
		lo, hi := p.ends.Span(c)
		grams[c], err = scaledDot(ctx, p.Features, p.members(c), p.members(c), trainScales[lo:hi], trainScales[lo:hi])
		return err
	})
	return func(probes []int, scales []float64) (a, residuals stages.Matrix, err error) {
		k, err := scaledDot(ctx, p.Features, probes, p.Train, scales, trainScales)
		a, residuals = k.Clone(), linalg.New(len(probes), p.Classes)
		solveFactored(ctx, factor, a)
		for c, gram := range grams {
			lo, hi := p.ends.Span(c)
			part, bracket := a.Slice(0, a.Rows, lo, hi), k.Slice(0, k.Rows, lo, hi)
			linalg.Gemm(ctx, linalg.NoTrans, linalg.NoTrans, 1, part, gram, -2, bracket)
			for i := range probes {
				residuals.Set(i, c, 1+linalg.Dot(part.Row(i), bracket.Row(i)))
			}
		}
		return a, residuals, err
	}, err
}

// primalRepresenter works on the rows themselves.
func primalRepresenter(ctx context.Context, p *Problem, factor stages.Matrix, trainScales []float64) (representer, error) {
	x, err := scaledRows(ctx, p.Features, p.Train, trainScales)
	return func(probes []int, scales []float64) (a, residuals stages.Matrix, err error) {
		y, err := scaledRows(ctx, p.Features, probes, scales)
		a, residuals = linalg.New(len(probes), x.Rows), linalg.New(len(probes), p.Classes)
		scratch := y.Clone()
		solveFactored(ctx, factor, scratch)
		linalg.MulABt(ctx, a, scratch, x)
		for c := range p.Classes {
			lo, hi := p.ends.Span(c)
			scratch.CopyFrom(y)
			linalg.Gemm(ctx, linalg.NoTrans, linalg.NoTrans, -1, a.Slice(0, a.Rows, lo, hi), x.RowRange(lo, hi), 1, scratch)
			for i := range probes {
				residuals.Set(i, c, linalg.Dot(scratch.Row(i), scratch.Row(i)))
			}
		}
		return a, residuals, err
	}, err
}
