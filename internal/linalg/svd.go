package linalg

import (
	"context"
	"math"
	"sort"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/runpipe/internal/slice"
)

// SVD returns a's k largest singular values, or all if it has fewer, with their unit left and right
// vectors as rows. Each pair takes its sign from [Orient] on the left vector. The vectors are
// orthonormal whatever a's rank, and their bits do not depend on k.
//
// gonum computes every pair of the matrix that it is given, so it is given all of a only if a narrow one yields too few.
func SVD(ctx context.Context, a Matrix, k int) (u Matrix, s []float64, v Matrix, err error) {
	k = min(k, a.Rows, a.Cols)
	if k <= 0 {
		return New(0, a.Rows), nil, New(0, a.Cols), nil
	}
	found := leadingTriplets(ctx, a)
	if len(found.s) < k {
		if found, err = found.completed(ctx, a); err != nil {
			return Matrix{}, nil, Matrix{}, err
		}
	}
	u, v = found.u.RowRange(0, k).Clone(), found.v.RowRange(0, k).Clone()
	for i := range k {
		if pointsBackwards(u.Row(i)) {
			Scale(u.Row(i), -1)
			Scale(v.Row(i), -1)
		}
	}
	return u, found.s[:k], v, ctx.Err()
}

// triplets are falling singular values s, each with a row of u and of v such that a v = s u and a'u = s v.
type triplets struct {
	u, v Matrix
	s    []float64
}

// leadingTriplets returns those of a's first triplets, perhaps none, that a narrow matrix gives to full precision.
//
// The leading eigenvectors E of a'a span the leading right vectors. So if a E = U S W', then U, S and V = E W are a's own.
// Forming a'a loses digits. One step of the power method, E = a'(a E), wins them back, and each triplet then has to pass a test.
func leadingTriplets(ctx context.Context, a Matrix) triplets {
	if a.Rows < a.Cols {
		t := leadingTriplets(ctx, a.Transposed())
		return triplets{u: t.v, v: t.u, s: t.s}
	}
	const mostColumns, leastSquare = 64, 1e-8 // below that share of the largest, rounding could put squares out of order
	scatter := New(a.Cols, a.Cols)
	AddScatter(ctx, scatter, a)
	_, e, err := Eigen(ctx, scatter, func(squares []float64) int {
		return min(a.Cols/4, mostColumns, sort.Search(len(squares), func(i int) bool { return squares[i] <= leastSquare*squares[0] }))
	})
	if err != nil || e.Rows == 0 {
		return triplets{}
	}
	narrow := New(a.Rows, e.Rows)
	MulABt(ctx, narrow, a, e)
	MulAtB(ctx, e, narrow, a)
	orthonormalize(e)
	MulABt(ctx, narrow, a, e)
	t, err := allTriplets(ctx, narrow)
	if err != nil {
		return triplets{}
	}
	v, back := New(e.Rows, a.Cols), New(e.Rows, a.Cols)
	Mul(ctx, v, t.v, e)
	Mul(ctx, back, t.u, a)

	// a v = s u holds already. If a'u = s v holds to the rounding that any SVD is allowed, the triplet is as good as gonum's own.
	allowed := float64(a.Rows+a.Cols) * epsilon * t.s[0]
	sound := 0
	for ; sound < e.Rows; sound++ {
		Axpy(-t.s[sound], v.Row(sound), back.Row(sound))
		if floats.Norm(back.Row(sound), 2) > allowed {
			break
		}
	}
	return triplets{u: t.u.RowRange(0, sound), v: v.RowRange(0, sound), s: t.s[:sound]}
}

// orthonormalize applies Gram-Schmidt to rows that are nearly orthogonal already.
func orthonormalize(m Matrix) {
	for i := range m.Rows {
		row := m.Row(i)
		Divide(row, floats.Norm(row, 2))
		for j := i + 1; j < m.Rows; j++ {
			Axpy(-Dot(row, m.Row(j)), row, m.Row(j))
		}
	}
}

// completed returns all of a's triplets, of which t are the first. It raises their values well clear of the
// others, whose vectors then come out orthogonal to t's even where values are equal.
func (t triplets) completed(ctx context.Context, a Matrix) (triplets, error) {
	if len(t.s) == 0 {
		return allTriplets(ctx, a)
	}
	raised := a.Clone()
	Gemm(ctx, Trans, NoTrans, t.s[0], t.u, t.v, 1, raised)
	all, err := allTriplets(ctx, raised)
	if err != nil {
		return triplets{}, err
	}
	all.u.RowRange(0, len(t.s)).CopyFrom(t.u)
	all.v.RowRange(0, len(t.s)).CopyFrom(t.v)
	copy(all.s, t.s)
	for i := len(t.s); i < len(all.s); i++ {
		all.s[i] = min(all.s[i], all.s[i-1]) // equal values may differ by rounding
	}
	return all, nil
}

// allTriplets is gonum's thin SVD.
func allTriplets(ctx context.Context, a Matrix) (triplets, error) {
	svd, err := factorize(ctx, a, mat.SVDThin)
	if err != nil {
		return triplets{}, err
	}
	var left, right mat.Dense
	svd.UTo(&left)
	svd.VTo(&right)
	return triplets{u: Matrix(left.RawMatrix()).Transposed(), v: Matrix(right.RawMatrix()).Transposed(), s: valuesOf(svd)}, nil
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
	return valuesOf(svd)[:k], nil
}

func valuesOf(svd *mat.SVD) []float64 {
	return slice.Map(svd.Values(nil), math.Abs) // gonum may give -0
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
