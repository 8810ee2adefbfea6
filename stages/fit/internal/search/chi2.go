package search

import (
	"context"
	"math"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
)

// byChi2 measures every distance. No coordinate may lie below the centre's.
func (t Task) byChi2(ctx context.Context, emit emitOne) error {
	const probesPerTask = 16 // they stay in the cache while the gallery passes by
	return parallel.Ranges(ctx, t.Probes.Rows, probesPerTask, func(lo, hi int) error {
		probes, point := linalg.New(hi-lo, t.Probes.Cols), make([]float64, t.Gallery.Cols)
		for i := range probes.Rows {
			if err := t.Probes.Read(lo+i, probes.Row(i)); err != nil {
				return err
			}
			subtract(t.Centre, probes.Row(i))
		}
		scores := linalg.New(probes.Rows, len(t.Ends))
		linalg.Fill(scores.Data, math.Inf(-1))
		for c := range t.Ends {
			for j, end := t.Ends.Span(c); j < end && ctx.Err() == nil; j++ {
				if err := t.Gallery.Read(j, point); err != nil {
					return err
				}
				subtract(t.Centre, point)
				for i := range probes.Rows {
					scores.Set(i, c, max(scores.At(i, c), 0-linalg.ChiSquared(probes.Row(i), point)))
				}
			}
		}
		return emit(lo, scores)
	})
}
