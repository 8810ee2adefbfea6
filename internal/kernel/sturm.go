package kernel

import "math"

// MaxShifts is the most that [Geometry.Shifts] returns.
const MaxShifts = 32

// Shifts returns the number of shifts that [CountBelow] takes.
func (g Geometry) Shifts() int { return 4 * g.Lanes }

// CountBelow counts, for each shift, the eigenvalues of B'B below it: the negative pivots of B'B - shift.
// B is bidiagonal, and q and e hold the squares of its diagonal and of the entries above, none of them zero.
// The stationary qd recurrence never forms B'B, so small eigenvalues lose no accuracy.
func CountBelow(counts []int64, shifts, q, e []float64) {
	n := Sizes().Shifts()
	if len(q) == 0 || len(e) < len(q) || len(counts) < n || len(shifts) < n {
		panic("kernel: count out of range")
	}
	const limit = 1e100 // stands for the infinity that follows a zero pivot, so that no NaN does
	countBelow(counts[:n], shifts[:n], q, e, -limit, limit)
}

func countBelowGo(counts []int64, shifts, q, e []float64, floor, ceiling float64) {
	var carried [MaxShifts]float64
	for i, shift := range shifts {
		counts[i], carried[i] = 0, -shift
	}
	for j, diagonal := range q {
		for i, shift := range shifts {
			pivot := diagonal + carried[i]
			counts[i] += int64(math.Float64bits(pivot) >> 63)
			t := carried[i]/pivot*e[j] - shift
			if t < floor {
				t = floor
			} else if t > ceiling {
				t = ceiling
			}
			carried[i] = t
		}
	}
}
