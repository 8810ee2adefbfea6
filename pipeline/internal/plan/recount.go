package plan

import (
	"context"
	"errors"
	"fmt"

	"example.com/runpipe/internal/raw"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/step"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/score"
)

// Recount is a [score.Recount] for one cell on one fold. The counts are stored, so that a rerun scores nothing.
func (p *Plan) Recount(ctx context.Context, c config.Cell, f *Fold, t score.Cutoff) ([]int32, error) {
	steps := p.CellSteps(c, f)
	recount := &step.Step[[]int32]{
		// The threshold comes from the finished trials, so no dry run can foresee this step. It stays out of the run's ledger.
		Cache: &step.Cache{StepIndex: p.Cache.StepIndex, Ledger: new(step.Ledger)}, Stage: step.Score, Label: steps.Model.Label,
		Key: store.NewKey("trial "+steps.Trials[0].Key.String(), fmt.Sprint("accepted from ", t)),
		Compute: func(ctx context.Context) ([]int32, error) {
			m, err := steps.Fitted(ctx)
			if err != nil {
				return nil, err
			}
			counts, variant := make([]int32, len(f.Test)), []stages.Spec{p.Grid.Fit(c[config.Fit])}
			truth := steps.newTallies(1)[0].Truth() // so that these are the very scores from which the threshold came
			return counts, m.Model.ScoresAgainst(ctx, m.Problem, m.Features.Find(f.Test), truth, variant, func(b fit.Batch) error {
				for i := range b.Evidence.Rows {
					counts[b.First+i] = t.Count(b.Evidence.Row(i))
				}
				return nil
			})
		},
		Form: &step.Form[[]int32]{
			Encode: raw.Bytes[int32],
			Decode: func(_ context.Context, entry []byte) ([]int32, error) {
				counts := make([]int32, len(f.Test))
				if copy(raw.Bytes(counts), entry) != len(raw.Bytes(counts)) {
					return nil, errors.New("the entry has too few counts")
				}
				return counts, nil
			},
		},
	}
	return recount.Get(ctx)
}
