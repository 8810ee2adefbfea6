package linalg

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// ErrNotFinite refuses to decompose a matrix that holds NaN or Inf.
var ErrNotFinite = errors.New("the matrix holds NaN or Inf")

var errNoConvergence = errors.New("the decomposition did not converge")

// Eigen returns the eigenvalues of the symmetric a, falling, and the top want(values) eigenvectors as rows.
func Eigen(ctx context.Context, a Matrix, want func(values []float64) int) (values []float64, vectors Matrix, err error) {
	n := a.Rows
	if !a.Finite() {
		return nil, Matrix{}, ErrNotFinite
	}
	if n == 0 {
		return nil, Matrix{}, nil
	}
	var e mat.EigenSym
	if !e.Factorize(mat.NewSymDense(n, a.Clone().Data), true) {
		return nil, Matrix{}, errNoConvergence
	}
	values = e.Values(nil)
	slices.Reverse(values)
	var q mat.Dense
	e.VectorsTo(&q)
	vectors = New(min(want(values), n), n)
	for i := range vectors.Rows {
		Orient(mat.Col(vectors.Row(i), n-1-i, &q))
	}
	return values, vectors, ctx.Err()
}

// Orient negates v if its largest entry is negative.
func Orient(v []float64) {
	largest := 0.0
	for _, x := range v {
		if math.Abs(x) > math.Abs(largest) {
			largest = x
		}
	}
	if largest < 0 {
		floats.Scale(-1, v)
	}
}
