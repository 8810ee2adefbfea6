package fit

import (
	"context"
	"math"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages"
)

// means holds the training rows' means. A feature that is constant has exactly that constant for its
// mean, because each mean is taken about its first term. So its residuals are zero, not rounding noise.
type means struct {
	class   stages.Matrix // L x d
	overall []float64
}

func (p *Problem) classMeans(ctx context.Context) (means, error) {
	return p.means.Get(ctx, func() (means, error) {
		d := p.cols()
		m := means{class: p.zeros(p.Classes, d), overall: make([]float64, d)}
		classesPerTask := rowsPerTask(d) * p.Classes / len(p.Train)
		err := parallel.Ranges(ctx, p.Classes, classesPerTask, func(lo, hi int) error {
			first := make([]float64, d)
			for c := lo; c < hi; c++ {
				rows, mean := p.members(c), m.class.Row(c)
				err := p.Features.EachRow(ctx, rows, func(i int, row []float64) {
					if i == 0 {
						copy(first, row)
					}
					linalg.Axpy(1, row, mean)
					linalg.Axpy(-1, first, mean)
				})
				if err != nil {
					return err
				}
				for j, sum := range mean {
					mean[j] = first[j] + sum/float64(len(rows))
				}
			}
			return nil
		})
		copy(m.overall, m.class.Row(0))
		for c := range p.Classes {
			addDifference(m.overall, p.size(c)/float64(len(p.Train)), m.class.Row(c), m.class.Row(0))
		}
		return m, err
	})
}

// between returns a new L x d matrix B with B'B = Sb: its rows are sqrt(n_c) (m_c - m).
func (p *Problem) between(m means) stages.Matrix {
	b := linalg.New(p.Classes, p.cols())
	for c := range p.Classes {
		addDifference(b.Row(c), math.Sqrt(p.size(c)), m.class.Row(c), m.overall)
	}
	return b
}

// within describes the residuals x - m_c of a tall problem.
type within struct {
	scatter      stages.Matrix // Sw, d x d
	fourthPowers float64       // the sum of |x - m_c|^4
}

// withinScatter streams the residuals into Sw. The rows are cut into parts by the shape alone,
// and the parts are added in order, so the sum does not depend on the workers.
func (p *Problem) withinScatter(ctx context.Context) (within, error) {
	return p.within.Get(ctx, func() (within, error) {
		m, err := p.classMeans(ctx)
		if err != nil {
			return within{}, err
		}
		// A small Sw is too little output to share among workers, so they share the rows instead.
		const maxParts, rowsPerPart, valuesInParts = 16, 2048, 1 << 20
		n, d := len(p.Train), p.cols()
		parts := make([]within, max(1, min(maxParts, n/rowsPerPart, valuesInParts/(d*d))))
		err = parallel.For(ctx, len(parts), func(i int) (err error) {
			parts[i], err = p.scatterOf(ctx, m, i*n/len(parts), (i+1)*n/len(parts))
			return err
		})
		if err != nil {
			return within{}, err
		}
		sum := parts[0]
		for _, part := range parts[1:] {
			linalg.Axpy(1, part.scatter.Data, sum.scatter.Data)
			sum.fourthPowers += part.fourthPowers
		}
		return sum, nil
	})
}

// scatterOf sums over the residuals of Train[lo:hi].
func (p *Problem) scatterOf(ctx context.Context, m means, lo, hi int) (within, error) {
	const blockRows = 256
	d := p.cols()
	sum := within{scatter: p.zeros(d, d)}
	buffer := linalg.Borrow(min(blockRows, hi-lo), d)
	defer linalg.Release(buffer)
	for ; lo < hi; lo += blockRows {
		block := buffer.RowRange(0, min(blockRows, hi-lo))
		if err := p.Features.Rows(ctx, p.Train[lo:lo+block.Rows], block); err != nil {
			return within{}, err
		}
		for i := range block.Rows {
			residual := block.Row(i)
			linalg.Axpy(-1, m.class.Row(p.Labels[lo+i]), residual)
			squared := linalg.Dot(residual, residual)
			sum.fourthPowers += squared * squared
		}
		linalg.AddScatter(ctx, sum.scatter, block)
	}
	return sum, nil
}
