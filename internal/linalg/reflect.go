package linalg

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/parallel"
)

// A reflector is the orthogonal matrix I - v v', where v has length sqrt(2) or is zero.

// makeReflector overwrites x with the v whose reflector takes x to (beta, 0, ..., 0).
// The matrix that x belongs to has been scaled to entries of about 1.
func makeReflector(x []float64) (beta float64) {
	const negligible = 0x1p-400
	first, rest := x[0], Dot(x[1:], x[1:])
	if rest < negligible {
		clear(x)
		return first
	}
	length := math.Sqrt(first*first + rest)
	beta = -math.Copysign(length, first)
	x[0] = first - beta
	floats.Scale(1/math.Sqrt(length*(length+math.Abs(first))), x)
	return beta
}

// applyReflectors replaces each row x of y with H_0 H_1 ... x. Row j of vs holds H_j's vector from
// column j on; what lies before that is overwritten. A row's bits do not depend on the other rows.
func applyReflectors(ctx context.Context, vs, y Matrix) {
	const mostUnblocked = 256
	if vs.Rows > mostUnblocked {
		applyReflectorBlocks(ctx, vs, y)
		return
	}
	const batch = 32 // rows that stay in the cache while all the reflectors pass over them
	_ = parallel.Ranges(ctx, y.Rows, batch, func(lo, hi int) error {
		var scratch [batch]float64
		for j := vs.Rows - 1; j >= 0; j-- {
			rows, v := y.Slice(lo, hi, j, y.Cols), vs.Row(j)[j:]
			mulVector(scratch[:], rows, v)
			subOuter(rows, scratch[:], v)
		}
		return nil
	})
}

// applyReflectorBlocks takes a block V of reflectors at a time. Together they subtract V'c from x,
// where L'c = V x, and L is the lower triangle of V V' with ones on its diagonal.
func applyReflectorBlocks(ctx context.Context, vs, y Matrix) {
	const size = 96
	var l, c Matrix
	for hi := vs.Rows; hi > 0 && ctx.Err() == nil; hi -= size {
		lo := max(0, hi-size)
		v, x := vs.Slice(lo, hi, lo, vs.Cols), y.Slice(0, y.Rows, lo, y.Cols)
		l, c = l.Reuse(v.Rows, v.Rows), c.Reuse(y.Rows, v.Rows)
		for i := range v.Rows {
			clear(v.Row(i)[:i])
		}
		MulABt(ctx, l, v, v)
		for i := range l.Rows {
			l.Set(i, i, 1)
		}
		MulABt(ctx, c, x, v)
		SolveLowerT(ctx, l, c)
		Gemm(ctx, NoTrans, NoTrans, -1, c, v, 1, x)
	}
}
