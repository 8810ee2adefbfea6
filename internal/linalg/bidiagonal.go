package linalg

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"

	"example.com/runpipe/internal/kernel"
)

// bidiagonal is a square matrix B with entries only on the diagonal and just above it.
type bidiagonal struct{ diagonal, above []float64 }

// values returns the k largest singular values, falling. Each is found by a bisection of its
// own, to within the rounding error of the largest; several go side by side in the kernel.
func (b bidiagonal) values(k int) []float64 {
	n, bound := len(b.diagonal), 0.0
	squares := New(2, n)
	for i, part := range [][]float64{b.diagonal, b.above} {
		for j, v := range part {
			squares.Set(i, j, v*v)
			bound = max(bound, 2*math.Abs(v))
		}
	}
	floats.AddConst(1e-80, squares.Data) // the kernel takes no zeros

	const halvings = 56
	values, batch := make([]float64, k), kernel.Sizes().Shifts()
	var shifts [kernel.MaxShifts]float64
	var below [kernel.MaxShifts]int64
	for first := 0; first < k; first += batch {
		lows, step := values[first:min(k, first+batch)], bound
		for range halvings {
			step /= 2
			for i, low := range lows {
				shifts[i] = (low + step) * (low + step)
			}
			kernel.CountBelow(below[:], shifts[:], squares.Row(0), squares.Row(1))
			for i := range lows {
				if atOrAbove := n - int(below[i]); atOrAbove > first+i {
					lows[i] += step
				}
			}
		}
	}
	return values
}

// allVectors returns the left and right singular vectors as rows, by QR iteration. Entries below
// noise count as zero, which spares it from resolving the rounding error of a matrix of low rank.
func (b bidiagonal) allVectors(noise float64) (u, v Matrix, err error) {
	n := len(b.diagonal)
	u, v = identity(n), identity(n)
	diagonal, above := slices.Clone(b.diagonal), slices.Clone(b.above)
	zeroBelow(noise, diagonal, above)
	if !(gonum.Implementation{}).Dbdsqr(blas.Upper, n, n, n, 0, diagonal, above, v.Data, n, u.Data, n, nil, 1, make([]float64, 4*n)) {
		return u, v, errNoConvergence
	}
	return u.Transposed(), v, nil
}

// vectors fills the rows of u and v with the leading singular vectors, given their values and the next,
// if there is one. Inverse iteration finds them one by one for as long as each value stands apart from
// the next. The rest, which only a degenerate matrix has, come from the slower QR iteration.
func (b bidiagonal) vectors(ctx context.Context, values []float64, u, v Matrix) error {
	const apart = 1e-9
	n, found := len(values), 0
	for solver := newInverseIteration(b); found < u.Rows && ctx.Err() == nil; found++ {
		gap := values[found]
		if found+1 < n {
			gap -= values[found+1]
		}
		if gap <= apart*values[0] || !solver.find(values[found], epsilon*values[0], u.Row(found), v.Row(found)) {
			break
		}
	}
	if found < u.Rows && ctx.Err() == nil {
		left, right, err := b.allVectors(4 * epsilon * values[0])
		if err != nil {
			return err
		}
		u.RowRange(found, u.Rows).CopyFrom(left.RowRange(found, u.Rows))
		v.RowRange(found, v.Rows).CopyFrom(right.RowRange(found, v.Rows))
	}
	orthonormalize(u)
	orthonormalize(v)
	return ctx.Err()
}

// zeroBelow clears the entries whose magnitude is below noise.
func zeroBelow(noise float64, parts ...[]float64) {
	for _, part := range parts {
		for i, x := range part {
			if math.Abs(x) < noise {
				part[i] = 0
			}
		}
	}
}

func identity(n int) Matrix {
	m := New(n, n)
	for i := range n {
		m.Set(i, i, 1)
	}
	return m
}

// orthonormalize makes each of m's nearly orthogonal rows orthogonal to those before it, and of unit length.
func orthonormalize(m Matrix) {
	overlaps := make([]float64, m.Rows)
	for i := range m.Rows {
		row, before := m.Row(i), m.RowRange(0, i)
		mulVector(overlaps, before, row)
		floats.Scale(-1, overlaps[:i])
		AddRows(row, overlaps, before)
		floats.Scale(1/math.Sqrt(Dot(row, row)), row)
	}
}

// inverseIteration works on the Golub-Kahan matrix: the symmetric tridiagonal with a zero diagonal, and B's
// entries in turn beside it. Its eigenvector for a singular value is v0, u0, v1, u1, ... Unlike B'B,
// it squares nothing, so small singular values lose no accuracy.
type inverseIteration struct {
	beside, start             []float64
	lower, diagonal, upper, x []float64 // what a solve overwrites
}

func newInverseIteration(b bidiagonal) inverseIteration {
	m := New(6, 2*len(b.diagonal))
	s := inverseIteration{m.Row(0), m.Row(1), m.Row(2), m.Row(3), m.Row(4), m.Row(5)}
	for i, v := range b.diagonal {
		s.beside[2*i] = v
	}
	for i, v := range b.above {
		s.beside[2*i+1] = v
	}
	random := rand.New(rand.NewPCG(1, 1)) // a start with no pattern is orthogonal to no eigenvector
	for i := range s.start {
		s.start[i] = random.Float64() - 0.5
	}
	return s
}

// find writes value's singular vectors into u and v, and reports whether it could.
// A shift that makes the system exactly singular is moved by nudge.
func (s inverseIteration) find(value, nudge float64, u, v []float64) bool {
	const solves, attempts = 2, 4
	for attempt := range attempts {
		copy(s.x, s.start)
		done := 0
		for done < solves && s.solve(value+float64(attempt)*nudge) {
			done++
		}
		if done == solves {
			for i := range u {
				v[i], u[i] = s.x[2*i], s.x[2*i+1]
			}
			return true
		}
	}
	return false
}

// solve multiplies x by the inverse of the shifted matrix, and scales it to unit length.
func (s inverseIteration) solve(shift float64) bool {
	copy(s.lower, s.beside)
	copy(s.upper, s.beside)
	for i := range s.diagonal {
		s.diagonal[i] = -shift
	}
	if !(gonum.Implementation{}).Dgtsv(len(s.x), 1, s.lower, s.diagonal, s.upper, s.x, 1) {
		return false
	}
	length := math.Sqrt(Dot(s.x, s.x))
	floats.Scale(1/length, s.x)
	return length <= math.MaxFloat64
}
