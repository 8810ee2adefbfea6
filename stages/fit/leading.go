package fit

import (
	"cmp"
	"context"

	"example.com/runpipe/stages"
)

// A LeadingScorer scores the probes on the first widths[0] columns of p's features, on the first widths[1], and so on, in about
// the time of the widest alone. The widths never fall. A batch's Variant is its place among them, and its scores are,
// bit for bit, those that [Fit] and [Model.Scores] give on a table of only those columns.
type LeadingScorer func(ctx context.Context, p *Problem, probes, widths []int, emit func(Batch) error) error

// Leading returns the variant's [LeadingScorer] for tables of the given shape or with fewer columns, or nil if it has none.
func Leading(variant stages.Spec, shape Shape) LeadingScorer {
	method := methodOf(variant)
	if method.Leading == nil {
		return nil
	}
	scorer := method.Leading(variant, shape)
	if scorer == nil {
		return nil
	}
	return func(ctx context.Context, p *Problem, probes, widths []int, emit func(Batch) error) error {
		if err := p.checkTraining(ctx); err != nil {
			return err
		}
		if err := p.checkRows(ctx, probes); err != nil {
			return err
		}
		err := scorer(ctx, p, probes, widths, emit)
		return cmp.Or(err, ctx.Err())
	}
}
