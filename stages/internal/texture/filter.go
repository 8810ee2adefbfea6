package texture

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// window weighs a run of a line's samples, starting at first. It may reach past either end.
type window struct {
	first   int
	weights []float64
}

// gaussian returns a bell about centre, cut beyond 3 sigma + 1/2 and summing to 1.
func gaussian(centre, sigma float64) window {
	reach := 3*sigma + 0.5
	w := window{first: int(math.Ceil(centre - reach))}
	for i := w.first; float64(i) <= centre+reach; i++ {
		z := (float64(i) - centre) / sigma
		w.weights = append(w.weights, math.Exp(-z*z/2))
	}
	floats.Scale(1/floats.Sum(w.weights), w.weights)
	return w
}

// filter is a linear map of a line, with one output for each of its windows. It is a banded
// matrix, held as dense blocks so that applying it is a few matrix products.
type filter []block

// block holds the weights that the outputs from top onwards give the samples from left onwards.
type block struct {
	top, left int
	weights   linalg.Matrix
}

// newFilter returns the filter for lines of n samples, reflected at their ends.
func newFilter(n int, windows []window) filter {
	const blockRows = 48
	var f filter
	for top := 0; top < len(windows); top += blockRows {
		group := windows[top:min(top+blockRows, len(windows))]
		left, right := n, 0
		for _, w := range group {
			for i := range w.weights {
				at := reflect(w.first+i, n)
				left, right = min(left, at), max(right, at+1)
			}
		}
		weights := linalg.New(len(group), right-left)
		for row, w := range group {
			for i, weight := range w.weights {
				weights.Row(row)[reflect(w.first+i, n)-left] += weight
			}
		}
		f = append(f, block{top, left, weights})
	}
	return f
}

// apply filters each row of src into a column of dst. Two passes therefore filter
// a plane in both directions and leave it the right way round.
func (f filter) apply(ctx context.Context, dst, src linalg.Matrix) {
	for _, b := range f {
		linalg.MulABt(ctx, dst.RowRange(b.top, b.top+b.weights.Rows), b.weights, src.Slice(0, src.Rows, b.left, b.left+b.weights.Cols))
	}
}

// separable filters a plane along its rows, and then down its columns.
type separable struct{ across, down filter }

func newSeparable(size stages.Size, across, down []window) separable {
	return separable{newFilter(size.Width, across), newFilter(size.Height, down)}
}

// apply sets dst to the filtered plane. It uses *halfway as scratch, growing it as needed.
func (s separable) apply(ctx context.Context, dst, plane linalg.Matrix, halfway *linalg.Matrix) {
	*halfway = halfway.Reuse(dst.Cols, plane.Rows)
	s.across.apply(ctx, *halfway, plane)
	s.down.apply(ctx, dst, *halfway)
}
