package twoclass

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// fitPooled changes the metric once, and fits plain SVMs under it.
func (r Margin) fitPooled(ctx context.Context, t Training, multi Multi) (*Model, error) {
	eta, plain := r.Eta*2/float64(len(t.Ends)), Margin{Cost: r.Cost}
	if t.cols() > len(t.Rows) {
		return plain.pooledDual(ctx, t, multi, eta)
	}
	return plain.pooledPrimal(ctx, t, multi, eta)
}

// pooledPrimal whitens all the rows, and fits on those.
func (r Margin) pooledPrimal(ctx context.Context, t Training, multi Multi, eta float64) (*Model, error) {
	table, err := newTable(ctx, t)
	if err != nil {
		return nil, err
	}
	var s scratch
	s.factor = linalg.New(t.cols(), t.cols())
	for c := range t.Ends {
		if err := table.residuals(c).AddScatter(ctx, s.factor); err != nil {
			return nil, err
		}
	}
	if err := factorise(ctx, s.factor, eta); err != nil {
		return nil, err
	}
	z := table.rows
	linalg.SolveLower(ctx, s.factor, z)
	whitened := Training{stages.FromMatrix(z), stages.Span(0, z.Rows), t.Ends}
	m, err := r.Fit(ctx, whitened, multi)
	if err != nil {
		return nil, err
	}
	if m.onRows {
		m.onRows, m.metric = false, z // becomes XM
		linalg.SolveLowerT(ctx, s.factor, m.metric)
	} else {
		linalg.SolveLowerT(ctx, s.factor, m.coef)
	}
	return m, ctx.Err()
}

// pooledDual fits on Q = XMX'. Since M = I - eta M Sw, a probe's kernel XMx is (I - eta QH) Xx.
func (r Margin) pooledDual(ctx context.Context, t Training, multi Multi, eta float64) (*Model, error) {
	f, err := r.prepare(ctx, t)
	if err != nil {
		return nil, err
	}
	q, err := f.kernel.block(ctx, f.points, f.points, linalg.Matrix{})
	if err != nil {
		return nil, err
	}
	rounding, err := new(deflater).deflate(ctx, q, t.Ends, eta)
	if err != nil {
		return nil, err
	}
	f.whole = q
	m, err := f.fit(ctx, multi)
	if err != nil {
		return nil, err
	}
	if err := checkPrecision(rounding, m.coef.Data); err != nil {
		return nil, err
	}
	for i := range q.Rows {
		row := q.Row(i)
		for c := range t.Ends {
			lo, hi := t.Ends.Span(c)
			floats.AddConst(-sum(row[lo:hi])/float64(hi-lo), row[lo:hi])
		}
		floats.Scale(-eta, row)
		row[i]++
	}
	if m.ends != nil {
		m.metric = q
	} else {
		linalg.Mul(ctx, m.coef, m.coef.Clone(), q)
	}
	return m, ctx.Err()
}
