package texture

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
)

// reflect returns the pixel, of n, that stands at position i of the endlessly reflected line.
func reflect(i, n int) int {
	if i = (i%(2*n) + 2*n) % (2 * n); i >= n {
		return 2*n - 1 - i
	}
	return i
}

// gaussian returns the taps of a Gaussian, cut at three standard deviations (rounded up) and summing to 1.
func gaussian(sigma float64) []float64 {
	radius := int(math.Ceil(3 * sigma))
	taps := make([]float64, 2*radius+1)
	for i := range taps {
		z := float64(i-radius) / sigma
		taps[i] = math.Exp(-z * z / 2)
	}
	floats.Scale(1/floats.Sum(taps), taps)
	return taps
}

// blur returns the plane smoothed by a Gaussian.
func blur(plane linalg.Matrix, sigma float64) linalg.Matrix {
	taps := gaussian(sigma)
	for range 2 { // down the columns, then down the transpose's
		smooth := linalg.New(plane.Rows, plane.Cols)
		for y := range plane.Rows {
			for i, tap := range taps {
				floats.AddScaled(smooth.Row(y), tap, plane.Row(reflect(y+i-len(taps)/2, plane.Rows)))
			}
		}
		plane = smooth.Transposed()
	}
	return plane
}
