package svm

import (
	"context"
	"math"
	"math/rand/v2"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/slice"
)

// descent is dual coordinate descent with shrinking (Hsieh et al., 2008) for the kernel z z'.
// It keeps w = z'a, so a step costs two passes over one row. The constraint sum(a) = 0 becomes an
// augmented Lagrangian, whose multiplier is the bias. It sorts most rows onto their bounds quickly
// but finishes slowly, so it serves only as a start.
type descent struct {
	w, curvature []float64
	rows         []int
}

// run moves d.a from zero to a feasible point. It returns z'a, the bias, and whether that is near the optimum.
func (s *descent) run(ctx context.Context, z linalg.Matrix, p Problem, d *dual) (w []float64, bias float64, near bool) {
	const (
		enough = 0.1 // the violation at which to hand over
		passes = 10  // the most work to spend, in passes over all the rows
	)
	n := z.Rows
	s.w, s.curvature, s.rows = slice.Resize(s.w, z.Cols), slice.Resize(s.curvature, n), slice.Resize(s.rows, n)
	clear(s.w)
	var squares float64
	for i := range n {
		s.rows[i], s.curvature[i] = i, linalg.Dot(z.Row(i), z.Row(i))
		squares += s.curvature[i]
	}
	penalty := 0.1 * squares / float64(n)
	if penalty == 0 {
		return s.w, 0, true
	}

	random := rand.New(rand.NewPCG(1, 1))
	var sum float64
	rows, high, low := s.rows, math.Inf(1), math.Inf(-1)
	for work := passes * n; work > 0 && len(rows) > 0 && high-low > enough && ctx.Err() == nil; {
		work -= len(rows)
		random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		kept, nextHigh, nextLow := rows[:0], 0.0, 0.0
		for _, i := range rows {
			row, a := z.Row(i), d.a[i]
			pull := p.label(i) - linalg.Dot(s.w, row) - bias
			if a == d.upper[i] && pull > high || a == d.lower[i] && pull < low {
				continue // pressed against its bound harder than any row is pulled
			}
			kept = append(kept, i)
			if d.room(i, pull) == 0 {
				continue
			}
			nextHigh, nextLow = max(nextHigh, pull), min(nextLow, pull)
			d.move(i, pull/(s.curvature[i]+penalty))
			delta := d.a[i] - a
			linalg.Axpy(delta, row, s.w)
			sum += delta
			bias += penalty * delta
		}
		bias += penalty * sum
		rows, high, low = kept, nextHigh, nextLow
	}
	balance(z, d, s.w, sum)
	return s.w, bias, len(rows) == 0 || high-low <= enough
}

// balance makes a sum to zero by shrinking multipliers of the heavier side, the free ones first.
// It keeps w = z'a.
func balance(z linalg.Matrix, d *dual, w []float64, sum float64) {
	for _, anyRow := range []bool{false, true} {
		for i, a := range d.a {
			if math.Abs(sum) <= 1e-12*math.Abs(a) {
				return // only rounding is left, which must not take a row off its bound
			}
			if a*sum > 0 && (anyRow || d.isFree(i)) {
				cut := math.Copysign(min(math.Abs(a), math.Abs(sum)), a)
				d.a[i] -= cut
				sum -= cut
				linalg.Axpy(-cut, z.Row(i), w)
			}
		}
	}
}
