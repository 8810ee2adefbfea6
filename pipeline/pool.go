package pipeline

import (
	"context"
	"fmt"

	"example.com/runpipe/stages/score"
)

// pooled is the records on all the folds of a split, and their summary.
type pooled struct {
	summary  *score.Summary
	outcomes []*score.Outcome // nil for a fold with nothing to test
	dims     int
	notes    []string
}

// pool gathers one cell's records.
func (r *runner) pool(ctx context.Context, c cell) (pooled, error) {
	return r.poolCells(ctx, r.splits[c.split], func(int) cell { return c })
}

// poolCells gathers and summarizes, from each fold of s, the record of the cell that cellOn names.
func (r *runner) poolCells(ctx context.Context, s *split, cellOn func(fold int) cell) (pooled, error) {
	from := func(recordOf recordFunc) (pooled, error) {
		p, err := s.records(ctx, cellOn, recordOf)
		if err == nil {
			p.summary = score.Summarize(&r.data.Index, s.Folds, p.outcomes)
		}
		return p, err
	}
	p, err := from(r.recordOf)
	if err == nil && p.summary.Undecided() {
		return from(r.wholeRecordOf)
	}
	return p, err
}

type recordFunc func(context.Context, cell, *fold) (*record, error)

// records is [runner.poolCells] without the summary.
func (s *split) records(ctx context.Context, cellOn func(fold int) cell, recordOf recordFunc) (pooled, error) {
	p := pooled{outcomes: make([]*score.Outcome, len(s.folds))}
	for i, f := range s.folds {
		if f.untested() {
			continue
		}
		rec, err := recordOf(ctx, cellOn(i), f)
		if err != nil && len(s.folds) > 1 {
			err = fmt.Errorf("%s: %w", f.name, err)
		}
		if err != nil {
			return pooled{}, err
		}
		p.outcomes[i], p.dims, p.notes = rec.outcome, max(p.dims, rec.dims), append(p.notes, rec.notes...)
	}
	return p, nil
}
