package texture

import (
	"math"

	"example.com/runpipe/internal/linalg"
)

// Shift moves the plane's picture right by dx and down by dy.
func Shift(plane linalg.Matrix, dx, dy int) {
	source := plane.Clone()
	for y := range plane.Rows {
		from, to := source.Row(reflect(y-dy, plane.Rows)), plane.Row(y)
		for x := range to {
			to[x] = from[reflect(x-dx, plane.Cols)]
		}
	}
}

// Coarsen shrinks the plane by the factor, averaging over areas, and enlarges it again by linear interpolation.
func Coarsen(plane linalg.Matrix, factor float64) {
	plane.CopyFrom(coarsenColumns(coarsenColumns(plane, factor).Transposed(), factor).Transposed())
}

func coarsenColumns(plane linalg.Matrix, factor float64) linalg.Matrix {
	small := linalg.New(max(1, int(math.Round(float64(plane.Rows)/factor))), plane.Cols)
	step := float64(plane.Rows) / float64(small.Rows)
	for i := range small.Rows {
		top, bottom := float64(i)*step, float64(i+1)*step
		for y := int(top); float64(y) < bottom && y < plane.Rows; y++ {
			linalg.Axpy((min(bottom, float64(y+1))-max(top, float64(y)))/step, plane.Row(y), small.Row(i))
		}
	}
	large := linalg.New(plane.Rows, plane.Cols)
	for y := range large.Rows {
		above, share := math.Modf(max((float64(y)+0.5)/step-0.5, 0))
		linalg.Axpy(1-share, small.Row(int(above)), large.Row(y))
		linalg.Axpy(share, small.Row(min(int(above)+1, small.Rows-1)), large.Row(y))
	}
	return large
}
