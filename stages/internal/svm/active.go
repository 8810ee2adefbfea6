package svm

import (
	"context"
	"math"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/slice"
)

// activeSet is an exact method whose step count hardly depends on Q's condition or rank.
//
// Its members are rows held on the margin: their residuals are equal. The most violating row
// enters along the direction that keeps them so, until it joins them or meets a bound.
// A member that meets a bound on the way leaves.
//
// In place of a factorisation it keeps a basis of the moves among the members: directions c
// that sum to zero and are conjugate (c_k'Q c_l = 0). A new direction is one Gram-Schmidt step.
type activeSet struct {
	q linalg.Matrix
	*dual

	members []int
	// Row k of basis is Q c_k (n values), then c_k (one for each member). There are
	// len(members)-1 of them. The next row is the direction of the row that is entering.
	basis   linalg.Matrix
	inverse []float64 // 1 / (c_k'Q c_k)

	coef, mixed            []float64
	firstA, firstResiduals []float64 // where solve started
}

// solve moves d to the optimum for the n x n kernel q.
func (s *activeSet) solve(ctx context.Context, q linalg.Matrix, d *dual, tolerance float64) error {
	n := q.Rows
	s.q, s.dual, s.basis = q, d, s.basis.Reuse(n, 2*n)
	s.inverse, s.coef, s.mixed = slice.Resize(s.inverse, n), slice.Resize(s.coef, n), slice.Resize(s.mixed, 2*n)
	s.firstA, s.firstResiduals = append(s.firstA[:0], d.a...), append(s.firstResiduals[:0], d.residual...)

	// Rounding builds up in the basis, so the answer is judged on fresh residuals. The first attempt
	// aims far inside the tolerance: those last steps are few, and free the answer from the rows' order.
	const attempts = 10
	aim := tolerance / 1000
	for range attempts {
		if err := s.descend(ctx, aim); err != nil {
			return err
		}
		aim = tolerance / 2
		for i, a := range d.a {
			s.coef[i] = s.firstA[i] - a
		}
		copy(d.residual, s.firstResiduals)
		linalg.AddRows(d.residual, s.coef, q)
		if _, _, violation := d.extremes(); violation <= tolerance && linalg.Vector(d.residual...).Finite() {
			return nil
		}
	}
	return ErrNoConvergence
}

// descend starts from no members, and stops at the optimum or when rounding has spoiled the basis.
func (s *activeSet) descend(ctx context.Context, tolerance float64) error {
	s.members = s.members[:0]
	for step := 1; step <= 50*s.q.Rows; step++ {
		if step%64 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		rise, fall, violation := s.extremes()
		if !(violation > tolerance) {
			break
		}
		if len(s.members) == 0 {
			s.members = append(s.members, fall)
		}
		row := rise
		if margin := s.residual[s.members[0]]; margin-s.residual[fall] > s.residual[rise]-margin {
			row = fall
		}
		if slices.Contains(s.members, row) {
			break
		}
		for !s.enter(row) { // each failure drops a member
		}
	}
	return nil
}

// enter moves row j towards the margin. It reports false if a member met its bound first, and left.
func (s *activeSet) enter(j int) (done bool) {
	n, m, first := s.q.Rows, len(s.members), s.members[0]
	direction := s.direction(j)
	change, c := direction[:n], direction[n:n+m]

	slope, curvature := s.residual[j]-s.residual[first], change[j]-change[first]
	sign := math.Copysign(1, slope)
	length, joins, leaves := s.room(j, sign), false, -1
	if math.Abs(slope) < length*curvature {
		length, joins = math.Abs(slope)/curvature, true
	}
	for slot, i := range s.members {
		if room, rate := s.room(i, sign*c[slot]), math.Abs(c[slot]); room < length*rate {
			length, leaves = room/rate, slot
		}
	}

	step := sign * length
	linalg.Axpy(-step, change, s.residual)
	s.move(j, step)
	for slot, i := range s.members {
		s.move(i, step*c[slot])
	}

	switch {
	case leaves >= 0 && m > 1:
		s.leave(leaves)
		return false
	case leaves >= 0:
		s.members[0] = j
		if !s.isFree(j) {
			s.members = s.members[:0]
		}
	case joins:
		for k := range m - 1 {
			s.basis.Set(k, n+m, 0)
		}
		s.basis.Set(m-1, n+m, 1)
		s.inverse[m-1] = 1 / curvature
		s.members = append(s.members, j)
	}
	return true
}

// direction fills the spare row of the basis with e_j - e_first, made conjugate to the other rows.
func (s *activeSet) direction(j int) []float64 {
	n, m, first := s.q.Rows, len(s.members), s.members[0]
	direction := s.basis.Row(m - 1)[:n+m]
	copy(direction, s.q.Row(j))
	linalg.Axpy(-1, s.q.Row(first), direction)
	clear(direction[n:])
	direction[n] = -1

	coef := s.coef[:m-1]
	for k := range coef {
		coef[k] = (s.basis.At(k, first) - s.basis.At(k, j)) * s.inverse[k]
	}
	linalg.AddRows(direction, coef, s.basis.Slice(0, m-1, 0, n+m))
	return direction
}

// leave drops a member. A Householder reflection of the normalised basis leaves only
// its last direction moving that member, and that direction goes too.
func (s *activeSet) leave(slot int) {
	n, m := s.q.Rows, len(s.members)
	basis, last := s.basis.Slice(0, m-1, 0, n+m), m-2

	var squares float64
	coef := s.coef[:m-1]
	for k := range coef {
		c := basis.At(k, n+slot)
		coef[k] = c * s.inverse[k]
		squares += c * coef[k]
	}
	scale := math.Sqrt(s.inverse[last])
	pivot := basis.At(last, n+slot) * scale
	norm := math.Copysign(math.Sqrt(squares), pivot)
	coef[last] += norm * scale

	mixed := s.mixed[:n+m]
	clear(mixed)
	linalg.AddRows(mixed, coef, basis)
	factor := -1 / (squares + norm*pivot)
	for k := range last {
		row := basis.Row(k)
		linalg.Axpy(factor*row[n+slot], mixed, row)
		row[n+slot] = row[n+m-1]
	}
	s.members[slot] = s.members[m-1]
	s.members = s.members[:m-1]
}
