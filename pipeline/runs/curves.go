package runs

import (
	"context"
	"fmt"
	"slices"

	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/result"
	"example.com/runpipe/stages/score"
)

// CurveID names one curve of a cell. Its Kind is cmc, roc, det or dir.
type CurveID struct {
	Cell Cell
	Kind string
}

// Curves returns the curves that the run's report draws. The run of a release that kept none has none.
func (r *Run) Curves(ctx context.Context) (map[CurveID][]score.Point, error) {
	const name = "curves.arrow"
	if r.Top() == nil || !r.has(name) {
		return nil, nil
	}
	curves := map[CurveID][]score.Point{}
	err := table.ScanTyped(ctx, r.path(name), slices.Concat(result.Axes, []string{"curve", "x", "y"}), func(b *table.TypedBand) {
		xs, ys := b.Float64s("x"), b.Float64s("y")
		for row := 0; row < b.Rows && b.Err == nil; {
			cell, end := cellAt(b, row)
			kind, end := b.Category("curve", row, end)
			id := CurveID{cell, kind}
			for ; row < end; row++ {
				curves[id] = append(curves[id], score.Point{X: xs[row], Y: ys[row]})
			}
		}
	})
	if err != nil {
		return nil, fmt.Errorf("cannot read %s (%w); repeat the run to write it again", r.path(name), err)
	}
	return curves, nil
}
