package schedule

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/pipeline/internal/memory"
	"example.com/runpipe/pipeline/internal/plan"
)

// Complete finishes every trial: it is [Schedule.Survey] and then [Schedule.Execute].
func (s *Schedule) Complete(ctx context.Context) error {
	if err := s.Survey(ctx); err != nil {
		return err
	}
	return s.Execute(ctx)
}

// Execute computes the missing trials. A cell's failure stays in its trials, and does not stop the others.
//
// Inputs go one after another, and so do an input's batches of projections, so that what their
// folds share can be released. Within a batch, folds run side by side as memory allows.
func (s *Schedule) Execute(ctx context.Context) error {
	x := &execution{Schedule: s}
	for t := range s.allTrials() {
		if t.missing {
			x.total++
		}
	}
	if x.total == 0 {
		return nil
	}
	x.advance(0)
	for i, in := range s.Inputs {
		for _, b := range s.batches[i] {
			x.foldGate, x.modelGate = b.gates(s.Budget, parallel.Workers(ctx))
			err := parallel.For(ctx, len(s.folds), func(f int) error { return x.runFold(ctx, foldID{in, s.folds[f]}, b) })
			in.ReleaseTables()
			if err != nil {
				return err
			}
		}
		if len(s.Inputs) > 1 {
			in.Release()
		}
	}
	return nil
}

type execution struct {
	*Schedule
	total               int // of the missing trials
	foldGate, modelGate *memory.Gate
}

func (x *execution) advance(trials int) {
	x.Log.Advance("project, fit, score", "steps", trials, x.total)
}

func (x *execution) runFold(ctx context.Context, id foldID, b batch) error {
	var projections []int
	var bytes int64
	for _, p := range b.projections {
		if slices.ContainsFunc(x.trials[id][p], func(t trial) bool { return t.missing }) {
			projections, bytes = append(projections, p), bytes+x.costs(id, p).PerFold
		}
	}
	if len(projections) == 0 {
		return nil
	}
	return x.foldGate.Run(ctx, bytes, func() error {
		steps := x.Steps(id.input, id.fold)
		return parallel.For(ctx, len(projections), func(i int) error { return x.runProjection(ctx, id, projections[i], steps) })
	})
}

func (x *execution) runProjection(ctx context.Context, id foldID, p int, steps *plan.FoldSteps) error {
	projection, trials := steps.Projection(p), x.trials[id][p]
	_, _ = projection.Features.Get(ctx) // before any model takes its memory; a failure comes back through the trials
	return parallel.For(ctx, len(x.Grid.Models), func(m int) error {
		places := slices.DeleteFunc(slices.Clone(x.Grid.Models[m]), func(place int) bool { return !trials[place].missing })
		if len(places) == 0 {
			return nil
		}
		return x.modelGate.Run(ctx, x.costs(id, p).Models[m].Memory, func() error {
			for i, step := range projection.Fits(places).Trials {
				record, err := step.Get(ctx)
				if _, fatal := errors.AsType[plan.DataError](err); fatal || ctx.Err() != nil {
					return cmp.Or(ctx.Err(), err)
				}
				trials[places[i]] = trial{key: step.Key, record: x.holdIfRoom(record), failure: err}
			}
			x.advance(len(places))
			return nil
		})
	})
}
