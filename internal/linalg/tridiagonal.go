package linalg

import (
	"context"
	"math"

	"example.com/runpipe/internal/parallel"
)

// tridiagonalize reduces the symmetric a to T = Q' a Q, and returns T's diagonal and the entries beside it.
// Row j of a is left holding, from column j+1 on, the j'th of the reflectors whose product is Q.
// It reads the upper triangle alone.
//
// Each reflector subtracts v w' + w v' from the rest of a. A panel of these updates is kept
// pending, and then made in one matrix product (Dongarra, Hammarling and Sorensen, 1989).
func tridiagonalize(ctx context.Context, a Matrix) (diagonal, beside []float64) {
	n := a.Rows
	completeStrips(a)
	most := 2 * panelWidth(n)
	r := reduction{a: a, pending: New(most, n), swapped: New(most, n), weights: make([]float64, most), partial: New(symmetricParts(n), n)}
	diagonal, beside = make([]float64, n), make([]float64, n)
	for lo, hi := 0, 0; lo < n && ctx.Err() == nil; lo = hi {
		hi = min(n, lo+panelWidth(n-lo))
		for j := lo; j < hi; j++ {
			diagonal[j], beside[j] = r.step(ctx, j, 2*(j-lo))
		}
		r.flush(ctx, hi, 2*(hi-lo))
	}
	return diagonal, beside[:n-1]
}

// panelWidth returns how many updates to keep pending when n rows remain: a multiple of stripRows.
func panelWidth(n int) int {
	switch {
	case n < 192:
		return 8
	case n < 768:
		return 16
	}
	return 32
}

type reduction struct {
	a Matrix
	// pending has rows v0, w0, v1, w1, ... and swapped has w0, v0, w1, v1, ..., so the true matrix is a - swapped' pending.
	pending, swapped Matrix
	weights          []float64
	partial          Matrix // a row for each part of the symmetric product
}

// step turns row j into a reflector, and adds its update to the count rows that are pending.
func (r *reduction) step(ctx context.Context, j, count int) (diagonal, beside float64) {
	n, row, weights := r.a.Rows, r.a.Row(j), r.weights[:count]
	for p := range weights {
		weights[p] = -r.swapped.At(p, j)
	}
	addRows(row[j:], weights, r.pending.Slice(0, count, j, n))
	if j == n-1 {
		return row[j], 0
	}
	beside, _ = makeReflector(row[j+1:])

	// The product starts at a whole strip, and zeros in v mask the finished rows.
	v, w, strip := r.pending.Row(count), r.pending.Row(count+1), (j+1)&^(stripRows-1)
	clear(v[strip : j+1])
	copy(v[j+1:], row[j+1:])
	r.mulSymmetric(ctx, w[strip:], r.a.Slice(strip, n, strip, n), v[strip:], j%2 == 1)
	v, w = v[j+1:], w[j+1:]

	pending := r.pending.Slice(0, count, j+1, n)
	mulVector(weights, pending, v)
	for p := 0; p < count; p += 2 {
		weights[p], weights[p+1] = -weights[p+1], -weights[p]
	}
	addRows(w, weights, pending)
	Axpy(-Dot(w, v)/2, v, w)
	copy(r.swapped.Row(count)[j+1:], w)
	copy(r.swapped.Row(count + 1)[j+1:], v)
	return row[j], beside
}

// flush makes the pending updates to the rows from first on, from the diagonal rightwards.
func (r *reduction) flush(ctx context.Context, first, count int) {
	n := r.a.Rows
	update := product{
		a: operandOf(r.swapped.Slice(0, count, first, n), true), b: operandOf(r.pending.Slice(0, count, first, n), false),
		alpha: -1, beta: 1, dst: r.a.Slice(first, n, first, n), part: upperPart,
	}
	update.run(ctx)
	completeStrips(update.dst)
}

// completeStrips copies from a's upper triangle the few elements below the diagonal that [addSymmetric] reads.
func completeStrips(a Matrix) {
	for i := range a.Rows {
		for j := i &^ (stripRows - 1); j < i; j++ {
			a.Set(i, j, a.At(j, i))
		}
	}
}

// symmetricParts returns how many tasks share a symmetric product of order n.
// It ignores the number of workers, which therefore changes no sum.
func symmetricParts(n int) int { return min(max(n*n>>18, 1), 32) }

// mulSymmetric sets y to a x. Going backwards on every other call starts with the rows still in the cache.
func (r *reduction) mulSymmetric(ctx context.Context, y []float64, a Matrix, x []float64, backwards bool) {
	n, parts := a.Rows, symmetricParts(a.Rows)
	clear(y)
	if parts == 1 {
		addSymmetric(y, a, x)
		return
	}
	start := func(part int) int { // the rows from here on hold (parts-part)/parts of the triangle
		if part == parts {
			return n
		}
		return (n - int(float64(n)*math.Sqrt(float64(parts-part)/float64(parts)))) &^ (stripRows - 1)
	}
	_ = parallel.For(ctx, parts, func(part int) error {
		if backwards {
			part = parts - 1 - part
		}
		lo := start(part)
		sum := r.partial.Row(part)[lo:n]
		clear(sum)
		addSymmetric(sum, a.Slice(lo, start(part+1), lo, n), x[lo:])
		return nil
	})
	for part := range parts {
		lo := start(part)
		Axpy(1, r.partial.Row(part)[lo:n], y[lo:])
	}
}
