package linalg

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"example.com/runpipe/internal/kernel"
	"example.com/runpipe/internal/parallel"
)

func gaussian(seed uint64, rows, cols int) Matrix {
	m, random := New(rows, cols), rand.New(rand.NewPCG(seed, 7))
	for i := range m.Data {
		m.Data[i] = random.NormFloat64()
	}
	return m
}

func tabulate(rows, cols int, entry func(i, j int) float64) Matrix {
	m := New(rows, cols)
	for i := range rows {
		for j := range cols {
			m.Set(i, j, entry(i, j))
		}
	}
	return m
}

func rowProducts(a, b Matrix) Matrix {
	dst := New(a.Rows, b.Rows)
	MulABt(context.Background(), dst, a, b)
	return dst
}

func identity(n int) Matrix { return tabulate(n, n, banded(always(1), always(0))) }

// randomRotation orthonormalises random rows. The second round removes what rounding left of the first.
func randomRotation(seed uint64, n int) Matrix {
	m := gaussian(seed, n, n)
	for i := range n {
		row := m.Row(i)
		for j := range 2 * i {
			Axpy(-Dot(row, m.Row(j%i)), m.Row(j%i), row)
		}
		Divide(row, math.Sqrt(Dot(row, row)))
	}
	return m
}

// withSpectrum returns the rows x cols matrix L' diag(value) R for two random rotations, which the seeds choose.
func withSpectrum(leftSeed, rightSeed uint64, rows, cols int, value func(i int) float64) Matrix {
	n := min(rows, cols)
	left, right := randomRotation(leftSeed, rows), randomRotation(rightSeed, cols)
	return rowProducts(
		tabulate(rows, n, func(i, j int) float64 { return left.At(j, i) * value(j) }),
		right.RowRange(0, n).Transposed())
}

func symmetrized(a Matrix) Matrix {
	return tabulate(a.Rows, a.Rows, func(i, j int) float64 { return a.At(min(i, j), max(i, j)) })
}

// largestGap is NaN if either matrix holds one.
func largestGap(a, b Matrix) (gap float64) {
	for i := range a.Rows {
		for j, v := range a.Row(i) {
			gap = max(gap, math.Abs(v-b.At(i, j)))
		}
	}
	return gap
}

func wantClose(t rapid.TB, what string, got, want Matrix, tolerance float64) {
	t.Helper()
	if gap := largestGap(got, want); !(gap <= tolerance) {
		t.Errorf("%s: off by %g, want at most %g", what, gap, tolerance)
	}
}

// wantPairs checks that the rows of u and v are orthonormal, and that a v_i = values[i] u_i.
func wantPairs(t rapid.TB, a, u Matrix, values []float64, v Matrix) {
	t.Helper()
	const tolerance = 5e-14
	wantClose(t, "U U'", rowProducts(u, u), identity(u.Rows), tolerance)
	wantClose(t, "V V'", rowProducts(v, v), identity(v.Rows), tolerance)
	scaled := tabulate(u.Rows, u.Cols, func(i, j int) float64 { return values[i] * u.At(i, j) })
	wantClose(t, "residual", rowProducts(v, a), scaled, tolerance*floats.Norm(values, math.Inf(1)))
	if !slices.IsSortedFunc(values, func(a, b float64) int { return int(math.Copysign(1, b-a)) }) {
		t.Errorf("the values do not fall: %v", values)
	}
	for i := range u.Rows {
		if pointsBackwards(u.Row(i)) {
			t.Errorf("vector %d is not oriented", i)
		}
	}
}

func allVectors(values []float64) int { return len(values) }

func checkEigen(t rapid.TB, a Matrix) {
	t.Helper()
	values, vectors, err := Eigen(parallel.WithWorkers(context.Background(), 1), a.Clone(), allVectors)
	if err != nil {
		t.Fatal(err)
	}
	wantPairs(t, a, vectors, values, vectors)
	k := (a.Rows + 2) / 3
	again, top, err := Eigen(parallel.WithWorkers(context.Background(), 8), a.Clone(), func([]float64) int { return k })
	if err != nil || !slices.Equal(again, values) || !slices.Equal(top.Data, vectors.RowRange(0, k).Data) {
		t.Errorf("the top %d on 8 workers differ from all on 1 (error %v)", k, err)
	}
}

