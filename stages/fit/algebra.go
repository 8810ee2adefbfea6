package fit

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/principal"
)

// addDifference adds weight (a - b) to dst.
func addDifference(dst []float64, weight float64, a, b []float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for j := range dst {
		dst[j] += weight * (a[j] - b[j])
	}
}

// meanInto overwrites dst with the mean of the rows.
func meanInto(dst []float64, rows stages.Matrix) {
	clear(dst)
	for i := range rows.Rows {
		linalg.Axpy(1/float64(rows.Rows), rows.Row(i), dst)
	}
}

// contrasts returns Helmert's contrasts of the L rows: row j sets the weighted mean of rows 0 to j against row j+1.
// They have the same scatter as the rows have about their weighted mean, in one row fewer.
func contrasts(rows stages.Matrix, weight func(row int) float64) stages.Matrix {
	out := linalg.New(rows.Rows-1, rows.Cols)
	mean, total := slices.Clone(rows.Row(0)), weight(0)
	for j := range out.Rows {
		next, w := rows.Row(j+1), weight(j+1)
		addDifference(out.Row(j), math.Sqrt(total*w/(total+w)), mean, next)
		total += w
		addDifference(mean, w/total, next, mean)
	}
	return out
}

func centre(v []float64) { floats.AddConst(-floats.Sum(v)/float64(len(v)), v) }

func centreRows(m stages.Matrix) {
	for i := range m.Rows {
		centre(m.Row(i))
	}
}

// factorShifted overwrites l with the Cholesky factor of scale a + shift I, and reports whether there is one.
func factorShifted(ctx context.Context, l stages.Matrix, scale float64, a stages.Matrix, shift float64) bool {
	for i := range a.Rows {
		floats.ScaleTo(l.Row(i), scale, a.Row(i))[i] += shift
	}
	return linalg.Cholesky(ctx, l)
}

// solveFactored replaces each row x of b with (LL')^-1 x, where l holds the Cholesky factor L.
func solveFactored(ctx context.Context, l, b stages.Matrix) {
	linalg.SolveLower(ctx, l, b)
	linalg.SolveLowerT(ctx, l, b)
}

// product returns a b.
func product(ctx context.Context, a, b stages.Matrix) stages.Matrix {
	ab := linalg.New(a.Rows, b.Cols)
	linalg.Mul(ctx, ab, a, b)
	return ab
}

// rotation returns all the eigenvectors of sign a b', which is symmetric but for rounding, as rows, best first.
func rotation(ctx context.Context, sign float64, a, b stages.Matrix) (stages.Matrix, error) {
	square := linalg.New(a.Rows, a.Rows)
	linalg.Gemm(ctx, linalg.NoTrans, linalg.Trans, sign, a, b, 0, square)
	linalg.Axpy(1, square.Transposed().Data, square.Data)
	_, vectors, err := linalg.Eigen(ctx, square, principal.All)
	return vectors, err
}

// scaledAxes returns the eigenvectors of y'y as rows, best first, each as long as the root of its eigenvalue.
// It keeps at most so many, and none whose eigenvalue is zero but for rounding. It decomposes y y' if that is smaller.
func scaledAxes(ctx context.Context, y stages.Matrix, most int) (stages.Matrix, error) {
	side, add := y.Cols, linalg.AddScatter
	if y.Rows < y.Cols {
		side, add = y.Rows, linalg.AddGram
	}
	square := linalg.New(side, side)
	add(ctx, square, y)
	values, vectors, err := linalg.Eigen(ctx, square, func(values []float64) (rank int) {
		for rank < min(len(values), most) && values[rank] > 1e-14*values[0] {
			rank++
		}
		return rank
	})
	switch {
	case err != nil:
		return stages.Matrix{}, err
	case vectors.Rows == 0:
		return stages.Matrix{}, errSameMeans
	case y.Rows < y.Cols:
		return product(ctx, vectors, y), nil
	}
	for i := range vectors.Rows {
		linalg.Divide(vectors.Row(i), 1/math.Sqrt(values[i]))
	}
	return vectors, nil
}
