package kernel

import (
	"fmt"
	"testing"
)

// report gives b's rate, at so many operations a round.
func report(b *testing.B, operations int) {
	b.ReportMetric(float64(operations)*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
}

func benchEach(b *testing.B, name string, bench func(*testing.B)) {
	b.Run(name, func(b *testing.B) { Each(b, bench) })
}

// BenchmarkTile times the product's kernels on data in cache. Each multiplication and each addition counts as one.
func BenchmarkTile(b *testing.B) {
	for name, run := range map[string]func(*Tile){"Mul": (*Tile).Mul, "MulBytes": (*Tile).MulBytes, "MulWords": (*Tile).MulWords} {
		benchEach(b, name, func(b *testing.B) {
			const depth = 128
			rows, cols := Sizes().TileRows, Sizes().TileCols
			t := Tile{
				Rows: rows, Cols: cols, Depth: depth, Alpha: 1, A: numbers(rows * depth), ARow: depth, AStep: 1,
				B: numbers(depth * cols), Bytes: pixels(depth * cols), BStep: cols, C: numbers(rows * cols), CRow: cols,
			}
			pairs := 1
			if name == "MulWords" {
				pairs = 8 / Words(8)
			}
			for b.Loop() {
				run(&t)
			}
			report(b, 2*rows*cols*depth*pairs)
		})
	}
}

func BenchmarkVector(b *testing.B) {
	for _, n := range []int{10, 49, 1000} {
		x, y := numbers(n), numbers(n)
		benchEach(b, fmt.Sprint("Dot-", n), func(b *testing.B) {
			for b.Loop() {
				Dot(x, y)
			}
			report(b, 2*n)
		})
		benchEach(b, fmt.Sprint("Axpy-", n), func(b *testing.B) {
			for b.Loop() {
				Axpy(0.5, x, y)
			}
			report(b, 2*n)
		})
	}
}
