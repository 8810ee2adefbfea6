package linalg

import (
	"context"
	"math"

	"example.com/runpipe/internal/parallel"
)

// NearestInGroups finds the Euclidean distance from each probe to each group's nearest gallery row.
// The gallery is sorted by group, and group g ends before row ends[g].
//
// For each prefix length dims[v] (rising) and each batch of probes, emit gets the distances (batch x groups)
// in the first dims[v] columns. It may be called concurrently on disjoint probes, and may overwrite dist.
func NearestInGroups(ctx context.Context, probes, gallery Matrix, ends, dims []int, emit func(v, firstProbe int, dist Matrix) error) error {
	return parallel.Ranges(ctx, probes.Rows, 64, func(lo, hi int) error {
		dist := New(hi-lo, len(ends))
		for v, d := range dims {
			for i := lo; i < hi; i++ {
				row := 0
				for g, end := range ends {
					best := math.Inf(1)
					for ; row < end; row++ {
						var sum float64
						other := gallery.Row(row)
						for j, x := range probes.Row(i)[:d] {
							sum += (x - other[j]) * (x - other[j])
						}
						best = min(best, sum)
					}
					dist.Set(i-lo, g, math.Sqrt(best))
				}
			}
			if err := emit(v, lo, dist); err != nil {
				return err
			}
		}
		return nil
	})
}
