// Package svm solves the two-class support vector machine with a free bias.
//
// With labels y = ±1, a kernel matrix Q and the signed multipliers a = y alpha, the dual problem is
//
//	minimise a'Qa/2 - y'a   subject to   sum(a) = 0,   0 <= y a <= cost.
//
// The residual r = y - Qa is the bias that would put each row on its margin. a is optimal when
// no row whose a can rise has a larger residual than a row whose a can fall. Every solver stops
// as libsvm does, once that holds within [Tolerance] on all the rows.
//
// There is one exact method, an active set, for problems small enough to hold. Larger ones are
// handed to it a working set at a time, and tall linear ones get a head start: by coordinate descent,
// and where that stalls by Newton's method on a smoothed primal.
package svm

import (
	"context"
	"errors"
	"math"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/slice"
)

// Tolerance bounds the violation of the optimality conditions, in units of the margin.
const Tolerance = 1e-3

// ErrNoConvergence reports a problem too ill-conditioned to solve. A lower cost is the remedy.
var ErrNoConvergence = errors.New("the SVM solver did not converge")

// Problem labels Rows rows: those in [From, To) are +1 and the others -1. Neither side is empty.
type Problem struct {
	Rows, From, To int
	Cost           float64
}

func (p Problem) label(i int) float64 {
	if p.From <= i && i < p.To {
		return 1
	}
	return -1
}

// Solution decides a probe x by the sum of Coef[i] kernel(row i, x), plus Bias.
// Its slices belong to the [Solver], and last until the next call.
type Solution struct {
	Coef   []float64 // a
	Values []float64 // Qa: the rows' own decision values, less the bias
	Bias   float64
}

// Solver holds scratch space, so that a run of small problems allocates nothing.
// The zero value is ready for use by one goroutine.
type Solver struct {
	dual      dual
	active    activeSet
	working   workingSet
	descent   descent
	smoothing smoothing
	values    []float64
}

// Dense solves p for the kernel matrix q.
func (s *Solver) Dense(ctx context.Context, q linalg.Matrix, p Problem) (Solution, error) {
	if p.Rows > workingRows {
		return s.Kernel(ctx, Matrix(q), p)
	}
	s.dual.start(p)
	err := s.active.solve(ctx, q, &s.dual, Tolerance)
	return s.solution(p), err
}

// Kernel solves p for a kernel that is read a few rows at a time.
func (s *Solver) Kernel(ctx context.Context, k Kernel, p Problem) (Solution, error) {
	s.dual.start(p)
	err := s.decompose(ctx, k)
	return s.solution(p), err
}

// Linear solves p for the kernel z z'. It is quickest when z's rows are centred.
func (s *Solver) Linear(ctx context.Context, z linalg.Matrix, p Problem) (Solution, error) {
	s.dual.start(p)
	k := &linearKernel{z: z}
	if p.Rows > workingRows {
		w, bias, near := s.descent.run(ctx, z, p, &s.dual)
		// A few support rows, wherever they stand, take only a few working sets.
		if !near && s.dual.supportRows() > 4*(workingRows+z.Cols) {
			s.smoothing.run(ctx, z, p, &s.dual, w, bias)
		}
		k.subtract(w, s.dual.residual)
	}
	err := s.decompose(ctx, k)
	return s.solution(p), err
}

func (s *Solver) solution(p Problem) Solution {
	s.values = slice.Resize(s.values, p.Rows)
	for i, r := range s.dual.residual {
		s.values[i] = p.label(i) - r
	}
	return Solution{Coef: s.dual.a, Values: s.values, Bias: s.dual.bias()}
}

// dual is a feasible point, lower <= a <= upper, with its residuals.
type dual struct{ a, lower, upper, residual []float64 }

func (d *dual) resize(n int) {
	d.a, d.residual = slice.Resize(d.a, n), slice.Resize(d.residual, n)
	d.lower, d.upper = slice.Resize(d.lower, n), slice.Resize(d.upper, n)
}

// start moves to a = 0.
func (d *dual) start(p Problem) {
	d.resize(p.Rows)
	for i := range d.a {
		d.a[i], d.lower[i], d.upper[i], d.residual[i] = 0, -p.Cost, 0, -1
	}
	for i := p.From; i < p.To; i++ {
		d.lower[i], d.upper[i], d.residual[i] = 0, p.Cost, 1
	}
}

func (d *dual) isFree(i int) bool { return d.lower[i] < d.a[i] && d.a[i] < d.upper[i] }

func (d *dual) supportRows() (count int) {
	for _, a := range d.a {
		if a != 0 {
			count++
		}
	}
	return count
}

// extremes returns the row of largest residual among those that can rise, the row of smallest
// among those that can fall, and the excess of the first residual over the second.
func (d *dual) extremes() (rise, fall int, violation float64) {
	rise, fall, high, low := linalg.Extremes(d.residual, d.a, d.lower, d.upper)
	return rise, fall, high - low
}

// bias returns the mean residual of the rows on the margin, or else the middle of the optimal interval.
func (d *dual) bias() float64 {
	var sum, free float64
	for i, r := range d.residual {
		if d.isFree(i) {
			sum += r
			free++
		}
	}
	if free > 0 {
		return sum / free
	}
	rise, fall, _ := d.extremes()
	return (d.residual[rise] + d.residual[fall]) / 2
}

// move adds delta to a[i]. A result within rounding of a bound lands on it.
func (d *dual) move(i int, delta float64) {
	a, rounding := d.a[i]+delta, 1e-11*math.Abs(delta)
	switch {
	case a >= d.upper[i]-rounding:
		a = d.upper[i]
	case a <= d.lower[i]+rounding:
		a = d.lower[i]
	}
	d.a[i] = a
}

// room returns how far a[i] can go in the direction of sign.
func (d *dual) room(i int, sign float64) float64 {
	if sign > 0 {
		return d.upper[i] - d.a[i]
	}
	return d.a[i] - d.lower[i]
}
