package runs

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/internal/runfiles"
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
	if r.Top() == nil || !r.has(runfiles.Curves) {
		return nil, nil
	}
	curves := map[CurveID][]score.Point{}
	path, columns := r.path(runfiles.Curves), slices.Concat(result.Axes, []string{"curve", "x", "y"})
	err := table.ScanTyped(ctx, path, columns, func(b *table.TypedBand) {
		kinds, xs, ys := b.Texts("curve"), b.Float64s("x"), b.Float64s("y")
		for row := 0; row < b.Rows && b.Err == nil; row++ {
			var values axisValues
			for axis, name := range result.Axes {
				if b.Has(name) {
					values[axis] = strings.Clone(b.Texts(name)(row))
				}
			}
			id := CurveID{cellOf(values), strings.Clone(kinds(row))}
			curves[id] = append(curves[id], score.Point{X: xs[row], Y: ys[row]})
		}
	})
	if err != nil {
		return nil, fmt.Errorf("cannot read %s (%w); repeat the run to write it again", path, err)
	}
	return curves, nil
}
