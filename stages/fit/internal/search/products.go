package search

import (
	"context"
	"math"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

// Rows names a task's probes and gallery among the rows of some features, whose inner products are quick to find.
type Rows struct {
	Features        *stages.Features
	Probes, Gallery []int
}

// A squared distance is |a|^2 + |b|^2 - 2 a'b, or on the sphere about m, 2 - 2 (a'b - a'm - b'm + m'm) / (|a - m| |b - m|).
// Either subtracts large numbers, and may be wrong by the slack productNoise (reach(a) + reach(b))^2.
const (
	productNoise = 0x1p-43
	// An estimate that is not this many times its slack has too few right digits to be a score.
	leastSlacks = 1e7
)

// extent is what turns a row x's inner products into squared distances.
type extent struct {
	squared    float64 // x'x
	withCentre float64 // x'm
	inverse    float64 // 1 / |x - m|, or 0 if inner products cannot tell it
	reach      float64 // |x|, or on the sphere (|x| + |m|) / |x - m|
}

// extents measures the listed rows of t's features.
func (t Task) extents(ctx context.Context, rows []int) ([]extent, error) {
	x := t.Rows.Features
	norms, err := x.SquaredNorms(ctx, rows)
	if err != nil {
		return nil, err
	}
	extents := slice.Map(norms, func(squared float64) extent { return extent{squared: squared, reach: math.Sqrt(squared)} })
	if t.Metric != Cosine {
		return extents, nil
	}
	const rowsPerTask, mostReach = 64, 1e6
	centreSquared := linalg.Dot(t.Centre, t.Centre)
	return extents, parallel.Ranges(ctx, len(rows), rowsPerTask, func(lo, hi int) error {
		return x.EachRow(ctx, rows[lo:hi], func(i int, row []float64) {
			e := &extents[lo+i]
			e.withCentre = linalg.Dot(t.Centre, row)
			centred := e.squared - 2*e.withCentre + centreSquared
			e.inverse = 1 / math.Sqrt(centred)
			e.reach = (e.reach + math.Sqrt(centreSquared)) * e.inverse
			if !(centred > leastSquare && e.reach < mostReach) {
				e.inverse, e.reach = 0, 100*mostReach // whose slack covers the whole sphere
			}
		})
	})
}

// byProducts estimates every squared distance from inner products, and measures again those that it cannot trust.
func (t Task) byProducts(ctx context.Context, emit emitOne) error {
	gallery, err := t.extents(ctx, t.Rows.Gallery)
	if err != nil {
		return err
	}
	reaches := make([]float64, len(t.Ends)) // the greatest in each class
	for c := range reaches {
		for j, end := t.Ends.Span(c); j < end; j++ {
			reaches[c] = max(reaches[c], gallery[j].reach)
		}
	}
	centreSquared := linalg.Dot(t.Centre, t.Centre)
	size := min(max(ValuesPerBlock/len(gallery), 64), 512)
	return parallel.RangesWith(ctx, t.Probes.Rows, size, func(estimates *linalg.Matrix, lo, hi int) error {
		probes, err := t.extents(ctx, t.Rows.Probes[lo:hi])
		if err != nil {
			return err
		}
		*estimates = estimates.Reuse(len(probes), len(gallery))
		if err := t.Rows.Features.Dot(ctx, t.Rows.Probes[lo:hi], t.Rows.Gallery, *estimates); err != nil {
			return err
		}
		scores, slacks := linalg.New(len(probes), len(t.Ends)), make([]float64, len(t.Ends))
		for i, a := range probes {
			row := estimates.Row(i)
			for j, b := range gallery {
				if t.Metric == Cosine {
					row[j] = 2 - 2*(row[j]-a.withCentre-b.withCentre+centreSquared)*a.inverse*b.inverse
				} else {
					row[j] = a.squared + b.squared - 2*row[j]
				}
			}
			for c, reach := range reaches {
				slacks[c] = productNoise * (a.reach + reach) * (a.reach + reach)
			}
			if err := t.settle(ctx, lo+i, row, slacks, scores.Row(i)); err != nil {
				return err
			}
		}
		return emit(lo, scores)
	})
}

// settle sets one probe's scores from its estimated squared distances, given each class's slack.
// It measures a class again if its estimate has few right digits, or if it and another may both be the nearest.
func (t Task) settle(ctx context.Context, probe int, estimates, slacks, scores []float64) error {
	nearest := math.Inf(1) // the nearest class is no further
	for c, slack := range slacks {
		lo, hi := t.Ends.Span(c)
		scores[c] = slices.Min(estimates[lo:hi])
		nearest = min(nearest, scores[c]+slack)
	}
	contenders := 0
	for c, slack := range slacks {
		contenders += linalg.Count(scores[c]-slack <= nearest)
	}
	var exact linalg.Matrix // the probe and one row of the gallery, once they are needed
	for c, slack := range slacks {
		estimate := scores[c]
		if estimate >= leastSlacks*slack && (contenders == 1 || estimate-slack > nearest) {
			scores[c] = t.Metric.score(estimate)
			continue
		}
		if exact.Rows == 0 {
			exact = linalg.New(2, t.Probes.Cols)
			if err := t.Probes.Read(probe, exact.Row(0)); err != nil {
				return err
			}
		}
		least := math.Inf(1)
		for j, end := t.Ends.Span(c); j < end; j++ {
			if estimates[j] > estimate+2*slack {
				continue
			}
			if err := t.Gallery.Read(j, exact.Row(1)); err != nil {
				return err
			}
			subtract(exact.Row(0), exact.Row(1))
			least = min(least, linalg.Dot(exact.Row(1), exact.Row(1)))
		}
		scores[c] = t.Metric.score(least)
	}
	return ctx.Err()
}
