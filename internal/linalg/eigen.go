package linalg

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
)

// errNotFinite refuses to decompose a matrix that holds NaN or Inf.
var errNotFinite = errors.New("the features hold NaN or Inf, or are too large to multiply; check the input's values and scale")

var errNoConvergence = errors.New("a matrix decomposition did not converge")

// epsilon is the gap between 1 and the next float64.
const epsilon = 0x1p-52

// Eigen returns all the eigenvalues of the symmetric a, falling, and the top want(values) unit eigenvectors
// as rows, signed by [Orient]. A vector's bits do not depend on how many are wanted. It overwrites a.
func Eigen(ctx context.Context, a Matrix, want func(values []float64) int) (values []float64, vectors Matrix, err error) {
	n := a.Rows
	if n == 0 {
		return nil, Matrix{}, nil
	}
	unit, err := unitOf(a)
	if err != nil {
		return nil, Matrix{}, err
	}
	eachBand(ctx, a, func(a Matrix, top, bottom int) {
		for i := top; i < bottom; i++ {
			floats.Scale(-1/unit, a.Row(i)[i:]) // the solver's rising order is then a's falling order
		}
	})
	values, offDiagonal := tridiagonalize(ctx, a)
	solution, err := solveTridiagonal(ctx, values, offDiagonal)
	if err != nil {
		return nil, Matrix{}, err
	}
	for i, v := range values {
		values[i] = 0 - unit*v // never -0
	}
	vectors = New(max(0, min(want(values), n)), n)
	solution(vectors)
	if n > 1 && vectors.Rows > 0 {
		applyReflectors(ctx, a.Slice(0, n-1, 1, n), vectors.Slice(0, vectors.Rows, 1, n))
	}
	for i := range vectors.Rows {
		Orient(vectors.Row(i))
	}
	return values, vectors, ctx.Err()
}

// unitOf returns a power of two near a's largest magnitude. Dividing by it rounds nothing,
// and keeps squares from overflowing or vanishing.
func unitOf(a Matrix) (float64, error) {
	var largest uint64 // magnitudes order as their bits do, with Inf and NaN last
	for i := range a.Rows {
		for _, v := range a.Row(i) {
			largest = max(largest, math.Float64bits(v)<<1)
		}
	}
	const notFinite = 0x7ff
	exponent := largest >> 53
	if exponent == notFinite {
		return 0, errNotFinite
	}
	return math.Float64frombits(max(exponent, 1) << 52), nil
}

// Orient negates v if its largest entry is negative. A decomposition fixes each vector only up to
// sign; without a rule, two correct solvers would write different tables.
func Orient(v []float64) {
	if pointsBackwards(v) {
		floats.Scale(-1, v)
	}
}

// pointsBackwards reports whether v's largest entry is negative. Of entries that are equal but for
// rounding, as in a symmetric picture, the first decides.
func pointsBackwards(v []float64) bool {
	largest := 0.0
	for _, x := range v {
		if math.Abs(x) > largest {
			largest = math.Abs(x)
		}
	}
	for _, x := range v {
		if math.Abs(x) >= largest*(1-1e-8) {
			return x < 0
		}
	}
	return false
}
