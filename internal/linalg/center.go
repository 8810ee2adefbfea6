package linalg

import "context"

// CenterGram turns the symmetric Gram matrix k into that of the centred rows, H K H, and returns K's column means.
func CenterGram(ctx context.Context, k Matrix) (means []float64) {
	means = make([]float64, k.Rows)
	eachBand(ctx, k, func(k Matrix, top, bottom int) {
		for i := top; i < bottom; i++ {
			means[i] = Mean(k.Row(i))
		}
	})
	grand := Mean(means)
	eachBand(ctx, k, func(k Matrix, top, bottom int) {
		for i := top; i < bottom; i++ {
			row, own := k.Row(i), means[i]
			for j, other := range means {
				row[j] = (row[j] + grand) - (own + other) // in this order the result stays exactly symmetric
			}
		}
	})
	return means
}

// Mean returns the mean of the values, or 0 if there are none. It sums their differences
// from the first, so that what the values share adds no rounding error.
func Mean(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sum := 0.0
	for _, v := range values {
		sum += v - values[0]
	}
	return values[0] + sum/float64(len(values))
}
