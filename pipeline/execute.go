package pipeline

import (
	"context"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
)

// execute computes the pending trials. A cell's failure stays in its trials; the error is the run's.
//
// Inputs go one after another, and so do an input's batches of projections, so that what their
// folds share can be released. Within a batch, folds run side by side as memory allows.
func (r *runner) execute(ctx context.Context, est *estimate) error {
	total := 0
	for _, s := range r.sheets {
		total += s.pendingCount(stages.Span(0, len(s.trials))...)
	}
	x := &execution{runner: r, estimate: est, total: total}
	if total > 0 {
		x.advance(0)
	}
	folds := r.allFolds()
	for i, in := range r.inputs {
		for _, b := range est.batches[i] {
			x.tables, x.models = b.gates(r.budget, parallel.Workers(ctx))
			err := parallel.For(ctx, len(folds), func(f int) error { return x.runSheet(ctx, r.sheets[sheetID{in, folds[f]}], b) })
			in.releaseShared()
			if err != nil {
				return err
			}
		}
		if len(r.inputs) > 1 {
			in.release()
		}
	}
	return nil
}

type execution struct {
	*runner
	estimate       *estimate
	total          int
	tables, models *gate
}

func (x *execution) advance(trials int) {
	x.events.advance("project, fit, score", "steps", trials, x.total)
}

func (x *execution) runSheet(ctx context.Context, s *sheet, b batch) error {
	projections := slices.DeleteFunc(slices.Clone(b.projections), func(p int) bool { return s.pendingCount(p) == 0 })
	if len(projections) == 0 {
		return nil
	}
	chains, gram := make([]stages.Chain, len(projections)), make([]bool, len(projections))
	var bytes int64
	for i, p := range projections {
		cost := x.estimate.of(s.sheetID, p)
		chains[i], gram[i], bytes = x.grid.projections[p], cost.gram, bytes+cost.perFold
	}
	return x.tables.admit(ctx, bytes, func() error {
		views, tables, err := x.views(ctx, s.in, s.fold, chains, gram)
		if err != nil {
			return err
		}
		err = storeBeside(ctx, tables, len(views), func(i int) error { return x.runView(ctx, s, projections[i], &views[i]) })
		for _, table := range tables {
			linalg.Release(table.values)
		}
		return err
	})
}

func (x *execution) runView(ctx context.Context, s *sheet, projection int, v *view) error {
	var p *fit.Problem
	failure := v.err
	if failure == nil {
		p, failure = x.problem(s.fold, v)
	}
	if failure == nil {
		defer p.Release()
	}
	trials, costs := s.trials[projection], x.estimate.of(s.sheetID, projection).models
	return parallel.For(ctx, len(x.grid.models), func(m int) error {
		fits := slices.DeleteFunc(slices.Clone(x.grid.models[m]), func(i int) bool { return !trials[i].pending })
		if len(fits) == 0 {
			return nil
		}
		err := failure
		if err == nil {
			err = x.models.admit(ctx, costs[m].Memory, func() error { return x.score(ctx, s.fold, v, p, fits, trials) })
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		for _, i := range fits {
			trials[i].pending, trials[i].err = false, err
			x.ledger.compute(stageScore, trials[i].key)
		}
		if err != nil { // what failed was tried, and must not pass for cached
			x.planInputs(s, projection, modelKey(v.key, s.fold, methodLine(x.grid.fits[fits[0]].Model())), true)
		}
		x.advance(len(fits))
		return nil
	})
}
