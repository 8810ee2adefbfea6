package fit

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/principal"
)

// lrc is linear regression classification (Naseem, Togneri and Bennamoun, 2010). A class scores minus the distance from
// the probe y to the span of its rows X_c. If X_c X_c' = U S U', the rows of Q_c X_c are an orthonormal basis of that span,
// where Q_c = S^-1/2 U'. So the squared distance is |y|^2 - |Q_c X_c y|^2.
var lrc = Method{
	Description: stages.Description{
		Name: "lrc", Help: "linear regression classification: the class whose images span the nearest subspace", Version: 2,
	},
	Fit:    fitLRC,
	Scores: scoreLRC,
	Estimate: func(_ stages.Spec, shape Shape) (Cost, error) {
		n, t, d, l := shape.floats()
		each := n / l
		return costOf(n*each+2*probesPerBlock*n, n*each, n*each*(d+10*each)+2*t*n*(d+each), false), nil
	},
}

// basesName names the weights that hold each Q_c, row by row, one class after another. Q_c is n_c x n_c,
// and ends in rows of zeros if the class's rows depend on each other.
const basesName = "class bases"

// classBlocks returns a square matrix for each class, as large as the class, all within one vector.
// If values is nil, they are new. If it was made for other classes, there are none.
func (p *Problem) classBlocks(values []float64) (blocks []stages.Matrix, all []float64) {
	total := 0
	for c := range p.Classes {
		total += p.ends.Size(c) * p.ends.Size(c)
	}
	if values == nil {
		values = make([]float64, total)
	}
	if len(values) != total {
		return nil, values
	}
	for c, rest := 0, values; c < p.Classes; c++ {
		n := p.ends.Size(c)
		blocks, rest = append(blocks, linalg.Wrap(n, n, rest)), rest[n*n:]
	}
	return blocks, values
}

func fitLRC(ctx context.Context, _ stages.Spec, p *Problem) (*Model, error) {
	for c := range p.Classes {
		if n := p.ends.Size(c); n >= p.cols() {
			return nil, fmt.Errorf("lrc needs more features than any class has training images, or that class's span holds every probe, "+
				"but there are %d features and a class has %d images; use more features, as with --project pixels", p.cols(), n)
		}
	}
	bases, all := p.classBlocks(nil)
	return &Model{Weights: stages.Weights{basesName: linalg.Vector(all...)}}, parallel.For(ctx, p.Classes, func(c int) error {
		gram := linalg.New(bases[c].Rows, bases[c].Cols)
		if err := p.Features.Dot(ctx, p.members(c), p.members(c), gram); err != nil {
			return err
		}
		values, u, err := linalg.Eigen(ctx, gram, principal.Rank)
		for i := range u.Rows {
			floats.ScaleTo(bases[c].Row(i), 1/math.Sqrt(values[i]), u.Row(i))
		}
		return err
	})
}

func scoreLRC(ctx context.Context, m *Model, p *Problem, probes []int, variants []stages.Spec, emit func(Batch) error) error {
	bases, _ := p.classBlocks(m.Weights[basesName].Data)
	if len(bases) == 0 {
		return errNoTraining
	}
	norms, err := p.Features.SquaredNorms(ctx, probes)
	if err != nil {
		return err
	}
	return parallel.Ranges(ctx, len(probes), probesPerBlock, func(first, end int) error {
		products, scores := linalg.New(end-first, len(p.Train)), linalg.New(end-first, p.Classes)
		if err := p.Features.Dot(ctx, probes[first:end], p.Train, products); err != nil {
			return err
		}
		var along stages.Matrix
		for c, q := range bases {
			lo, hi := p.ends.Span(c)
			along = along.Reuse(scores.Rows, q.Rows)
			linalg.MulABt(ctx, along, products.Slice(0, scores.Rows, lo, hi), q)
			for i := range scores.Rows {
				scores.Set(i, c, 0-math.Sqrt(max(norms[first+i]-linalg.Dot(along.Row(i), along.Row(i)), 0)))
			}
		}
		return emitTo(every(variants), Batch{First: first, Scores: scores}, emit)
	})
}
