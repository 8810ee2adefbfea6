package linalg

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"

	"example.com/runpipe/internal/parallel"
)

// This file solves the symmetric tridiagonal eigenproblem by Cuppen's divide and conquer. Cutting
// the entry b that joins T's halves leaves T = diag(T1, T2) + |b| u u', where u has two entries of
// size 1. In the basis of the halves' eigenvectors that is a diagonal matrix plus one of rank one.

// divideLeaf is the largest order that QR iteration solves whole.
const divideLeaf = 10

// solveTridiagonal overwrites the diagonal with the eigenvalues, rising. The function
// that it returns fills its argument's rows with the first so many eigenvectors.
func solveTridiagonal(ctx context.Context, diagonal, offDiagonal []float64) (vectors func(dst Matrix), err error) {
	n, norm := len(diagonal), 0.0
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for _, part := range [][]float64{diagonal, offDiagonal} {
		for _, v := range part {
			norm = max(norm, math.Abs(v))
		}
	}
	t := tridiagonal{diagonal, offDiagonal, 2 * epsilon * norm}
	if n <= divideLeaf {
		all := New(n, n)
		return func(dst Matrix) { dst.CopyFrom(all) }, t.solveLeaf(all)
	}
	halves := (n*n + 1) / 2
	m, err := t.divide(ctx, make([]float64, halves), make([]float64, halves))
	return func(dst Matrix) { m.vectors(ctx, dst) }, err
}

type tridiagonal struct {
	diagonal, offDiagonal []float64
	tolerance             float64 // a change to the matrix that is lost in its rounding error
}

// solve puts all the eigenvectors in dst, which has no gaps. It overwrites as many values of spare.
func (t tridiagonal) solve(ctx context.Context, dst Matrix, spare []float64) error {
	if dst.Rows <= divideLeaf {
		return t.solveLeaf(dst)
	}
	m, err := t.divide(ctx, spare, dst.Data)
	if err == nil {
		m.vectors(ctx, dst)
	}
	return err
}

func (t tridiagonal) solveLeaf(dst Matrix) error {
	var columns [divideLeaf * divideLeaf]float64
	var work [2 * divideLeaf]float64
	n := dst.Rows
	// Dsteqr rescales a block whose entries are all minute, and then returns wrong values for it.
	for _, part := range [][]float64{t.diagonal, t.offDiagonal} {
		for i, x := range part {
			if math.Abs(x) < epsilon*t.tolerance {
				part[i] = 0
			}
		}
	}
	if !(gonum.Implementation{}).Dsteqr(lapack.EVTridiag, n, t.diagonal, t.offDiagonal, columns[:], n, work[:]) {
		return errNoConvergence
	}
	Wrap(n, n, columns[:]).TransposeInto(dst)
	return nil
}

// divide solves the halves, leaving their eigenvectors in store, and finds the whole's eigenvalues.
func (t tridiagonal) divide(ctx context.Context, store, spare []float64) (*merger, error) {
	n := len(t.diagonal)
	h := n / 2
	link := t.offDiagonal[h-1]
	t.diagonal[h-1] -= math.Abs(link)
	t.diagonal[h] -= math.Abs(link)
	m := &merger{upper: Wrap(h, h, store), lower: Wrap(n-h, n-h, store[h*h:])}
	err := forLarge(ctx, n, 2, 1, func(half, _ int) error {
		if half == 0 {
			return tridiagonal{t.diagonal[:h], t.offDiagonal[:h-1], t.tolerance}.solve(ctx, m.upper, spare)
		}
		return tridiagonal{t.diagonal[h:], t.offDiagonal[h:], t.tolerance}.solve(ctx, m.lower, spare[h*h:])
	})
	if err != nil {
		return nil, err
	}
	z := make([]float64, n) // u in the halves' basis, at unit length
	for i := range h {
		z[i] = m.upper.At(i, h-1) / math.Sqrt2
	}
	for i := range n - h {
		z[h+i] = m.lower.At(i, 0) * math.Copysign(1/math.Sqrt2, link)
	}
	return m, m.findValues(ctx, t, z, 2*math.Abs(link))
}

// forLarge is [parallel.Ranges] for a problem of order n, but keeps a small one on its caller.
func forLarge(ctx context.Context, n, items, size int, do func(lo, hi int) error) error {
	const worthSharing = 128
	if n >= worthSharing {
		return parallel.Ranges(ctx, items, size, do)
	}
	for lo := 0; lo < items; lo += size {
		if err := do(lo, min(items, lo+size)); err != nil {
			return err
		}
	}
	return nil
}

