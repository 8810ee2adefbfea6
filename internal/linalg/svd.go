package linalg

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"example.com/runpipe/internal/slice"
)

// SVD returns a's k largest singular values, or all if it has fewer, with their unit left and right
// vectors as rows. Each pair takes its sign from [Orient] on the left vector. The vectors are
// orthonormal whatever a's rank, and their bits do not depend on k.
func SVD(ctx context.Context, a Matrix, k int) (u Matrix, s []float64, v Matrix, err error) {
	k = min(k, a.Rows, a.Cols)
	if k <= 0 {
		return New(0, a.Rows), nil, New(0, a.Cols), nil
	}
	svd, err := factorize(ctx, a, mat.SVDThin)
	if err != nil {
		return Matrix{}, nil, Matrix{}, err
	}
	var left, right mat.Dense
	svd.UTo(&left)
	svd.VTo(&right)
	u = Matrix(left.RawMatrix()).Slice(0, a.Rows, 0, k).Transposed()
	v = Matrix(right.RawMatrix()).Slice(0, a.Cols, 0, k).Transposed()
	for i := range k {
		if pointsBackwards(u.Row(i)) {
			Scale(u.Row(i), -1)
			Scale(v.Row(i), -1)
		}
	}
	return u, leadingValues(svd, k), v, nil
}

// SingularValues returns a's k largest singular values, or all if it has fewer.
func SingularValues(ctx context.Context, a Matrix, k int) ([]float64, error) {
	k = min(k, a.Rows, a.Cols)
	if k <= 0 {
		return nil, nil
	}
	svd, err := factorize(ctx, a, mat.SVDNone)
	if err != nil {
		return nil, err
	}
	return leadingValues(svd, k), nil
}

func leadingValues(svd *mat.SVD, k int) []float64 {
	return slice.Map(svd.Values(nil)[:k], math.Abs) // gonum may give -0
}

// factorize runs gonum's SVD. That cannot be interrupted, so once ctx is done it is left to finish alone, on its copy of a.
func factorize(ctx context.Context, a Matrix, kind mat.SVDKind) (*mat.SVD, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if !a.Finite() { // gonum would never return
		return nil, errNotFinite
	}
	var dense mat.Dense
	dense.SetRawMatrix(blas64.General(a.Clone()))
	svd, converged := new(mat.SVD), make(chan bool, 1)
	go func() { converged <- svd.Factorize(&dense, kind) }()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case ok := <-converged:
		if !ok {
			return nil, errNoConvergence
		}
		return svd, nil
	}
}