func checkSVD(t rapid.TB, a Matrix) {
	t.Helper()
	n := min(a.Rows, a.Cols)
	u, values, v, err := SVD(parallel.WithWorkers(context.Background(), 8), a, n+1)
	if err != nil || len(values) != n {
		t.Fatalf("got %d values of %d, and error %v", len(values), n, err)
	}
	wantPairs(t, a, u, values, v)
	scaled := tabulate(n, a.Cols, func(i, j int) float64 { return values[i] * v.At(i, j) })
	wantClose(t, "U S V'", rowProducts(u.Transposed(), scaled.Transposed()), a, 5e-14*values[0])
	k := (n + 2) / 3
	topU, top, topV, err := SVD(context.Background(), a, k)
	if err != nil || !slices.Equal(top, values[:k]) ||
		!slices.Equal(topU.Data, u.RowRange(0, k).Data) || !slices.Equal(topV.Data, v.RowRange(0, k).Data) {
		t.Errorf("the top %d differ from the first of all (error %v)", k, err)
	}
	alone, err := SingularValues(context.Background(), a, n+1)
	if err != nil || values[n-1] < 0 {
		t.Fatalf("got the values %v, and error %v", values, err)
	}
	wantClose(t, "the values alone", Vector(alone...), Vector(values...), 5e-14*values[0])
}

var spectra = map[string]func(i int) float64{
	"spread":      func(i int) float64 { return math.Sin(float64(i + 1)) },
	"equal":       func(int) float64 { return 3 },
	"repeated":    func(i int) float64 { return float64(i % 3) },
	"clustered":   func(i int) float64 { return float64(i%2) + 1e-13*float64(i) },
	"barely made": func(i int) float64 { return 1 - 1.1e-9*float64(i) },
	"graded":      func(i int) float64 { return math.Pow(0.4, float64(i)) },
	"low rank":    func(i int) float64 { return max(0, float64(4-i)) },
	"huge":        func(i int) float64 { return 1e300 / float64(i+1) },
	"tiny":        func(i int) float64 { return 1e-290 / float64(i+1) },
}

func banded(diagonal, beside func(i int) float64) func(i, j int) float64 {
	return func(i, j int) float64 {
		switch j - i {
		case 0:
			return diagonal(i)
		case 1:
			return beside(i)
		}
		return 0
	}
}

func always(v float64) func(int) float64 { return func(int) float64 { return v } }

var patterns = map[string]func(i, j int) float64{
	"zero":      func(_, _ int) float64 { return 0 },
	"constant":  func(_, _ int) float64 { return 0.5 },
	"checkered": func(i, j int) float64 { return float64((i + j) % 2) },
	"Hilbert":   func(i, j int) float64 { return 1 / float64(i+j+1) },
	"fading":    func(i, j int) float64 { return math.Pow(0.01, float64(i+j)) * math.Cos(float64(i*j)) },
	"diagonal":  banded(func(i int) float64 { return float64(i*7%11 - 3) }, always(0)),
	"Laplacian": banded(always(2), always(-1)),
	"glued Wilkinson": banded(
		func(i int) float64 { return math.Abs(float64(i%21 - 10)) },
		func(i int) float64 { return math.Pow(1e-9, float64(i%21/20)) }),
}

func TestEigenOnHardMatrices(t *testing.T) {
	for _, n := range []int{1, 2, 3, 10, 11, 39, 130} {
		for name, value := range spectra {
			t.Run(fmt.Sprint(name, n), func(t *testing.T) { checkEigen(t, symmetrized(withSpectrum(1, 1, n, n, value))) })
		}
		for name, entry := range patterns {
			t.Run(fmt.Sprint(name, n), func(t *testing.T) { checkEigen(t, symmetrized(tabulate(n, n, entry))) })
		}
	}
}

func TestEigenLargeEnoughToShareEveryStep(t *testing.T) {
	checkEigen(t, symmetrized(gaussian(1, 803, 803)))
	checkEigen(t, symmetrized(tabulate(261, 261, patterns["glued Wilkinson"])))
	checkEigen(t, symmetrized(tabulate(261, 261, patterns["constant"])))
}

func TestSVDOnHardMatrices(t *testing.T) {
	for _, shape := range [][2]int{{1, 1}, {1, 6}, {6, 1}, {2, 2}, {7, 6}, {23, 50}, {60, 44}} {
		for name, value := range spectra {
			t.Run(fmt.Sprint(name, shape), func(t *testing.T) { checkSVD(t, withSpectrum(1, 2, shape[0], shape[1], value)) })
		}
		for name, entry := range patterns {
			t.Run(fmt.Sprint(name, shape), func(t *testing.T) { checkSVD(t, tabulate(shape[0], shape[1], entry)) })
		}
	}
}

// Small whole numbers, many of them zero, give exact ties, exact zeros and exactly singular shifts.
func TestEigenOnSparseWholeNumbers(t *testing.T) {
	check := rapid.MakeCheck(func(t *rapid.T) {
		n, density := rapid.IntRange(1, 45).Draw(t, "order"), rapid.Float64Range(0.01, 1).Draw(t, "density")
		noise := rapid.SampledFrom([]float64{0, 0, 1e-8, 1e-15, 1e-100}).Draw(t, "noise")
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		entry := func(_, _ int) float64 {
			if random.Float64() > density {
				return noise * random.NormFloat64()
			}
			return float64(random.IntN(4) - 1)
		}
		checkEigen(t, symmetrized(tabulate(n, n, entry)))
	})
	kernel.Each(t, check)
}

