// Package texture is the image mathematics behind light normalisation and texture features.
//
// A plane is a matrix with a row for each row of an image and no gaps between its rows.
// Beyond its edges an image is taken to be reflected, the edge pixel included: c b a | a b c | c b a.
package texture

import (
	"context"

	"example.com/runpipe/stages"
)

// Extractor overwrites features with g's. It has scratch space of its own, so each goroutine needs
// its own Extractor. Once ctx is done it may return early, with unspecified values.
type Extractor func(ctx context.Context, features []float64, g stages.Gray)

// negligible is above a filter's rounding error and far below one grey level. Smaller values count
// as zero, or normalising the contrast would make patterns of the errors that a flat region leaves.
const negligible = 1e-12
