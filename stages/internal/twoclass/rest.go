package twoclass

import (
	"context"
	"errors"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages/internal/moments"
	"example.com/runpipe/stages/internal/svm"
)

// With a class on one side and the rest on the other, Sw = St - kappa gg'. All the classes
// share the total scatter St, and differ by one rank-one term.

// kappa returns n1 n2 / n for sides of n1 and n2 rows.
func kappa(side, all int) float64 { return float64(side) * float64(all-side) / float64(all) }

// restOnGram reports whether one N x N matrix is cheaper than the rows' treatment class by class.
func (r Margin) restOnGram(n, d, classes int) bool {
	if r.Gamma > 0 {
		return n <= mostGaussianRows
	}
	return n <= d || n <= 4096 && r.Eta > 0 && 2*n*n <= classes*d*d
}

func (f *marginFit) againstRest(ctx context.Context) (*Model, error) {
	n, d := len(f.Rows), f.cols()
	if f.Gamma == 0 && !f.restOnGram(n, d, len(f.Ends)) {
		return f.restPrimal(ctx)
	}
	m, err := f.restDual(ctx)
	switch {
	case f.Gamma > 0 || d > n:
		return m, err
	case errors.Is(err, ErrPrecision):
		return f.restPrimal(ctx)
	case err != nil:
		return nil, err
	}
	return m.Standalone(ctx, f.Training)
}

// fitClasses fills in m by calling fit on each class against the rest; it returns the bias.
func (f *marginFit) fitClasses(ctx context.Context, m *Model, fit func(s *scratch, c int, p svm.Problem) (float64, error)) error {
	m.bias = make([]float64, len(f.Ends))
	return parallel.ForWith(ctx, len(f.Ends), func() *scratch { return new(scratch) }, func(s *scratch, c int) (err error) {
		lo, hi := f.Ends.Span(c)
		m.bias[c], err = fit(s, c, svm.Problem{Rows: len(f.Rows), From: lo, To: hi, Cost: f.Cost})
		return err
	})
}

func (f *marginFit) restPrimal(ctx context.Context) (*Model, error) {
	t, err := f.rows(ctx)
	if err != nil {
		return nil, err
	}
	n, d := t.rows.Rows, t.rows.Cols
	centre := t.means.Overall
	var total linalg.Matrix
	if f.Eta > 0 {
		total = linalg.New(d, d)
		if err := moments.About(t.features, t.places, centre).AddScatter(ctx, total); err != nil {
			return nil, err
		}
	} else {
		centreInto(t.rows, t.rows, centre) // all the classes share them
	}
	m := &Model{coef: linalg.New(len(f.Ends), d)}
	return m, f.fitClasses(ctx, m, func(s *scratch, c int, p svm.Problem) (float64, error) {
		s.centre = centre
		if f.Eta == 0 {
			s.rows = t.rows
			return f.solveWhitened(ctx, s, p, m.coef.Row(c), false)
		}
		gap := m.coef.Row(c) // m_c - m, which is g (n - n_c) / n
		centreInto(linalg.Vector(gap...), t.means.Class.RowRange(c, c+1), centre)
		size := p.To - p.From
		s.factor = s.factor.Reuse(d, d)
		s.factor.CopyFrom(total)
		for j, v := range gap {
			linalg.Axpy(-v*float64(size)*float64(n)/float64(n-size), gap, s.factor.Row(j))
		}
		s.rows = s.rows.Reuse(n, d)
		if err := s.whiten(ctx, f.Eta, t.rows); err != nil {
			return 0, err
		}
		return f.solveWhitened(ctx, s, p, m.coef.Row(c), false)
	})
}

func (f *marginFit) restDual(ctx context.Context) (*Model, error) {
	n := len(f.Rows)
	kernelOf, rounding, err := f.restKernels(ctx)
	if err != nil {
		return nil, err
	}
	m := &Model{coef: linalg.New(len(f.Ends), n), onRows: true, gamma: f.Gamma}
	return m, f.fitClasses(ctx, m, func(s *scratch, c int, p svm.Problem) (float64, error) {
		solution, err := s.solver.Kernel(ctx, kernelOf(c), p)
		if err != nil {
			return 0, err
		}
		rowCoefficients(m.coef.Row(c), solution, p, f.Eta)
		return solution.Bias, checkPrecision(rounding, solution.Coef)
	})
}

// restKernels returns each class's kernel, and the rounding as [deflater.deflate] gives it.
//
// With Q the kernel under St, and g = X'e, a class's kernel is Q + eta Qe (Qe)' / (e'A^-1 e), where
// A = I + eta (the centred XX'). The divisor also equals 1/kappa - eta e'Qe, but that form cancels.
func (f *marginFit) restKernels(ctx context.Context) (of func(c int) svm.Kernel, rounding float64, err error) {
	n, classes := len(f.Rows), len(f.Ends)
	if !f.restOnGram(n, f.cols(), classes) {
		return func(int) svm.Kernel { return streamed{f.kernel, f.points} }, 0, nil
	}
	q, err := f.block(ctx, 0, n, 0, n, linalg.Matrix{})
	if err != nil || f.Eta == 0 {
		return func(int) svm.Kernel { return svm.Matrix(q) }, 0, err
	}
	a := q.Clone()
	if rounding, err = new(deflater).deflate(ctx, q, []int{n}, f.Eta); err != nil {
		return nil, 0, err
	}
	linalg.CenterGram(ctx, a)
	if err := factorise(ctx, a, f.Eta); err != nil {
		return nil, 0, err
	}
	contrasts, images := linalg.New(classes, n), linalg.New(classes, n)
	for c := range classes {
		lo, hi := f.Ends.Span(c)
		linalg.Fill(contrasts.Row(c), -1/float64(n-hi+lo))
		linalg.Fill(contrasts.Row(c)[lo:hi], 1/float64(hi-lo))
	}
	linalg.Mul(ctx, images, contrasts, q)
	linalg.SolveLower(ctx, a, contrasts)
	return func(c int) svm.Kernel {
		return plusRankOne{svm.Matrix(q), images.Row(c), f.Eta / linalg.Dot(contrasts.Row(c), contrasts.Row(c))}
	}, rounding, ctx.Err()
}

// plusRankOne is the kernel base + weight vv'.
type plusRankOne struct {
	base   svm.Kernel
	v      []float64
	weight float64
}

func (k plusRankOne) Block(ctx context.Context, rows []int, dst linalg.Matrix) error {
	err := k.base.Block(ctx, rows, dst)
	part := slice.Pick(k.v, rows)
	for i, v := range part {
		linalg.Axpy(k.weight*v, part, dst.Row(i))
	}
	return err
}

func (k plusRankOne) Subtract(ctx context.Context, rows []int, coef, dst []float64) error {
	var along float64
	for i, r := range rows {
		along += coef[i] * k.v[r]
	}
	linalg.Axpy(-k.weight*along, k.v, dst)
	return k.base.Subtract(ctx, rows, coef, dst)
}
