package linalg

import (
	"context"

	"example.com/runpipe/internal/kernel"
)

// MulBytes sets dst (k x w) to a (k x h) times the h x w image pix. It is serial and allocates nothing.
// A row of dst depends only on the same row of a.
func MulBytes(dst, a Matrix, pix []byte) {
	if a.Cols == 0 {
		(&product{dst: dst}).scale()
		return
	}
	size, width := kernel.Sizes(), dst.Cols
	t := kernel.Tile{Depth: a.Cols, Alpha: 1, ARow: a.Stride, AStep: 1, BStep: width, CRow: dst.Stride}
	height := evenly(dst.Rows, size.TileRows, 1)
	for left := 0; left < width; left += t.Cols {
		// The kernel wants whole vectors, so the last strip steps back and repeats a few columns.
		t.Cols = min(size.TileCols, size.Padded(width-left))
		if t.Cols > width {
			t.Cols = max(t.Cols-size.Lanes, min(width, size.Lanes))
		}
		left = min(left, width-t.Cols)
		for top := 0; top < dst.Rows; top += height {
			t.Rows = min(height, dst.Rows-top)
			t.A, t.Bytes, t.C = a.Data[top*a.Stride:], pix[left:], dst.Data[top*dst.Stride+left:]
			t.MulBytes()
		}
	}
}

// Words returns the number of float64s that [PackWords] fills with n pixels.
func Words(n int) int { return kernel.Words(n) }

// PackWords writes an 8-bit image into dst, several pixels to a float64, for [MulWordsABt].
func PackWords(dst []float64, pix []byte) { kernel.PackWords(dst, pix) }

// MulWordsABt sets dst to the exact inner products of the images in a's rows with those in b's, all written
// by [PackWords]. If lowerOnly is set, what it leaves above the diagonal is unspecified.
func MulWordsABt(ctx context.Context, dst, a, b Matrix, lowerOnly bool) {
	// Each row starts from minus its product with black: see [kernel.Tile.MulWords].
	black, start := New(1, a.Cols), New(a.Rows, 1)
	p := product{a: operandOf(a, NoTrans), b: operandOf(black, Trans), alpha: -1, dst: start, words: true}
	p.run(ctx)
	eachBand(ctx, dst, func(dst Matrix, top, bottom int) {
		for i := top; i < bottom; i++ {
			Fill(dst.Row(i), start.Data[i])
		}
	})
	p.b, p.alpha, p.beta, p.dst = operandOf(b, Trans), 1, 1, dst
	if lowerOnly {
		p.part = lowerPart
	}
	p.run(ctx)
}
