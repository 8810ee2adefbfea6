package fit

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages"
)

// searchByChi2 scores each class by minus the chi-squared distance to its nearest training row, or to its mean.
func (p *Problem) searchByChi2(ctx context.Context, probes []int, byMean bool, variants []int, emit func(Batch) error) error {
	if err := p.checkNotNegative(ctx, slices.Concat(p.Train, probes)); err != nil {
		return err
	}
	points, rows, labels := p.Features, p.Train, p.Labels
	if byMean {
		m, err := p.classMeans(ctx)
		if err != nil {
			return err
		}
		points, rows, labels = stages.FromMatrix(m.Class), stages.Span(0, p.Classes), stages.Span(0, p.Classes)
	}
	const probesPerTask = 16 // they stay in the cache while the gallery passes by
	return parallel.Ranges(ctx, len(probes), probesPerTask, func(lo, hi int) error {
		block, err := p.Features.Gather(ctx, probes[lo:hi])
		if err != nil {
			return err
		}
		scores := linalg.New(block.Rows, p.Classes)
		linalg.Fill(scores.Data, math.Inf(-1))
		err = points.EachRow(ctx, rows, func(j int, point []float64) {
			for i := range block.Rows {
				scores.Set(i, labels[j], max(scores.At(i, labels[j]), 0-linalg.ChiSquared(block.Row(i), point)))
			}
		})
		if err != nil {
			return err
		}
		return emitTo(variants, lo, scores, emit)
	})
}

func (p *Problem) checkNotNegative(ctx context.Context, rows []int) (negative error) {
	if p.Features.Images() != nil {
		return nil
	}
	err := p.Features.EachRow(ctx, rows, func(_ int, row []float64) {
		if negative == nil && slices.Min(row) < 0 {
			negative = fmt.Errorf("metric=chi2 needs features that are never negative, such as histograms, but one is %.3g; use --project lbp, or another metric", slices.Min(row))
		}
	})
	return cmp.Or(err, negative)
}
