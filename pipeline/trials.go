package pipeline

import (
	"cmp"
	"context"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/score"
)

// score is the score stage behind the cache: it computes the trials of fits that share a model.
func (r *runner) score(ctx context.Context, f *fold, v *view, p *fit.Problem, fits []int, trials []trial) error {
	variants := make([]stages.Spec, len(fits))
	for i, place := range fits {
		variants[i] = r.grid.fits[place]
	}
	model, err := r.model(ctx, f, v, p, variants[0])
	if err != nil {
		return err
	}
	records, err := r.computeRecords(ctx, f, fitted{v, p, model}, variants, false)
	if err != nil {
		return err
	}
	label := v.label + " " + variants[0].Model().Canonical()
	for i, rec := range records {
		t, data := &trials[fits[i]], rec.encode()
		r.scope.Put(stageScore, t.key, label, data)
		r.finish(t, rec, len(data))
	}
	return nil
}

// mostAbridgedValues bounds the training features of a trial whose record is abridged.
// Beyond it, scoring again even now and then would cost more than all the smaller records save.
const mostAbridgedValues = 1 << 20

// computeRecords returns the records as they are stored or, if whole is set, with every pair's score.
func (r *runner) computeRecords(ctx context.Context, f *fold, m fitted, variants []stages.Spec, whole bool) ([]*record, error) {
	present, _ := r.trainingClasses(f)
	truth := make([]int, len(f.Test))
	for i, row := range f.Test {
		truth[i] = r.data.Index.Labels[row]
	}
	tallies := make([]*score.Tally, len(variants))
	for i := range tallies {
		tallies[i] = score.NewTally(truth, present)
	}
	err := m.model.Scores(ctx, m.problem, m.view.find(f.Test), variants, func(b fit.Batch) error {
		tallies[b.Variant].Add(b.First, b.Scores, b.Evidence)
		return nil
	})
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	outcome := (*score.Tally).Abridged
	if whole || len(m.problem.Train)*m.model.Columns() > mostAbridgedValues {
		outcome = (*score.Tally).Outcome
	}
	records, notes := make([]*record, len(variants)), m.notes()
	for i, variant := range variants {
		records[i] = &record{outcome: outcome(tallies[i]), dims: m.model.Dims(variant), notes: notes}
	}
	return records, nil
}

// recordOf returns a finished trial's record, or its failure. If it was left to the cache,
// and a gc has taken it since, it is computed again.
func (r *runner) recordOf(ctx context.Context, c cell, f *fold) (*record, error) {
	t := r.trialOf(c, f)
	if t.record != nil || t.err != nil {
		return t.record, t.err
	}
	if rec, _, ok := r.cachedRecord(t.key); ok {
		return rec, nil
	}
	r.ledger.compute(stageScore, t.key)
	return r.recompute(ctx, c, f, false)
}

// wholeRecordOf is [runner.recordOf] with every pair's score, for the rare figure that abridged records leave
// undecided. It scores the trial again, and caches that beside the step.
func (r *runner) wholeRecordOf(ctx context.Context, c cell, f *fold) (*record, error) {
	key := store.NewKey("all pairs", r.trialOf(c, f).key.String())
	if rec, _, ok := r.cachedRecord(key); ok {
		return rec, nil
	}
	rec, err := r.recompute(ctx, c, f, true)
	if err == nil {
		r.scope.Put(stageScore, key, "all the pairs of a step", rec.encode())
	}
	return rec, err
}

// recompute scores one cell on one fold, whatever the cache has for that trial.
func (r *runner) recompute(ctx context.Context, c cell, f *fold, whole bool) (*record, error) {
	fitted, err := r.fitCell(ctx, c, f, false)
	if err != nil {
		return nil, err
	}
	records, err := r.computeRecords(ctx, f, fitted, r.grid.fits[c.fit:c.fit+1], whole)
	if err != nil {
		return nil, err
	}
	return records[0], nil
}
