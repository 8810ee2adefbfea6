package linalg

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"example.com/runpipe/internal/kernel"
)

// The benchmarks use as many workers as GOMAXPROCS allows. Set it to 1 to compare with package kernel's BenchmarkPeak.

// benchRate times run, which does so many operations, with each set of kernels.
func benchRate(b *testing.B, name string, operations int, run func(context.Context)) {
	b.Run(name, func(b *testing.B) {
		kernel.Each(b, func(b *testing.B) {
			for b.Loop() {
				run(b.Context())
			}
			b.ReportMetric(float64(operations)*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
		})
	})
}

func benchMatrix(rows, cols int) Matrix {
	return gapped(rand.New(rand.NewPCG(1, 2)), rows, cols).Clone()
}

// BenchmarkGemm names a product by its rows, columns and depth.
func BenchmarkGemm(b *testing.B) {
	for _, shape := range [][3]int{
		{1024, 1024, 1024}, {40, 49, 49}, {320, 144, 144}, {7, 92, 112}, {2800, 7, 92}, {11200, 100, 100}, {1, 39, 10304},
	} {
		m, n, k := shape[0], shape[1], shape[2]
		x, y, dst, name := benchMatrix(m, k), benchMatrix(k, n), New(m, n), fmt.Sprintf("%dx%dx%d", m, n, k)
		xt, yt := x.Transposed(), y.Transposed()
		benchRate(b, "AB-"+name, 2*m*n*k, func(ctx context.Context) { Mul(ctx, dst, x, y) })
		benchRate(b, "ABt-"+name, 2*m*n*k, func(ctx context.Context) { MulABt(ctx, dst, x, yt) })
		benchRate(b, "AtB-"+name, 2*m*n*k, func(ctx context.Context) { MulAtB(ctx, dst, xt, y) })
	}
}

func BenchmarkAddScatter(b *testing.B) {
	for _, shape := range [][2]int{{8, 49}, {399, 49}, {1931, 576}, {56000, 196}} {
		n, d := shape[0], shape[1]
		x, dst := benchMatrix(n, d), New(d, d)
		benchRate(b, fmt.Sprintf("%dx%d", n, d), n*d*(d+1), func(ctx context.Context) { AddScatter(ctx, dst, x) })
	}
}

func BenchmarkMulBytes(b *testing.B) {
	for _, shape := range [][3]int{{7, 92, 112}, {14, 28, 28}, {20, 94, 125}, {24, 168, 192}} {
		k, w, h := shape[0], shape[1], shape[2]
		a, dst, pix := benchMatrix(k, h), New(k, w), randomPixels(rand.New(rand.NewPCG(1, 2)), w*h)
		benchRate(b, fmt.Sprintf("k=%d,%dx%d", k, w, h), 2*k*w*h, func(context.Context) { MulBytes(dst, a, pix) })
	}
}

// BenchmarkNearest counts a subtraction, a multiplication and an addition for each coordinate of each pair.
func BenchmarkNearest(b *testing.B) {
	for _, c := range []struct{ probes, rows, groups, fewest, dims int }{
		{1400, 56000, 10, 9, 9}, {512, 160000, 2000, 49, 49}, {1, 400, 40, 39, 39}, {40, 360, 40, 39, 39}, {40, 360, 40, 1, 39},
		{80, 320, 40, 10304, 10304},
	} {
		var ends, dims []int
		for g := range c.groups {
			ends = append(ends, (g+1)*c.rows/c.groups)
		}
		for d := c.fewest; d <= c.dims; d++ {
			dims = append(dims, d)
		}
		probes, gallery := benchMatrix(c.probes, c.dims), benchMatrix(c.rows, c.dims)
		benchRate(b, fmt.Sprintf("%dx%dx%d..%d", c.probes, c.rows, c.fewest, c.dims), 3*c.probes*c.rows*c.dims, func(ctx context.Context) {
			_ = NearestInGroups(ctx, probes, gallery, ends, dims, func(int, int, Matrix) error { return nil })
		})
	}
}
