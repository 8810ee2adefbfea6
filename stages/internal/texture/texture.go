// Package texture is the image mathematics behind light normalisation and texture features.
//
// A plane is a matrix with a row for each row of an image and no gaps between its rows.
// Beyond its edges an image is taken to be reflected, the edge pixel included: c b a | a b c | c b a.
package texture

import (
	"context"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// Extractor overwrites features with g's. It has scratch space of its own, so each goroutine needs
// its own Extractor. Once ctx is done it may return early, with unspecified values.
type Extractor func(ctx context.Context, features []float64, g stages.Gray)

// negligible is above a filter's rounding error and far below one grey level. Smaller values count
// as zero, or normalising the contrast would make patterns of the errors that a flat region leaves.
const negligible = 1e-12

// reflect returns the pixel, of n, that stands at position i of the endlessly reflected line.
func reflect(i, n int) int {
	i = (i%(2*n) + 2*n) % (2 * n)
	if i >= n {
		return 2*n - 1 - i
	}
	return i
}

// pad copies the plane into the middle of the larger dst, and fills the margins with its reflection.
func pad(dst, plane linalg.Matrix) {
	margin := (dst.Cols - plane.Cols) / 2
	for y := range dst.Rows {
		out, in := dst.Row(y), plane.Row(reflect(y-margin, plane.Rows))
		copy(out[margin:], in)
		for i := range margin {
			out[i], out[len(out)-1-i] = in[reflect(i-margin, len(in))], in[reflect(len(in)+margin-1-i, len(in))]
		}
	}
}

// bit returns 1 for true and 0 for false. It compiles to no branch.
func bit(set bool) uint8 {
	if set {
		return 1
	}
	return 0
}
