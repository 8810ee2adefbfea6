package project

import (
	"context"
	"math"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/moments"
)

// ScalesWithout takes the features that a method with [OnlyScales] learned from all their rows. For each short list of rows,
// it returns the factor by which the features would be larger had those rows been left out of training.
//
// Leaving out k of N rows, whose offsets from the mean are r, takes sum |r|^2 + |sum r|^2 / (N - k) from the sum of squares.
func ScalesWithout(ctx context.Context, x *stages.Features, lists [][]int) ([]float64, error) {
	n, cols := x.Shape()
	all, err := moments.Of(ctx, x, stages.Span(0, n))
	if err != nil {
		return nil, err
	}
	scales, sum, total := make([]float64, len(lists)), make([]float64, cols), float64(n)*all.Variance
	for i, rows := range lists {
		clear(sum)
		squares, kept := total, float64(n-len(rows))
		err := x.EachRow(ctx, rows, func(_ int, row []float64) { squares -= linalg.AddDifference(sum, row, all.Overall) })
		if err != nil {
			return nil, err
		}
		squares -= linalg.Dot(sum, sum) / kept
		if squares > total/2 {
			scales[i] = math.Sqrt(float64(cols) * kept / squares)
			continue
		}
		// The rows are far from all the others, so the subtraction has lost digits.
		others := slices.DeleteFunc(stages.Span(0, n), func(row int) bool { return slices.Contains(rows, row) })
		if scales[i], _, err = unitScale(ctx, x, others); err != nil {
			return nil, err
		}
	}
	return scales, nil
}
