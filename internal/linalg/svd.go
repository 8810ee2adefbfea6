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
	n := len(r.diagonal)
	s = r.values(min(k+1, n))
	u, v = New(k, r.reflectors.Cols), New(k, n)
	if err = r.vectors(ctx, s, u.Slice(0, k, 0, n), v); err != nil {
		return Matrix{}, nil, Matrix{}, err
	}
	if n > 1 {
		applyReflectors(ctx, r.reflectors.Slice(1, n, 0, n-1).Transposed(), v.Slice(0, k, 1, n))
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

// SingularValues returns all of a's singular values, falling, as [SVD] gives them.
func SingularValues(a Matrix) ([]float64, error) {
	if a.Rows == 0 || a.Cols == 0 {
		return nil, nil
	}
	r, err := bidiagonalize(context.Background(), a)
	if err != nil {
		return nil, err
	}
	s := r.values(len(r.diagonal))
	floats.Scale(r.unit, s)
	return s, nil
}

// reduced is a tall matrix as unit Q B P', where B is bidiagonal and Q and P are products of reflectors.
type reduced struct {
	bidiagonal
	unit float64
	// reflectors holds Q's j'th in row j from the diagonal on, and P's in column j below the diagonal.
	reflectors Matrix
}

// bidiagonalize reduces a, or its transpose if a is wide (Golub and Kahan, 1965).
func bidiagonalize(ctx context.Context, a Matrix) (reduced, error) {
	unit, err := unitOf(a)
	if err != nil {
		return reduced{}, err
	}
	n, m := min(a.Rows, a.Cols), max(a.Rows, a.Cols)
	w := New(n, m) // the tall matrix's columns, as rows
	if a.Rows < a.Cols {
		w.CopyFrom(a)
	} else {
		a.TransposeInto(w)
	}
	floats.Scale(1/unit, w.Data)
	b := bidiagonal{make([]float64, n), make([]float64, n-1)}
	column, scratch := make([]float64, n), make([]float64, m)
	for j := 0; j < n && ctx.Err() == nil; j++ {
		b.diagonal[j] = makeReflector(w.Row(j)[j:])
		if j == n-1 {
			break
		}
		reflectRows(w.Slice(j+1, n, j, m), w.Row(j)[j:], scratch)
		v := column[j+1:]
		for i := range v {
			v[i] = w.At(j+1+i, j)
		}
		b.above[j] = makeReflector(v)
		for i, x := range v {
			w.Set(j+1+i, j, x)
		}
		reflectColumns(w.Slice(j+1, n, j+1, m), v, scratch)
	}
	return reduced{b, unit, w}, ctx.Err()
}
