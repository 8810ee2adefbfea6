package linalg

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"
)

// bidiagonal is a square matrix B with entries only on the diagonal and just above it.
type bidiagonal struct{ diagonal, above []float64 }

// values returns the singular values, falling.
func (b bidiagonal) values() ([]float64, error) {
	return b.iterateQR(Matrix{Stride: 1}, Matrix{Stride: 1})
}

// iterateQR returns the singular values, and multiplies u by U and V' by vt unless they are empty.
func (b bidiagonal) iterateQR(u, vt Matrix) ([]float64, error) {
	n, values := len(b.diagonal), slices.Clone(b.diagonal)
	if !(gonum.Implementation{}).Dbdsqr(blas.Upper, n, vt.Cols, u.Rows, 0, values, slices.Clone(b.above),
		vt.Data, vt.Stride, u.Data, max(u.Stride, 1), nil, 1, make([]float64, 4*n)) {
		return nil, errNoConvergence
	}
	return values, nil
}

// vectors fills the rows of u and v with the leading singular vectors. Inverse iteration finds them
// one by one for as long as each value stands apart from the next. The rest, which only a degenerate
// matrix has, come from the slower QR iteration, which needs no gaps.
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
		left, right := identity(n), identity(n)
		if _, err := b.iterateQR(left, right); err != nil {
			return err
		}
		u.RowRange(found, u.Rows).CopyFrom(left.Transposed().RowRange(found, u.Rows))
		v.RowRange(found, v.Rows).CopyFrom(right.RowRange(found, v.Rows))
	}
	orthonormalize(u)
	orthonormalize(v)
	return ctx.Err()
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
		addRows(row, overlaps, before)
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
	const solves, attempts = 3, 4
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
