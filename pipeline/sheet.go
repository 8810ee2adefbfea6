package pipeline

import (
	"cmp"
	"context"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/internal/wire"
	"example.com/runpipe/stages/project"
	"example.com/runpipe/stages/score"
)

type sheetID struct {
	in   *input
	fold *fold
}

// sheet is all the trials of one input on one fold.
type sheet struct {
	sheetID
	trials [][]trial // by projection, then by fit
}

// trial is one cell on one fold: a step of the score stage.
type trial struct {
	key     store.Key
	pending bool    // to be computed
	record  *record // nil if it is pending, has failed, or is only in the cache
	err     error
}

// record is a finished trial.
type record struct {
	outcome *score.Outcome
	dims    int      // the discriminants used
	notes   []string // of the basis and the model, kept here so that a hit repeats them
}

// encode puts the rest after the outcome, where there is mostly room for it without a copy.
func (rec *record) encode() []byte {
	return wire.AppendStrings(wire.AppendInt(rec.outcome.Bytes(), rec.dims), rec.notes)
}

// cachedRecord returns a trial's record and its size in bytes.
func (r *runner) cachedRecord(key store.Key) (*record, int, bool) {
	data, ok := r.scope.Get(stageScore, key)
	if !ok {
		return nil, 0, false
	}
	outcome, rest, err := score.ViewOutcome(data)
	fields := wire.NewReader(rest)
	rec := &record{outcome: outcome, dims: fields.Int(), notes: fields.Strings()}
	return rec, len(data), cmp.Or(err, fields.Err()) == nil
}

// finish marks t as done. Its record stays in memory while there is room, or if the cache cannot keep it.
func (r *runner) finish(t *trial, rec *record, bytes int) {
	t.pending = false
	if r.heldBytes.Add(int64(bytes)) <= r.budget.records() || r.cache.Err() != nil {
		t.record = rec
	}
}

// planSheets names every step, and finds which trials the cache already has.
// If chosen is not nil, the models that it refuses are left out.
func (r *runner) planSheets(ctx context.Context, chosen func(unit) bool) error {
	var sheets []*sheet
	folds := r.allFolds()
	for _, in := range r.inputs {
		for _, f := range folds {
			s := &sheet{sheetID: sheetID{in, f}}
			r.sheets[s.sheetID], sheets = s, append(sheets, s)
		}
	}
	variants, modelLines := make([]string, len(r.grid.fits)), make([]string, len(r.grid.models))
	for m, fits := range r.grid.models {
		modelLines[m] = methodLine(r.grid.fits[fits[0]].Model())
		for _, i := range fits {
			variants[i] = r.grid.fits[i].Canonical()
		}
	}
	return parallel.For(ctx, len(sheets), func(i int) error {
		s := sheets[i]
		s.trials = make([][]trial, len(r.grid.projections))
		for p, chain := range r.grid.projections {
			s.trials[p] = make([]trial, len(r.grid.fits))
			features := r.featuresKey(s.in, s.fold, chain)
			for m, fits := range r.grid.models {
				if chosen != nil && !chosen(unit{s.sheetID, p, m}) {
					continue
				}
				model, pending := modelKey(features, s.fold, modelLines[m]), false
				for _, i := range fits {
					t := &s.trials[p][i]
					t.key, t.pending = scoreKey(model, s.fold, variants[i]), true
					if rec, bytes, ok := r.cachedRecord(t.key); ok {
						r.finish(t, rec, bytes)
					}
					pending = pending || t.pending
					r.ledger.record(stageScore, t.key, t.pending && r.cache.ReadOnly)
				}
				r.planInputs(s, p, model, pending && r.cache.ReadOnly)
			}
		}
		return nil
	})
}

// planInputs records the model and the tables that some trials rest on. If predict is set,
// the trials are still to be computed by a later run, which will also compute those that are missing.
func (r *runner) planInputs(s *sheet, projection int, model store.Key, predict bool) {
	r.ledger.record(stageFit, model, predict && !r.scope.Has(stageFit, model))
	for _, part := range r.grid.projections[projection] {
		if !project.IsView(part) {
			key := r.tableKey(s.in, s.fold, part)
			present := r.scope.HasFile(key) && r.scope.Has(stageProject, key) // gc must see a table and its basis used together
			r.ledger.record(stageProject, key, predict && !present)
		}
	}
}

// pendingCount counts the trials of some projections that are still to be computed.
func (s *sheet) pendingCount(projections ...int) (n int) {
	for _, p := range projections {
		for i := range s.trials[p] {
			if s.trials[p][i].pending {
				n++
			}
		}
	}
	return n
}

func (r *runner) trialOf(c cell, f *fold) *trial {
	return &r.sheets[sheetID{r.inputOf(c), f}].trials[c.projection][c.fit]
}
