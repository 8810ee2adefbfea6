package fit

import (
	"cmp"
	"context"
	"math"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/moments"
)

func (p *Problem) classMeans(ctx context.Context) (moments.Means, error) {
	return p.means.Get(ctx, func() (moments.Means, error) { return moments.ClassMeans(ctx, p.Features, p.Train, p.ends) })
}

// between returns a new L x d matrix B with B'B = Sb: its rows are sqrt(n_c) (m_c - m).
func (p *Problem) between(m moments.Means) stages.Matrix {
	b := linalg.New(p.Classes, p.cols())
	for c := range p.Classes {
		addDifference(b.Row(c), math.Sqrt(p.size(c)), m.Class.Row(c), m.Overall)
	}
	return b
}

// residuals returns the training rows, each less the mean of its class.
func (p *Problem) residuals(m moments.Means) moments.Residuals {
	return moments.Residuals{Features: p.Features, Rows: p.Train, Centre: func(i int) []float64 { return m.Class.Row(p.Labels[i]) }}
}

// meansAndScatter returns the class means and Sw, for a tall problem.
func (p *Problem) meansAndScatter(ctx context.Context) (moments.Means, moments.Scatter, error) {
	m, err := p.classMeans(ctx)
	if err != nil {
		return m, moments.Scatter{}, err
	}
	sw, err := p.within.Get(ctx, func() (moments.Scatter, error) {
		if len(p.Pieces) > 0 {
			if sw, ok, err := p.withinFromPieces(ctx, m); ok || err != nil {
				fourthPowers, readErr := p.residuals(m).FourthPowers(ctx)
				return moments.Scatter{Matrix: sw, FourthPowers: fourthPowers}, cmp.Or(err, readErr)
			}
		}
		return p.residuals(m).Scatter(ctx, p.cols())
	})
	return m, sw, err
}