// Entries of wildly different sizes split a banded matrix into blocks, some of them minute.
func TestEigenOnBandsAtEveryScale(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for _, decades := range []float64{20, 300} {
		entry := func(int) float64 { return math.Pow(10, -decades*random.Float64()) }
		for n := 2; n < 90; n += 2 {
			a := tabulate(n, n, banded(entry, entry))
			checkEigen(t, symmetrized(a))
		}
	}
}

func TestValuesAgreeWithGonum(t *testing.T) {
	a := symmetrized(gaussian(3, 70, 70))
	var eigen mat.EigenSym
	eigen.Factorize(mat.NewSymDense(70, a.Clone().Data), false)
	want := eigen.Values(nil)
	slices.Reverse(want)
	got, none, err := Eigen(t.Context(), a, func([]float64) int { return 0 })
	if err != nil || none.Rows != 0 || !floats.EqualApprox(got, want, 1e-13) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestDecompositionsRefuseNaNAndInf(t *testing.T) {
	for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		a := identity(5)
		a.Set(3, 3, bad)
		_, _, _, svdErr := SVD(t.Context(), a, 2)
		_, valuesErr := SingularValues(t.Context(), a, 2)
		_, _, eigenErr := Eigen(t.Context(), a.Clone(), allVectors)
		if !errors.Is(svdErr, errNotFinite) || !errors.Is(valuesErr, errNotFinite) || !errors.Is(eigenErr, errNotFinite) ||
			Cholesky(t.Context(), a) {
			t.Errorf("%v was not refused by all: %v, %v, %v", bad, svdErr, valuesErr, eigenErr)
		}
	}
}

func TestDecompositionsStopWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	a := symmetrized(gaussian(1, 200, 200))
	_, _, _, svdErr := SVD(ctx, a, 2)
	_, _, eigenErr := Eigen(ctx, a, allVectors)
	if !errors.Is(svdErr, context.Canceled) || !errors.Is(eigenErr, context.Canceled) {
		t.Errorf("got %v and %v", svdErr, eigenErr)
	}
}

func TestOrientIgnoresRoundingInATie(t *testing.T) {
	for _, last := range []float64{1 - 1e-15, 1 + 1e-15} {
		v := []float64{0.5, -1, last}
		Orient(v)
		if v[1] != 1 {
			t.Errorf("got %v", v)
		}
	}
}

func TestCholeskyAndSolves(t *testing.T) {
	for _, n := range []int{1, 5, solveLeaf + 1, choleskyLeaf + 1, 301} {
		x := gaussian(1, n, 2*n+3)
		a := rowProducts(x, x)
		l := a.Clone()
		for i := range n {
			Fill(l.Row(i)[i+1:], math.NaN()) // never to be read
		}
		if !Cholesky(t.Context(), l) {
			t.Fatalf("order %d was refused", n)
		}
		wantClose(t, "L L'", rowProducts(l, l), a, 1e-14*float64(n+10))
		b := gaussian(2, solveBatch+5, n)
		for _, c := range []struct {
			solve  func(ctx context.Context, l, b Matrix)
			matrix Matrix
		}{{SolveLower, l}, {SolveLowerT, l.Transposed()}} {
			all, one := b.Clone(), b.RowRange(7, 8).Clone()
			c.solve(t.Context(), l, all)
			c.solve(t.Context(), l, one)
			wantClose(t, "solution", rowProducts(all, c.matrix), b, 1e-13)
			wantClose(t, "one row against the batch", one, all.RowRange(7, 8), 0)
		}
		a.Set(n-1, n-1, 0)
		if Cholesky(t.Context(), a) {
			t.Errorf("an indefinite matrix of order %d was accepted", n)
		}
	}
}

func TestSmallCholeskyDoesNotAllocate(t *testing.T) {
	ctx, a, b := t.Context(), identity(49), gaussian(1, 16, 49)
	if n := testing.AllocsPerRun(20, func() { Cholesky(ctx, a); SolveLower(ctx, a, b); SolveLowerT(ctx, a, b) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkEigen(b *testing.B) {
	for _, c := range [][2]int{{39, 39}, {144, 39}, {320, 320}, {1931, 500}, {2000, 2000}} {
		b.Run(fmt.Sprintf("%d of %d", c[1], c[0]), func(b *testing.B) {
			a, work := symmetrized(gaussian(1, c[0], c[0])), New(c[0], c[0])
			for b.Loop() {
				work.CopyFrom(a)
				if _, _, err := Eigen(b.Context(), work, func([]float64) int { return c[1] }); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkCholesky(b *testing.B) {
	for _, n := range []int{16, 49, 144, 576, 2000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			x, work := gaussian(1, n, n+9), New(n, n)
			a := rowProducts(x, x)
			for b.Loop() {
				work.CopyFrom(a)
				Cholesky(b.Context(), work)
			}
		})
	}
}
