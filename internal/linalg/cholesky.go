package linalg

import (
	"context"
	"math"

	"example.com/runpipe/internal/parallel"
)

// Triangles up to these orders are worked by substitution. Larger ones are halved, which
// leaves most of the work to the matrix product.
const (
	choleskyLeaf = 64
	solveLeaf    = 48
)

// solveBatch is the most rows that one task solves for.
const solveBatch = 192

// halve returns where to cut a triangle of order n: near the middle, at a whole number of cache lines.
func halve(n int) int { return (n/2 + 7) &^ 7 }

// Cholesky overwrites the lower triangle of the symmetric a with L, where a = L L', and clears
// the rest. It reads the lower triangle alone, and reports whether a is positive definite.
func Cholesky(ctx context.Context, a Matrix) bool {
	if !factorLower(ctx, a) {
		return false
	}
	for i := range a.Rows {
		clear(a.Row(i)[i+1:])
	}
	return true
}

func factorLower(ctx context.Context, a Matrix) bool {
	n := a.Rows
	if n <= choleskyLeaf {
		return factorLeaf(a)
	}
	h := halve(n)
	first, below, rest := a.Slice(0, h, 0, h), a.Slice(h, n, 0, h), a.Slice(h, n, h, n)
	if !factorLower(ctx, first) {
		return false
	}
	SolveLower(ctx, first, below)
	GemmLower(ctx, NoTrans, Trans, -1, below, below, 1, rest)
	return factorLower(ctx, rest)
}

// factorLeaf works on L', whose row j is a's less a combination of the rows above it.
func factorLeaf(a Matrix) bool {
	var storage [choleskyLeaf * choleskyLeaf]float64
	var weights [choleskyLeaf]float64
	n := a.Rows
	u := Wrap(n, n, storage[:])
	a.TransposeInto(u)
	for j := range n {
		row := u.Row(j)[j:]
		for k, v := range a.Row(j)[:j] {
			weights[k] = -v
		}
		AddRows(row, weights[:j], u.Slice(0, j, j, n))
		if !(row[0] > 0 && row[0] <= math.MaxFloat64) {
			return false
		}
		inverse := 1 / math.Sqrt(row[0])
		for i := range row {
			row[i] *= inverse
			a.Set(j+i, j, row[i])
		}
	}
	return true
}

// substitute is [SolveLower] for a leaf, or [SolveLowerT] if backwards. It transposes
// some of b's rows at a time, so that one step finds the same entry of them all.
func substitute(l, b Matrix, backwards bool) {
	const together = 64
	var storage [solveLeaf * together]float64
	var weights [solveLeaf]float64
	n := l.Rows
	for top := 0; top < b.Rows; top += together {
		rows := b.RowRange(top, min(top+together, b.Rows))
		x := Wrap(n, rows.Rows, storage[:])
		rows.TransposeInto(x)
		for known := range n {
			j, first := known, 0 // the entry to find, and the first of those known
			at, step := j*l.Stride, 1
			if backwards {
				j, first = n-1-known, n-known
				at, step = first*l.Stride+j, l.Stride
			}
			for k := range known {
				weights[k] = -l.Data[at+k*step]
			}
			entries, inverse := x.Row(j), 1/l.At(j, j)
			AddRows(entries, weights[:known], x.RowRange(first, first+known))
			for i := range entries {
				entries[i] *= inverse
			}
		}
		x.TransposeInto(rows)
	}
}

// SolveLower replaces each row x of b with L^-1 x, where L is the lower triangle of l.
// A row's bits do not depend on the other rows.
func SolveLower(ctx context.Context, l, b Matrix) { solveRows(ctx, l, b, solveForward) }

// SolveLowerT replaces each row x of b with L'^-1 x, as [SolveLower] does with L^-1 x.
func SolveLowerT(ctx context.Context, l, b Matrix) { solveRows(ctx, l, b, solveBackward) }

func solveRows(ctx context.Context, l, b Matrix, solve func(ctx context.Context, l, b Matrix)) {
	if b.Rows <= solveBatch {
		solve(ctx, l, b)
		return
	}
	workers := parallel.Workers(ctx)
	tasks := workers * ceilDiv(b.Rows, workers*solveBatch) // as many for each worker
	_ = parallel.Ranges(ctx, b.Rows, max(ceilDiv(b.Rows, tasks), solveBatch/3), func(lo, hi int) error {
		solve(ctx, l, b.RowRange(lo, hi))
		return nil
	})
}

func solveForward(ctx context.Context, l, b Matrix) {
	n := l.Rows
	if n <= solveLeaf {
		substitute(l, b, false)
		return
	}
	h := halve(n)
	left, right := b.Slice(0, b.Rows, 0, h), b.Slice(0, b.Rows, h, n)
	solveForward(ctx, l.Slice(0, h, 0, h), left)
	Gemm(ctx, NoTrans, Trans, -1, left, l.Slice(h, n, 0, h), 1, right)
	solveForward(ctx, l.Slice(h, n, h, n), right)
}

func solveBackward(ctx context.Context, l, b Matrix) {
	n := l.Rows
	if n <= solveLeaf {
		substitute(l, b, true)
		return
	}
	h := halve(n)
	left, right := b.Slice(0, b.Rows, 0, h), b.Slice(0, b.Rows, h, n)
	solveBackward(ctx, l.Slice(h, n, h, n), right)
	Gemm(ctx, NoTrans, NoTrans, -1, right, l.Slice(h, n, 0, h), 1, left)
	solveBackward(ctx, l.Slice(0, h, 0, h), left)
}
