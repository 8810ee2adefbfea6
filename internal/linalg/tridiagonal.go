package linalg

import (
	"context"

	"example.com/runpipe/internal/parallel"
)

// tridiagonalize reduces the symmetric a to T = Q' a Q, and returns T's diagonal and its off-diagonal.
// Row j of a is left holding, from column j+1 on, the j'th of the reflectors whose product is Q.
// It reads the upper triangle alone.
//
// Each reflector subtracts v w' + w v' from the rest of a. A panel of these updates is kept
// pending, and then made in one matrix product (Dongarra, Hammarling and Sorensen, 1989).
func tridiagonalize(ctx context.Context, a Matrix) (diagonal, offDiagonal []float64) {
	n := a.Rows
	completeStrips(a)
	most := 2 * panelWidth(n)
	r := reduction{
		a: a, pending: New(most, n), swapped: New(most, n), partial: New(symmetricParts(n), n),
		weights: make([]float64, most), ahead: make([]float64, n),
	}
	diagonal, offDiagonal = make([]float64, n), make([]float64, n)
	for lo, hi := 0, 0; lo < n && ctx.Err() == nil; lo = hi {
		hi = min(n, lo+panelWidth(n-lo))
		for j := lo; j < hi; j++ {
			diagonal[j], offDiagonal[j] = r.step(ctx, j, 2*(j-lo))
		}
		r.flush(ctx, hi, 2*(hi-lo))
	}
	return diagonal, offDiagonal[:n-1]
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
	ahead            []float64 // what the pending updates, but for the last, add to the next row
	partial          Matrix    // a row for each part of the symmetric product
}

// step turns row j into a reflector, and adds its update to the count rows that are pending.
func (r *reduction) step(ctx context.Context, j, count int) (diagonal, offDiagonal float64) {
	n, row := r.a.Rows, r.a.Row(j)
	if count > 0 {
		Axpy(1, r.ahead[j:], row[j:])
		r.addUpdates(row, j, count-2, count)
	}
	if j == n-1 {
		return row[j], 0
	}
	offDiagonal = makeReflector(row[j+1:])

	// The product starts at a whole strip, and zeros in v mask the finished rows.
	v, w, strip := r.pending.Row(count), r.pending.Row(count+1), (j+1)&^(stripRows-1)
	clear(v[strip : j+1])
	copy(v[j+1:], row[j+1:])
	clear(w[strip:])
	if parts := symmetricParts(n - strip); parts == 1 {
		r.passPending(j+1, count)
		addSymmetric(w[strip:], r.a.Slice(strip, n, strip, n), v[strip:])
	} else {
		r.shareProduct(ctx, j+1, count, parts)
	}
	v, w = v[j+1:], w[j+1:]
	Axpy(-Dot(w, v)/2, v, w)
	copy(r.swapped.Row(count)[j+1:], w)
	copy(r.swapped.Row(count + 1)[j+1:], v)
	return row[j], offDiagonal
}

// addUpdates adds to dst, from column j on, what the pending rows [lo, hi) add to a's row j.
func (r *reduction) addUpdates(dst []float64, j, lo, hi int) {
	for p := lo; p < hi; p++ {
		r.weights[p] = -r.swapped.At(p, j)
	}
	AddRows(dst[j:], r.weights[lo:], r.pending.Slice(lo, hi, j, r.a.Rows))
}

// passPending is all the work on the count pending rows that need not wait for a v. From column
// first on, it adds to w what their updates make of v, and sets ahead for row first.
func (r *reduction) passPending(first, count int) {
	v, w := r.pending.Row(count)[first:], r.pending.Row(count + 1)[first:]
	pending, weights := r.pending.Slice(0, count, first, r.a.Rows), r.weights
	mulVector(weights, pending, v)
	for p := 0; p < count; p += 2 {
		weights[p], weights[p+1] = -weights[p+1], -weights[p]
	}
	AddRows(w, weights, pending)
	clear(r.ahead[first:])
	r.addUpdates(r.ahead, first, 0, count)
}

// flush makes the pending updates to the rows from first on, from the diagonal rightwards.
func (r *reduction) flush(ctx context.Context, first, count int) {
	n := r.a.Rows
	update := product{
		a: operandOf(r.swapped.Slice(0, count, first, n), Trans), b: operandOf(r.pending.Slice(0, count, first, n), NoTrans),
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
func symmetricParts(n int) int { return min(max(n/192, 1), 32) }

// shareProduct adds to w the true matrix times v, from row first on, in tasks that run side by side.
// The parts are bands of equal height, so the largest start first and the workers finish together.
func (r *reduction) shareProduct(ctx context.Context, first, count, parts int) {
	n, v, w := r.a.Rows, r.pending.Row(count), r.pending.Row(count+1)
	start := func(part int) int {
		if part == parts {
			return n
		}
		return (first + (n-first)*part/parts) &^ (stripRows - 1)
	}
	_ = parallel.For(ctx, 1+parts, func(task int) error {
		if task == 0 {
			r.passPending(first, count)
			return nil
		}
		part := task - 1
		lo, sum := start(part), r.partial.Row(part)
		clear(sum[lo:])
		addSymmetric(sum[lo:], r.a.Slice(lo, start(part+1), lo, n), v[lo:])
		return nil
	})
	for part := range parts {
		lo := start(part)
		Axpy(1, r.partial.Row(part)[lo:], w[lo:])
	}
}
