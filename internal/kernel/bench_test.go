package kernel

import (
	"fmt"
	"testing"
)

// report gives b's rate, at so many operations a round.
func report(b *testing.B, operations int) {
	b.ReportMetric(float64(operations)*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
}

// BenchmarkTile times the product's kernels on data in cache. Each multiplication and each addition counts as one.
func BenchmarkTile(b *testing.B) {
	Each(func(set Set) {
		const depth = 128
		rows, cols := Sizes().TileRows, Sizes().TileCols
		t := Tile{
			Rows: rows, Cols: cols, Depth: depth, Alpha: 1, A: numbers(rows * depth), ARow: depth, AStep: 1,
			B: numbers(depth * cols), Bytes: pixels(depth * cols), BStep: cols, C: numbers(rows * cols), CRow: cols,
		}
		for _, k := range []struct {
			name  string
			run   func()
			pairs int
		}{{"Mul", t.Mul, 1}, {"MulBytes", t.MulBytes, 1}, {"MulWords", t.MulWords, 8 / Words(8)}} {
			b.Run(k.name+"/"+set.String(), func(b *testing.B) {
				for b.Loop() {
					k.run()
				}
				report(b, 2*rows*cols*depth*k.pairs)
			})
		}
	})
}

func BenchmarkVector(b *testing.B) {
	for _, n := range []int{10, 49, 1000} {
		x, y := numbers(n), numbers(n)
		Each(func(set Set) {
			b.Run(fmt.Sprintf("Dot-%d/%v", n, set), func(b *testing.B) {
				for b.Loop() {
					Dot(x, y)
				}
				report(b, 2*n)
			})
			b.Run(fmt.Sprintf("Axpy-%d/%v", n, set), func(b *testing.B) {
				for b.Loop() {
					Axpy(0.5, x, y)
				}
				report(b, 2*n)
			})
		})
	}
}
