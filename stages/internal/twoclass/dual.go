package twoclass

import (
	"context"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages/internal/svm"
)

// solvePairDual is [marginFit.fitPair] on the pair's n x n kernel matrix.
func (f *marginFit) solvePairDual(
	ctx context.Context, s *scratch, p pair, problem svm.Problem, out []float64, onRows bool,
) (float64, error) {
	if err := f.loadGram(ctx, s, p); err != nil {
		return 0, err
	}
	rounding, err := s.deflater.deflate(ctx, s.gram, []int{problem.To, problem.Rows}, f.Eta)
	if err != nil {
		return 0, err
	}
	solution, err := s.solver.Dense(ctx, s.gram, problem)
	if err != nil {
		return 0, err
	}
	if err := checkPrecision(rounding, solution.Coef); err != nil {
		return 0, err
	}
	if onRows {
		rowCoefficients(out, solution, problem, f.Eta)
		return solution.Bias, nil
	}
	t, err := f.rows(ctx)
	if err != nil {
		return 0, err
	}
	s.coef = slice.Resize(s.coef, problem.Rows)
	rowCoefficients(s.coef, solution, problem, f.Eta)
	linalg.AddRows(out, s.coef[:problem.To], t.class(p.a))
	linalg.AddRows(out, s.coef[problem.To:], t.class(p.b))
	return solution.Bias, nil
}

// block returns the kernel between two runs of the training rows, in buffer's storage if it needs any.
func (f *marginFit) block(ctx context.Context, top, bottom, left, right int, buffer linalg.Matrix) (linalg.Matrix, error) {
	if f.whole.Rows > 0 {
		return f.whole.Slice(top, bottom, left, right), nil
	}
	return f.kernel.block(ctx, f.points.slice(top, bottom), f.points.slice(left, right), buffer)
}

// loadGram sets s.gram to the kernel among the pair's rows.
func (f *marginFit) loadGram(ctx context.Context, s *scratch, p pair) (err error) {
	if s.tileBands != p.bands {
		if err := f.loadTile(ctx, s, p.bands); err != nil {
			return err
		}
	}
	top, side := p.bands[0].lo, p.bands[1].lo
	lo, hi := f.Ends.Span(p.a)
	from, to := f.Ends.Span(p.b)
	lo, hi, from, to = lo-top, hi-top, from-side, to-side
	first, n := hi-lo, hi-lo+to-from
	s.gram = s.gram.Reuse(n, n)
	for i := range first {
		row := s.gram.Row(i)
		copy(row, s.within[0].Row(lo + i)[lo:hi])
		for j, v := range s.tile.Row(lo + i)[from:to] {
			row[first+j] = v
			s.gram.Set(first+j, i, v)
		}
	}
	for i := first; i < n; i++ {
		copy(s.gram.Row(i)[first:], s.within[1].Row(from + i - first)[from:to])
	}
	return nil
}

func (f *marginFit) loadTile(ctx context.Context, s *scratch, bands [2]band) (err error) {
	for i, b := range bands {
		s.within[i], err = f.diagonal[b.first].Get(ctx, func() (linalg.Matrix, error) {
			return f.block(ctx, b.lo, b.hi, b.lo, b.hi, linalg.Matrix{})
		})
		if err != nil {
			return err
		}
	}
	s.tileBands = bands
	s.tile, err = f.block(ctx, bands[0].lo, bands[0].hi, bands[1].lo, bands[1].hi, s.tile)
	return err
}
