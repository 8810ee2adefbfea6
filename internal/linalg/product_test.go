package linalg

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"example.com/runpipe/internal/kernel"
	"example.com/runpipe/internal/parallel"
)

func withEachKernelSet(t *testing.T, test func(t *testing.T, rng *rand.Rand)) {
	kernel.Each(t, func(t *testing.T) { test(t, rand.New(rand.NewPCG(1, 2))) })
}

// gapped returns a random matrix with a gap after each row.
func gapped(rng *rand.Rand, rows, cols int) Matrix {
	m := New(rows, cols+3)
	for i := range m.Data {
		m.Data[i] = 2*rng.Float64() - 1
	}
	m.Cols = cols
	return m
}

func gappedOperand(rng *rand.Rand, rows, cols int, transposed bool) Matrix {
	if transposed {
		rows, cols = cols, rows
	}
	return gapped(rng, rows, cols)
}

func withGaps(m Matrix) Matrix {
	m.Data = slices.Clone(m.Data)
	return m
}

func requireWithin(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	for i := range want {
		if got[i] != want[i] && !(math.Abs(got[i]-want[i]) <= tolerance) {
			t.Fatalf("%s: value %d is %v, want %v", what, i, got[i], want[i])
		}
	}
}

var blasTranspose = map[bool]blas.Transpose{false: blas.NoTrans, true: blas.Trans}

// productShapes are rows, columns and depths that between them cross every edge of the blocking.
var productShapes = [][3]int{
	{0, 3, 2}, {3, 0, 2}, {3, 2, 0}, {1, 1, 1}, {1, 39, 600}, {39, 1, 600}, {7, 9, 5}, {9, 25, blockDepth}, {17, 241, blockDepth + 1},
	{73, 81, 40}, {210, 26, 2*blockDepth + 1}, {blockRows + 2, 130, 23}, {3, 1500, 930},
}

func TestGemmAgreesWithGonum(t *testing.T) {
	withEachKernelSet(t, func(t *testing.T, rng *rand.Rand) {
		for _, shape := range productShapes {
			for form := range 4 {
				m, n, k, tA, tB := shape[0], shape[1], shape[2], form&1 != 0, form&2 != 0
				a, b, start := gappedOperand(rng, m, k, tA), gappedOperand(rng, k, n, tB), gapped(rng, m, n)
				alpha, beta := -1.5, []float64{0, 1, 0.25}[rng.IntN(3)]
				got, want := withGaps(start), withGaps(start)
				Gemm(t.Context(), Transposition(tA), Transposition(tB), alpha, a, b, beta, got)
				gonum.Implementation{}.Dgemm(blasTranspose[tA], blasTranspose[tB], m, n, k, alpha, a.Data, a.Stride, b.Data, b.Stride,
					beta, want.Data, want.Stride)
				requireWithin(t, fmt.Sprint(shape, tA, tB), got.Data, want.Data, 1e-12)
			}
		}
	})
}

func TestGemmBitsDependOnRowAndColumnAlone(t *testing.T) {
	withEachKernelSet(t, func(t *testing.T, rng *rand.Rand) {
		a, b, whole := gapped(rng, 130, blockDepth+9), gapped(rng, blockDepth+9, 250), New(130, 250)
		Mul(parallel.WithWorkers(t.Context(), 1), whole, a, b)
		cuts := [][4]int{{0, 130, 0, 250}, {5, 6, 0, 250}, {0, 130, 7, 8}, {129, 130, 249, 250}, {3, 10, 11, 40}}
		for _, cut := range cuts {
			for form := range 4 {
				tA, tB := form&1 != 0, form&2 != 0
				rows, cols := a.RowRange(cut[0], cut[1]), b.Slice(0, b.Rows, cut[2], cut[3])
				got := New(rows.Rows, cols.Cols)
				Fill(got.Data, math.NaN()) // which a beta of 0 must ignore
				if tA {
					rows = rows.Transposed()
				}
				if tB {
					cols = cols.Transposed()
				}
				Gemm(parallel.WithWorkers(t.Context(), 8), Transposition(tA), Transposition(tB), 1, rows, cols, 0, got)
				requireWithin(t, fmt.Sprint(cut, tA, tB), got.Data, whole.Slice(cut[0], cut[1], cut[2], cut[3]).Clone().Data, 0)
			}
		}
	})
}

