// Package schedule decides when a plan's steps run: which are missing, in what order they
// go, how many fit in memory at once, and which of several shares each belongs to.
package schedule

import (
	"context"
	"errors"
	"iter"
	"sync/atomic"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/internal/step"
)

// Schedule knows the state of every trial of a plan, that is, of every cell on every fold.
//
// [Schedule.Survey] finds the trials that the cache lacks, [Schedule.Execute] computes them, and [Schedule.Record] then gives
// any trial's record or failure. A dry run stops after the survey, and a share surveys only its own part.
type Schedule struct {
	Plan *plan.Plan
	// Failed, if set before the survey, is the failures that shares have met. Those trials are then not missing.
	Failed Failures

	folds       []*plan.Fold
	batches     [][]batch // by input
	bookkeeping int64     // see [Schedule.bookkeepingBytes]

	trials    map[foldID][][]trial // by projection, then by fit
	heldBytes atomic.Int64         // of the records that the trials hold
}

// foldID names the steps of one input on one fold.
type foldID struct {
	input *plan.Input
	fold  *plan.Fold
}

// trial is the state of one cell on one fold.
type trial struct {
	key     store.Key
	missing bool         // still to be computed
	record  *plan.Record // nil if it is missing, has failed, or is left in the cache to save memory
	failure error
}

// New works out what the given folds of a plan will take.
func New(p *plan.Plan, folds []*plan.Fold) *Schedule {
	s := &Schedule{Plan: p, folds: folds, trials: map[foldID][][]trial{}}
	s.makeBatches()
	return s
}

// Admit is [New] for a command that computes, and so refuses folds that cannot stay within the memory budget.
// It returns the schedule even then.
func Admit(p *plan.Plan, folds []*plan.Fold) (*Schedule, error) {
	s := New(p, folds)
	return s, p.Budget.Admit(s.Peak(1), s.advice())
}

// Survey enters every step in the ledger, and finds which trials the cache lacks. It reads the others, so a damaged one counts as missing.
func (s *Schedule) Survey(ctx context.Context) error { return s.survey(ctx, everyUnit, readTrial) }

// Glance is a [Schedule.Survey] that reads no trial, and takes the cache's word for which it has.
func (s *Schedule) Glance(ctx context.Context) error { return s.survey(ctx, everyUnit, findTrial) }

func everyUnit(unit) bool { return true }

// A lookup reports whether the cache has a trial, and may return its record.
type lookup func(context.Context, *step.Step[*plan.Record]) (*plan.Record, bool)

func readTrial(ctx context.Context, t *step.Step[*plan.Record]) (*plan.Record, bool) {
	return t.Load(ctx)
}
func findTrial(_ context.Context, t *step.Step[*plan.Record]) (*plan.Record, bool) {
	return nil, t.Cached()
}

func (s *Schedule) survey(ctx context.Context, chosen func(unit) bool, look lookup) error {
	var ids []foldID
	for _, in := range s.Plan.Inputs {
		for _, f := range s.folds {
			ids = append(ids, foldID{in, f})
			s.trials[foldID{in, f}] = make([][]trial, len(s.Plan.Grid.Axes[config.Project]))
		}
	}
	return parallel.For(ctx, len(ids), func(i int) error {
		steps, byProjection := s.Plan.Steps(ids[i].input, ids[i].fold), s.trials[ids[i]]
		for p := range byProjection {
			byProjection[p] = make([]trial, len(s.Plan.Grid.Axes[config.Fit]))
			projection := steps.Projection(p)
			for m, places := range s.Plan.Grid.Models {
				if !chosen(unit{ids[i], p, m}) {
					continue
				}
				for j, step := range projection.Fits(places).Trials {
					record, cached := look(ctx, step)
					t := trial{key: step.Key, missing: !cached, record: s.holdIfRoom(record)}
					if t.missing && len(s.Failed) > 0 && s.Failed[t.key.String()] != "" {
						t.missing, t.failure = false, errors.New(s.Failed[t.key.String()])
					}
					step.Survey(t.missing)
					byProjection[p][places[j]] = t
				}
			}
		}
		return nil
	})
}

// holdIfRoom returns record while there is room for it in memory, or if the cache cannot keep it. Otherwise it returns nil.
func (s *Schedule) holdIfRoom(record *plan.Record) *plan.Record {
	if record == nil {
		return nil
	}
	if s.heldBytes.Add(record.Size()) <= s.Plan.Spare.Records() || s.Plan.Store.Err() != nil {
		return record
	}
	return nil
}

func (s *Schedule) trial(c config.Cell, f *plan.Fold) *trial {
	return &s.trials[foldID{s.Plan.InputOf(c), f}][c[config.Project]][c[config.Fit]]
}

// allTrials visits every trial, in no fixed order.
func (s *Schedule) allTrials() iter.Seq[*trial] {
	return func(yield func(*trial) bool) {
		for _, byProjection := range s.trials {
			for _, trials := range byProjection {
				for i := range trials {
					if !yield(&trials[i]) {
						return
					}
				}
			}
		}
	}
}

// MissingTrials counts the trials that a survey found missing, and that are not yet computed.
func (s *Schedule) MissingTrials() (count int) {
	for t := range s.allTrials() {
		if t.missing {
			count++
		}
	}
	return count
}

// Record returns a trial's record, or why it failed.
// One that was left in the cache is read back, or computed again if it has gone since.
func (s *Schedule) Record(ctx context.Context, c config.Cell, f *plan.Fold) (*plan.Record, error) {
	if t := s.trial(c, f); t.record != nil || t.failure != nil {
		return t.record, t.failure
	}
	return s.Plan.CellSteps(c, f).Trials[0].Get(ctx)
}
