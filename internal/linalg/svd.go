package linalg

import (
	"context"

	"gonum.org/v1/gonum/floats"
)

// SVD returns a's k largest singular values, or all if it has fewer, with their unit left and right
// vectors as rows. Each pair takes its sign from [Orient] on the left vector. The vectors are
// orthonormal whatever a's rank, and their bits do not depend on k.
func SVD(ctx context.Context, a Matrix, k int) (u Matrix, s []float64, v Matrix, err error) {
	k = min(k, a.Rows, a.Cols)
	if k <= 0 {
		return New(0, a.Rows), nil, New(0, a.Cols), nil
	}
	r, err := bidiagonalize(ctx, a)
	if err != nil {
		return Matrix{}, nil, Matrix{}, err
	}
	defer Release(r.reflectors)
	n := len(r.diagonal)
	s = r.values(min(k+1, n))
	u, v = New(k, r.reflectors.Cols), New(k, n)
	if err = r.vectors(ctx, s, u.Slice(0, k, 0, n), v); err != nil {
		return Matrix{}, nil, Matrix{}, err
	}
	if n > 1 {
		columns := Borrow(n-1, n-1)
		defer Release(columns)
		r.reflectors.Slice(1, n, 0, n-1).TransposeInto(columns)
		applyReflectors(ctx, columns, v.Slice(0, k, 1, n))
	}
	applyReflectors(ctx, r.reflectors, u)
	if a.Rows < a.Cols {
		u, v = v, u
	}
	for i := range k {
		if pointsBackwards(u.Row(i)) {
			floats.Scale(-1, u.Row(i))
			floats.Scale(-1, v.Row(i))
		}
	}
	floats.Scale(r.unit, s)
	return u, s[:k], v, ctx.Err()
}

// SingularValues returns the values that [SVD] does, without the vectors.
func SingularValues(ctx context.Context, a Matrix, k int) ([]float64, error) {
	if k = min(k, a.Rows, a.Cols); k <= 0 {
		return nil, nil
	}
	r, err := bidiagonalize(ctx, a)
	if err != nil {
		return nil, err
	}
	Release(r.reflectors)
	s := r.values(k)
	floats.Scale(r.unit, s)
	return s, nil
}
