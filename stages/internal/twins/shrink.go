package twins

import (
	"math"
	"sync"

	"example.com/runpipe/internal/kernel"
	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// A shrinker makes thumbnails, as the product down x image x across. It keeps its weights for the next image of the same size.
type shrinker struct {
	down   linalg.Matrix // side x height
	across linalg.Matrix // the bytes in a row of the image x side
	deep   bool          // whether across is for samples of two bytes
	rows   linalg.Matrix // down x image
	values [cells]float64
}

var shrinkers = sync.Pool{New: func() any { return new(shrinker) }}

func (s *shrinker) shrink(g stages.Gray) *[cells]float64 {
	rowBytes := g.Bytes() / g.Height
	if s.down.Cols != g.Height {
		s.down = cellWeights(g.Height)
	}
	if s.across.Rows != rowBytes || s.deep != g.Deep() {
		s.across, s.deep = byteWeights(cellWeights(g.Width), g.Deep()), g.Deep()
	}
	s.rows = s.rows.Reuse(side, rowBytes)
	// A cell reaches one cell beyond itself, so a band of cells needs only a band of the image.
	const band = 4
	for top := 0; top < side; top += band {
		from, to := max(top-1, 0)*g.Height/side, min((top+band+1)*g.Height/side+1, g.Height)
		linalg.MulBytes(s.rows.RowRange(top, top+band), s.down.Slice(top, top+band, from, to), g.Pix[from*rowBytes:])
	}
	multiply(linalg.Wrap(side, side, s.values[:]), s.rows, s.across)
	return &s.values
}

// cellWeights returns the side x n weights with which each cell averages an axis of n pixels. They follow a quadratic
// B-spline. Unlike a plain average it is smooth, so the thumbnail hardly depends on where the pixels' edges fall.
func cellWeights(n int) linalg.Matrix {
	weights := linalg.New(side, n)
	for cell := range side {
		row, total := weights.Row(cell), 0.0
		for x := range row {
			switch d := math.Abs((float64(x)+0.5)*side/float64(n) - (float64(cell) + 0.5)); { // in cells
			case d < 0.5:
				row[x] = 0.75 - d*d
			case d < 1.5:
				row[x] = (1.5 - d) * (1.5 - d) / 2
			}
			total += row[x]
		}
		for x := range row {
			row[x] /= total
		}
	}
	return weights
}

// byteWeights transposes the weights of a row's pixels into those of its bytes. A deep sample's second byte counts 256 times.
func byteWeights(weights linalg.Matrix, deep bool) linalg.Matrix {
	pixels := weights.Transposed()
	if !deep {
		return pixels
	}
	both := linalg.New(2*pixels.Rows, side)
	for x := range pixels.Rows {
		copy(both.Row(2*x), pixels.Row(x))
		linalg.Axpy(256, pixels.Row(x), both.Row(2*x+1))
	}
	return both
}

// multiply sets dst to a b. For matrices as small as a thumbnail, [linalg.Mul] would spend longer on packing than on the product.
func multiply(dst, a, b linalg.Matrix) {
	most := kernel.Sizes()
	t := kernel.Tile{Depth: a.Cols, Alpha: 1, ARow: a.Stride, AStep: 1, BStep: b.Stride, CRow: dst.Stride}
	for top := 0; top < dst.Rows; top += most.TileRows {
		for left := 0; left < dst.Cols; left += most.TileCols {
			t.Rows, t.Cols = min(most.TileRows, dst.Rows-top), min(most.TileCols, dst.Cols-left)
			t.A, t.B, t.C = a.Data[top*a.Stride:], b.Data[left:], dst.Data[top*dst.Stride+left:]
			t.Mul()
		}
	}
}
