package search

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
)

// ByVectors searches by another distance than t's metric.
// It cuts each row into so many vectors of one length, and adds up their Euclidean distances.
func ByVectors(ctx context.Context, t Task, vectors int, emit func(first int, scores linalg.Matrix) error) error {
	const probesPerTask = 64
	points, width := t.Gallery.Rows, t.Gallery.Cols/vectors
	alone := make([]int, points) // the ends of groups of one point each
	for i := range alone {
		alone[i] = i + 1
	}
	return t.inBlocks(ctx, func(top int, probes, gallery linalg.Matrix) error {
		return parallel.Ranges(ctx, probes.Rows, probesPerTask, func(lo, hi int) error {
			sums := linalg.New(hi-lo, points)
			add := func(_, first int, scores linalg.Matrix) error {
				for i := range scores.Rows {
					floats.Add(sums.Row(first+i), scores.Row(i))
				}
				return nil
			}
			for left := 0; left < gallery.Cols; left += width {
				a, b := probes.Slice(lo, hi, left, left+width), gallery.Slice(0, points, left, left+width)
				if err := linalg.NearestInGroups(ctx, a, b, alone, []int{width}, add); err != nil {
					return err
				}
			}
			scores := linalg.New(hi-lo, len(t.Ends))
			for i := range scores.Rows {
				for class := range t.Ends {
					first, end := t.Ends.Span(class)
					scores.Set(i, class, slices.Max(sums.Row(i)[first:end]))
				}
			}
			return emit(top+lo, scores)
		})
	})
}

// PairByVectors is [Pair] for the distance of [ByVectors].
func PairByVectors(vectors int, a, b []float64) (score float64) {
	subtract(b, a)
	for vector := range slices.Chunk(a, len(a)/vectors) {
		score -= math.Sqrt(linalg.Dot(vector, vector))
	}
	return score
}
