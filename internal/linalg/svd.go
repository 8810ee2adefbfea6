package linalg

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// SVD returns the k largest singular values of a, and their left and right vectors as rows.
func SVD(ctx context.Context, a Matrix, k int) (u Matrix, s []float64, v Matrix, err error) {
	if !a.Finite() {
		return u, nil, v, ErrNotFinite
	}
	var f mat.SVD
	if !f.Factorize(mat.NewDense(a.Rows, a.Cols, a.Clone().Data), mat.SVDThin) {
		return u, nil, v, errNoConvergence
	}
	var left, right mat.Dense
	f.UTo(&left)
	f.VTo(&right)
	k = min(k, a.Rows, a.Cols)
	u, v = New(k, a.Rows), New(k, a.Cols)
	for i := range k {
		Orient(mat.Col(u.Row(i), i, &left))
		if floats.Dot(u.Row(i), mat.Col(nil, i, &left)) < 0 {
			floats.Scale(-1, mat.Col(v.Row(i), i, &right))
		} else {
			mat.Col(v.Row(i), i, &right)
		}
	}
	return u, f.Values(nil)[:k], v, ctx.Err()
}

// SingularValues returns all of a's singular values, falling.
func SingularValues(a Matrix) ([]float64, error) {
	_, s, _, err := SVD(context.Background(), a, min(a.Rows, a.Cols))
	return s, err
}
