package linalg

import (
	"context"

	"example.com/runpipe/internal/parallel"
)

// Transposition says whether a product takes a matrix as it is, or its transpose.
type Transposition bool

// The names are those of BLAS.
const (
	NoTrans Transposition = false
	Trans   Transposition = true
)

// Gemm sets dst to alpha op(a) op(b) + beta dst, where each op is the [Transposition] given for its matrix.
// An element's bits depend only on its row of op(a) and its column of op(b), never on the shapes around it.
// If beta is 0, dst may hold anything. It must not overlap a or b.
func Gemm(ctx context.Context, transA, transB Transposition, alpha float64, a, b Matrix, beta float64, dst Matrix) {
	p := product{a: operandOf(a, transA), b: operandOf(b, transB), alpha: alpha, beta: beta, dst: dst}
	// A product that is a vector can be turned on its side for nothing, and then needs no packing.
	if dst.Rows == 1 && transB == Trans || dst.Cols == 1 && dst.Stride == 1 && transA == Trans {
		p.a, p.b, p.dst = p.b.transposed(), p.a.transposed(), Wrap(dst.Cols, dst.Rows, dst.Data)
	}
	p.run(ctx)
}

// GemmLower is [Gemm] for the elements of dst on and below the diagonal. It leaves the others alone.
func GemmLower(ctx context.Context, transA, transB Transposition, alpha float64, a, b Matrix, beta float64, dst Matrix) {
	p := product{a: operandOf(a, transA), b: operandOf(b, transB), alpha: alpha, beta: beta, dst: dst, part: lowerPart}
	p.run(ctx)
}

// Mul sets dst to a b.
func Mul(ctx context.Context, dst, a, b Matrix) { Gemm(ctx, NoTrans, NoTrans, 1, a, b, 0, dst) }

// MulABt sets dst to a b': the inner products of a's rows with b's.
func MulABt(ctx context.Context, dst, a, b Matrix) { Gemm(ctx, NoTrans, Trans, 1, a, b, 0, dst) }

// MulAtB sets dst to a' b.
func MulAtB(ctx context.Context, dst, a, b Matrix) { Gemm(ctx, Trans, NoTrans, 1, a, b, 0, dst) }

// AddGram adds a a' to the symmetric dst, for half the work of [MulABt]. It fills both triangles.
func AddGram(ctx context.Context, dst, a Matrix) {
	GemmLower(ctx, NoTrans, Trans, 1, a, a, 1, dst)
	MirrorLower(ctx, dst)
}

// AddScatter adds a' a to the symmetric dst, for half the work of [MulAtB]. It fills both triangles.
func AddScatter(ctx context.Context, dst, a Matrix) {
	GemmLower(ctx, Trans, NoTrans, 1, a, a, 1, dst)
	MirrorLower(ctx, dst)
}

// MirrorLower makes the square m symmetric by copying its lower triangle onto the upper.
func MirrorLower(ctx context.Context, m Matrix) { eachBand(ctx, m, mirrorBand) }

func mirrorBand(m Matrix, first, last int) {
	const strip = 8
	for top := first; top < last; top += strip {
		bottom := min(top+strip, last)
		m.Slice(top, bottom, 0, top).TransposeInto(m.Slice(0, top, top, bottom))
		for i := top; i < bottom; i++ {
			for j := top; j < i; j++ {
				m.Set(j, i, m.At(i, j))
			}
		}
	}
}

// eachBand shares a pass over m's rows among the workers, if m is large enough to repay that.
func eachBand(ctx context.Context, m Matrix, do func(m Matrix, top, bottom int)) {
	const bandValues = 1 << 17
	if m.Rows*m.Cols <= bandValues {
		do(m, 0, m.Rows)
		return
	}
	_ = parallel.Ranges(ctx, m.Rows, (bandValues/m.Cols+8)&^7, func(top, bottom int) error { // the only error is ctx's
		do(m, top, bottom)
		return nil
	})
}
