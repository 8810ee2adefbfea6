package svm

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/slice"
)

// smoothing is Newton's method on the primal problem for the kernel z z', with the hinge's corner
// rounded over a width of the margin. A row's multiplier is then a = clip(cost/width (y - w'z - b)),
// and the minimum has w = z'a and sum(a) = 0: a dual point whose violation is at most the width.
//
// The width shrinks stage by stage. The number of steps hardly depends on the number
// of rows, so this is the start for tall problems whose classes overlap heavily.
type smoothing struct {
	z     linalg.Matrix
	dual  *dual
	slope float64 // cost / width

	w        []float64 // the bias is not kept: residual holds all that is needed of it
	residual []float64 // y - w'z - b
	a        []float64 // the multipliers there
	pull     []float64 // z'a, then sum(a)
	step     []float64 // of w, then of b
	rate     []float64 // how fast the step changes each row's decision value

	hessian, corner linalg.Matrix
}

// run starts from the direction w, and moves d.a to the optimum of the narrowest
// stage that it can solve. It updates w to z'a.
func (s *smoothing) run(ctx context.Context, z linalg.Matrix, p Problem, d *dual, w []float64, bias float64) {
	n, cols := z.Rows, z.Cols
	s.z, s.dual, s.w = z, d, append(s.w[:0], w...)
	s.residual, s.a, s.rate = slice.Resize(s.residual, n), slice.Resize(s.a, n), slice.Resize(s.rate, n)
	s.pull, s.step = slice.Resize(s.pull, cols+1), slice.Resize(s.step, cols+1)
	clear(s.a)
	clear(s.pull)
	for i := range n {
		s.residual[i] = p.label(i) - linalg.Dot(w, z.Row(i)) - bias
	}
	for width := 1.0; width > Tolerance/8; width /= 8 {
		s.slope = p.Cost / width
		if !s.minimise(ctx) {
			return
		}
		copy(d.a, s.a)
		copy(w, s.pull)
		balance(z, d, w, s.pull[cols])
	}
}

// minimise reports whether it reached the optimum. The objective is
// piecewise quadratic, so that is when a step takes no row to another piece.
func (s *smoothing) minimise(ctx context.Context) bool {
	const mostSteps = 60
	for i := range mostSteps {
		if changed := s.linearise(ctx); i > 0 && !changed {
			return ctx.Err() == nil
		}
		if !linalg.Cholesky(ctx, s.hessian) || ctx.Err() != nil {
			return false
		}
		copy(s.step, s.pull)
		linalg.Axpy(-1, s.w, s.step)
		linalg.SolveLower(ctx, s.hessian, linalg.Vector(s.step...))
		linalg.SolveLowerT(ctx, s.hessian, linalg.Vector(s.step...))
		for i := range s.rate {
			s.rate[i] = linalg.Dot(s.z.Row(i), s.step) + s.step[len(s.w)]
		}
		length := s.search()
		linalg.Axpy(length, s.step[:len(s.w)], s.w)
		linalg.Axpy(-length, s.rate, s.residual)
	}
	return false
}

// multiplier returns row i's for the given residual, and whether the row is in the rounded corner.
func (s *smoothing) multiplier(i int, residual float64) (a float64, inCorner bool) {
	switch a = s.slope * residual; {
	case a <= s.dual.lower[i]:
		return s.dual.lower[i], false
	case a >= s.dual.upper[i]:
		return s.dual.upper[i], false
	}
	return a, true
}

// linearise brings a, pull and the Hessian up to date, and reports whether any row changed its piece.
func (s *smoothing) linearise(ctx context.Context) (changed bool) {
	cols, held := s.z.Cols, 0
	s.hessian, s.corner = s.hessian.Reuse(cols+1, cols+1), s.corner.Reuse(256, cols+1)
	clear(s.hessian.Data)
	for i, residual := range s.residual {
		a, inCorner := s.multiplier(i, residual)
		if old := s.a[i]; a != old {
			changed = changed || !inCorner || old == s.dual.lower[i] || old == s.dual.upper[i]
			linalg.Axpy(a-old, s.z.Row(i), s.pull)
			s.pull[cols] += a - old
			s.a[i] = a
		}
		if !inCorner {
			continue
		}
		copy(s.corner.Row(held), s.z.Row(i))
		s.corner.Set(held, cols, 1)
		held++
		if held == s.corner.Rows {
			linalg.AddScatter(ctx, s.hessian, s.corner)
			held = 0
		}
	}
	linalg.AddScatter(ctx, s.hessian, s.corner.RowRange(0, held))
	s.hessian.Set(cols, cols, max(s.hessian.At(cols, cols), 1)) // an empty corner leaves the bias no curvature
	floats.Scale(s.slope, s.hessian.Data)
	for j := range cols {
		s.hessian.Row(j)[j]++
	}
	return changed
}

// search returns the length of the step at which the objective stops falling,
// by Newton's method on its derivative, kept within a bracket.
func (s *smoothing) search() float64 {
	const mostTrials = 30
	start, squares := linalg.Dot(s.w, s.step), linalg.Dot(s.step[:len(s.w)], s.step)
	length, short, long := 1.0, 0.0, math.Inf(1)
	for range mostTrials {
		derivative, curvature := start+length*squares, squares
		for i, rate := range s.rate {
			a, inCorner := s.multiplier(i, s.residual[i]-length*rate)
			derivative -= a * rate
			if inCorner {
				curvature += s.slope * rate * rate
			}
		}
		if math.Abs(derivative) <= 0.01*length*curvature {
			break
		}
		if derivative < 0 {
			short = length
		} else {
			long = length
		}
		length -= derivative / curvature
		if !(short < length && length < long) {
			length = min((short+long)/2, 2*short+1)
		}
	}
	return length
}
