package linalg

import (
	"context"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
)

// Gemm sets dst to alpha op(a) op(b) + beta dst, where op transposes its matrix if the flag is set.
// An element's bits depend only on its row of op(a) and its column of op(b), never on the shapes around it.
func Gemm(_ context.Context, transA, transB bool, alpha float64, a, b Matrix, beta float64, dst Matrix) {
	if dst.Rows == 0 || dst.Cols == 0 {
		return
	}
	op := map[bool]blas.Transpose{false: blas.NoTrans, true: blas.Trans}
	blas64.Gemm(op[transA], op[transB], alpha, blas64.General(a), blas64.General(b), beta, blas64.General(dst))
}

// Mul sets dst to a b.
func Mul(ctx context.Context, dst, a, b Matrix) { Gemm(ctx, false, false, 1, a, b, 0, dst) }

// MulABt sets dst to a b': the inner products of a's rows with b's.
func MulABt(ctx context.Context, dst, a, b Matrix) { Gemm(ctx, false, true, 1, a, b, 0, dst) }

// MulAtB sets dst to a' b.
func MulAtB(ctx context.Context, dst, a, b Matrix) { Gemm(ctx, true, false, 1, a, b, 0, dst) }

// AddGram adds a a' to the symmetric dst, for half the work of [MulABt]. It fills both triangles.
func AddGram(ctx context.Context, dst, a Matrix) { Gemm(ctx, false, true, 1, a, a, 1, dst) }

// AddScatter adds a' a to the symmetric dst, for half the work of [MulAtB]. It fills both triangles.
func AddScatter(ctx context.Context, dst, a Matrix) { Gemm(ctx, true, false, 1, a, a, 1, dst) }