// merger joins two solved halves. Its coordinates are the upper half's eigenvectors, then the lower's.
type merger struct {
	upper, lower Matrix
	rotations    []rotation
	coupled      []int // the coordinates that take part in the secular equation
	secular      secular
	pairs        []eigenpair // rising
}

// rotation turns the plane of coordinates i and j.
type rotation struct {
	i, j     int
	cos, sin float64
}

// eigenpair is an eigenvalue with the source of its vector: a root of the secular equation, or else a coordinate.
type eigenpair struct {
	value  float64
	index  int
	isRoot bool
}

// findValues overwrites t's diagonal d with the eigenvalues of diag(d) + rho z z'.
func (m *merger) findValues(ctx context.Context, t tridiagonal, z []float64, rho float64) error {
	m.deflate(t, z, rho)
	m.secular = newSecular(len(m.coupled))
	for i, at := range m.coupled {
		m.secular.poles[i], m.secular.weights[i], m.secular.z[i] = t.diagonal[at], rho*z[at]*z[at], z[at]
	}
	if err := m.secular.solve(ctx); err != nil {
		return err
	}
	for i := range m.coupled {
		m.pairs = append(m.pairs, eigenpair{m.secular.root(i), i, true})
	}
	slices.SortStableFunc(m.pairs, func(a, b eigenpair) int { return cmp.Compare(a.value, b.value) })
	for i, pair := range m.pairs {
		t.diagonal[i] = pair.value
	}
	return nil
}

// deflate sets aside each coordinate that is an eigenvector already: because its entry of z is
// negligible, or is made zero by a rotation with a neighbour of nearly the same value.
func (m *merger) deflate(t tridiagonal, z []float64, rho float64) {
	d, n, h := t.diagonal, len(z), m.upper.Rows
	m.coupled, m.pairs = make([]int, 0, n), make([]eigenpair, 0, n)
	for up, low := 0, h; up < h || low < n; {
		j := low
		if low == n || up < h && d[up] <= d[low] {
			j, up = up, up+1
		} else {
			low++
		}
		if rho*math.Abs(z[j]) <= t.tolerance {
			m.pairs = append(m.pairs, eigenpair{value: d[j], index: j})
			continue
		}
		if last := len(m.coupled) - 1; last >= 0 {
			i := m.coupled[last]
			if gap, square := d[j]-d[i], z[i]*z[i]+z[j]*z[j]; math.Abs(gap*z[i]*z[j]) <= t.tolerance*square {
				length := math.Sqrt(square)
				cos, sin := z[j]/length, -z[i]/length
				m.rotations = append(m.rotations, rotation{i, j, cos, sin})
				m.pairs = append(m.pairs, eigenpair{value: d[i] + gap*sin*sin, index: i})
				d[j], z[j], m.coupled = d[j]-gap*sin*sin, length, m.coupled[:last]
			}
		}
		m.coupled = append(m.coupled, j)
	}
}

// vectors fills dst's rows with the first so many eigenvectors.
func (m *merger) vectors(ctx context.Context, dst Matrix) {
	const batch = 192
	n, h := dst.Cols, m.upper.Rows
	_ = forLarge(ctx, n, dst.Rows, batch, func(lo, hi int) error {
		rows := hi - lo
		scratch := New(rows+1, n)
		for i, pair := range m.pairs[lo:hi] {
			m.coordinates(scratch.Row(i), pair, scratch.Row(rows))
		}
		Mul(ctx, dst.Slice(lo, hi, 0, h), scratch.Slice(0, rows, 0, h), m.upper)
		Mul(ctx, dst.Slice(lo, hi, h, n), scratch.Slice(0, rows, h, n), m.lower)
		return nil
	})
}

// coordinates writes pair's vector, in the halves' basis, into x.
func (m *merger) coordinates(x []float64, pair eigenpair, scratch []float64) {
	clear(x)
	if pair.isRoot {
		m.secular.vector(scratch, pair.index)
		for i, at := range m.coupled {
			x[at] = scratch[i]
		}
	} else {
		x[pair.index] = 1
	}
	for _, r := range slices.Backward(m.rotations) {
		x[r.i], x[r.j] = r.cos*x[r.i]-r.sin*x[r.j], r.sin*x[r.i]+r.cos*x[r.j]
	}
}
