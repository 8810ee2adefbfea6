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

// solveBatch is the number of rows that one task solves for.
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
	GemmLower(ctx, false, true, -1, below, below, 1, rest)
	return factorLower(ctx, rest)
}

func factorLeaf(a Matrix) bool {
	for j := range a.Rows {
		done := a.Row(j)[:j]
		square := a.At(j, j) - Dot(done, done)
		if !(square > 0 && square <= math.MaxFloat64) {
			return false
		}
		a.Set(j, j, math.Sqrt(square))
		substitute(a.Row(j)[:j+1], a.RowRange(j+1, a.Rows))
	}
	return true
}

// substitute solves for entry j of each row of b, given the earlier entries and L's row j up to its diagonal.
func substitute(row []float64, b Matrix) {
	j := len(row) - 1
	inverse := 1 / row[j]
	for i := range b.Rows {
		x := b.Data[i*b.Stride:][:j+1]
		x[j] = (x[j] - Dot(x[:j], row[:j])) * inverse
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
	_ = parallel.Ranges(ctx, b.Rows, solveBatch, func(lo, hi int) error {
		solve(ctx, l, b.RowRange(lo, hi))
		return nil
	})
}

func solveForward(ctx context.Context, l, b Matrix) {
	n := l.Rows
	if n <= solveLeaf {
		for j := range n {
			substitute(l.Row(j)[:j+1], b)
		}
		return
	}
	h := halve(n)
	left, right := b.Slice(0, b.Rows, 0, h), b.Slice(0, b.Rows, h, n)
	solveForward(ctx, l.Slice(0, h, 0, h), left)
	Gemm(ctx, false, true, -1, left, l.Slice(h, n, 0, h), 1, right)
	solveForward(ctx, l.Slice(h, n, h, n), right)
}

func solveBackward(ctx context.Context, l, b Matrix) {
	n := l.Rows
	if n <= solveLeaf {
		for j := n - 1; j >= 0; j-- {
			row, inverse := l.Row(j)[:j], 1/l.At(j, j)
			for i := range b.Rows {
				x := b.Data[i*b.Stride:][:j+1]
				x[j] *= inverse
				Axpy(-x[j], row, x[:j])
			}
		}
		return
	}
	h := halve(n)
	left, right := b.Slice(0, b.Rows, 0, h), b.Slice(0, b.Rows, h, n)
	solveBackward(ctx, l.Slice(h, n, h, n), right)
	Gemm(ctx, false, false, -1, right, l.Slice(h, n, 0, h), 1, left)
	solveBackward(ctx, l.Slice(0, h, 0, h), left)
}