func TestSymmetricProducts(t *testing.T) {
	withEachKernelSet(t, func(t *testing.T, rng *rand.Rand) {
		ctx := parallel.WithWorkers(t.Context(), 3)
		for _, shape := range [][2]int{{1, 4}, {5, 0}, {9, 3}, {25, blockDepth + 1}, {83, 20}, {261, 70}, {403, 5}} {
			n, k := shape[0], shape[1]
			a, start := gapped(rng, n, k), gapped(rng, n, n)
			MirrorLower(t.Context(), start)
			gram, scatter, want := withGaps(start), withGaps(start), withGaps(start)
			AddGram(ctx, gram, a)
			AddScatter(ctx, scatter, a.Transposed())
			Gemm(ctx, NoTrans, Trans, 1, a, a, 1, want)
			requireWithin(t, fmt.Sprint("AddGram ", shape), gram.Data, want.Data, 0)
			requireWithin(t, fmt.Sprint("AddScatter ", shape), scatter.Data, want.Data, 0)

			for part, triangle := range map[part]blas.Uplo{lowerPart: blas.Lower, upperPart: blas.Upper} {
				for _, transposed := range []bool{false, true} {
					a, got, want := gappedOperand(rng, n, k, transposed), withGaps(start), withGaps(start)
					op := operandOf(a, Transposition(transposed))
					(&product{a: op, b: op.transposed(), alpha: -1, beta: 0.5, dst: got, part: part}).run(ctx)
					gonum.Implementation{}.Dsyrk(triangle, blasTranspose[transposed], n, k, -1, a.Data, a.Stride, 0.5, want.Data,
						want.Stride)
					requireWithin(t, fmt.Sprintf("Dsyrk %v %c %v", shape, triangle, transposed), got.Data, want.Data, 1e-12)
				}
			}
		}
	})
}

func TestGemmStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	a, dst := gapped(rand.New(rand.NewPCG(1, 2)), 200, 200), New(200, 200)
	Mul(ctx, dst, a, a)
	requireWithin(t, "a cancelled product", dst.Data, New(200, 200).Data, 0)
}

func TestSmallProductsDoNotAllocate(t *testing.T) {
	ctx, a, dst, pix := t.Context(), New(30, 30), New(30, 30), make([]byte, 900)
	if n := testing.AllocsPerRun(10, func() {
		Mul(ctx, dst, a, a)
		AddScatter(ctx, dst, a)
		MulBytes(dst, a, pix)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func randomPixels(rng *rand.Rand, n int) []byte {
	pix := make([]byte, n)
	for i := range pix {
		pix[i] = byte(rng.Uint32())
	}
	return pix
}

func TestMulBytes(t *testing.T) {
	withEachKernelSet(t, func(t *testing.T, rng *rand.Rand) {
		const height, most = 11, 17
		for width := 1; width <= 58; width++ {
			a, pix, image := gapped(rng, most, height), randomPixels(rng, height*width), New(height, width)
			for i, v := range pix {
				image.Data[i] = float64(v)
			}
			start := gapped(rng, most, width)
			all, want := withGaps(start), withGaps(start)
			MulBytes(all, a, pix)
			Mul(t.Context(), want, a, image)
			requireWithin(t, fmt.Sprint("width ", width), all.Data, want.Data, 1e-11)
			for k := range most {
				got := New(k, width)
				MulBytes(got, a.RowRange(0, k), pix)
				requireWithin(t, fmt.Sprint("width ", width, ", k ", k), got.Data, all.RowRange(0, k).Clone().Data, 0)
			}
		}
	})
}
