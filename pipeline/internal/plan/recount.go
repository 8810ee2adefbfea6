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
	return rescore(ctx, p, steps, fmt.Sprint("accepted from ", t), countsForm(len(f.Test)), func(ctx context.Context) ([]int32, error) {
		m, err := steps.Fitted(ctx)
		if err != nil {
			return nil, err
		}
		counts, variant := make([]int32, len(f.Test)), []stages.Spec{p.Grid.Fit(c[config.Fit])}
		truth := steps.newTallies(1)[0].Truth() // so that these are the very scores from which the threshold came
		err = m.Model.ScoresAgainst(ctx, m.Problem, m.Features.Find(f.Test), truth, variant, func(b fit.Batch) error {
			for i := range b.Evidence.Rows {
				counts[b.First+i] = t.Count(b.Evidence.Row(i))
			}
			return nil
		})
		for _, probe := range steps.emptyProbes() {
			counts[probe] = 0
		}
		return counts, err
	})
}

func countsForm(tests int) *step.Form[[]int32] {
	return &step.Form[[]int32]{
		Encode: raw.Bytes[int32],
		Decode: func(_ context.Context, entry []byte) ([]int32, error) {
			counts := make([]int32, tests)
			if copy(raw.Bytes(counts), entry) != len(raw.Bytes(counts)) {
				return nil, errors.New("the entry has too few counts")
			}
			return counts, nil
		},
	}
}

// Retally is a [score.Retally] for one cell on one fold. Its outcome is stored too.
func (p *Plan) Retally(ctx context.Context, c config.Cell, f *Fold, keep int) (*score.Outcome, error) {
	steps := p.CellSteps(c, f)
	record, err := rescore(ctx, p, steps, fmt.Sprint("highest ", keep), RecordForm, func(ctx context.Context) (*Record, error) {
		m, err := steps.Fitted(ctx)
		if err != nil {
			return nil, err
		}
		tallies, variant := steps.newTallies(1), []stages.Spec{p.Grid.Fit(c[config.Fit])}
		tallies[0].Keep(keep)
		err = m.Model.Scores(ctx, m.Problem, m.Features.Find(f.Test), variant, addTo(tallies))
		return &Record{Outcome: tallies[0].Outcome()}, err
	})
	if err != nil {
		return nil, err
	}
	return record.Outcome, nil
}

// rescore returns the value of a step that scores a trial's images again. What it asks comes from the finished trials,
// so no dry run can foresee it, and it stays out of the run's ledger.
func rescore[T any](
	ctx context.Context, p *Plan, steps *ModelSteps, question string, form *step.Form[T], compute func(context.Context) (T, error),
) (T, error) {
	again := &step.Step[T]{
		Cache: &step.Cache{StepIndex: p.Cache.StepIndex, Ledger: new(step.Ledger)}, Stage: step.Score, Label: steps.Model.Label,
		Key: store.NewKey("trial "+steps.Trials[0].Key.String(), question), Compute: compute, Form: form,
	}
	return again.Get(ctx)
}
