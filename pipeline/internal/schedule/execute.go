package schedule

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/pipeline/internal/memory"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/result"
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
	x := &execution{Schedule: s, total: s.MissingTrials()}
	if x.total == 0 {
		return nil
	}
	stop := x.reportProgress()
	defer stop()
	alike := group.By(s.folds, (*plan.Fold).Clean)
	for i, in := range s.Plan.Inputs {
		for _, b := range s.batches[i] {
			x.foldGate, x.modelGate = b.gates(s.Plan.Budget, parallel.Workers(ctx))
			err := parallel.For(ctx, len(alike), func(g int) error { return x.runSpoiledCopies(ctx, in, alike[g], b) })
			in.ReleaseTables()
			if err != nil {
				return err
			}
		}
		if len(s.Plan.Inputs) > 1 {
			in.Release()
		}
	}
	return nil
}

type execution struct {
	*Schedule
	total               int // of the missing trials
	done                atomic.Int64
	foldGate, modelGate *memory.Gate
}

// reportProgress reports at once, then at short intervals, and a last time when the function that it returns is called.
func (x *execution) reportProgress() (stop func()) {
	counts := x.Plan.Cache.Ledger.Counts()
	report := func() {
		stage, share := x.Plan.Cache.Ledger.Progress()
		x.Plan.Log.Report(result.Progress{
			Phase: "compute", Unit: "steps", Done: int(x.done.Load()), Total: x.total,
			Stage: string(stage), Share: share, Kept: counts.Project.Cached + counts.Fit.Cached + counts.Score.Cached,
		})
	}
	report()
	ticker, stopped := time.NewTicker(100*time.Millisecond), make(chan struct{})
	var reporter sync.WaitGroup
	reporter.Go(func() {
		for {
			select {
			case <-ticker.C:
				report()
			case <-stopped:
				return
			}
		}
	})
	return func() {
		close(stopped)
		reporter.Wait()
		report()
	}
}

// runSpoiledCopies runs folds that differ only in how their test images are spoiled.
// The first one leaves its bases and models in the cache for the rest.
func (x *execution) runSpoiledCopies(ctx context.Context, in *plan.Input, folds []int, b batch) error {
	for _, f := range folds {
		if err := x.runFold(ctx, foldID{in, x.folds[f]}, b); err != nil {
			return err
		}
	}
	return nil
}

func (x *execution) runFold(ctx context.Context, id foldID, b batch) error {
	var projections []int
	var bytes int64
	for _, p := range b.projections {
		if slices.ContainsFunc(x.trials[id][p], func(t trial) bool { return t.missing }) {
			projections = append(projections, p)
			bytes += x.costs(id, p).PerFold
		}
	}
	if len(projections) == 0 {
		return nil
	}
	return x.foldGate.Run(ctx, bytes, func() error {
		steps := x.Plan.Steps(id.input, id.fold, projections...)
		return parallel.For(ctx, len(projections), func(i int) error { return x.runProjection(ctx, id, projections[i], steps) })
	})
}

func (x *execution) runProjection(ctx context.Context, id foldID, p int, steps *plan.FoldSteps) error {
	projection, trials := steps.Projection(p), x.trials[id][p]
	for place, t := range trials {
		if t.missing && !projection.SharesSearch(place) {
			_, _ = projection.Features.Get(ctx) // before any model waits at its gate; a failure comes back through the trials
			break
		}
	}
	return parallel.For(ctx, len(x.Plan.Grid.Models), func(m int) error {
		places := slices.DeleteFunc(slices.Clone(x.Plan.Grid.Models[m]), func(place int) bool { return !trials[place].missing })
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
			x.done.Add(int64(len(places)))
			return nil
		})
	})
}
