package schedule

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/internal/step"
)

// Share is part Index, counted from 0, of Count parts of a run.
type Share struct{ Index, Count int }

// Validate refuses a share that does not exist.
func (s Share) Validate() error {
	if s.Index < 0 || s.Index >= s.Count {
		return config.Usagef("there is no share %d/%d; I counts from 0, and stays below N", s.Index, s.Count)
	}
	return nil
}

// ShareResult is what a share did.
type ShareResult struct {
	Stages step.Counts
	Failed Failures
}

// Failures says why trials failed, by their keys. The cache keeps no failures, so
// this is how another host tells a trial that cannot be computed from one that never ran.
type Failures map[string]string

// RunShare computes the missing trials of one share. If a cell fails, it finishes the others, and returns both a result and an error.
func (s *Schedule) RunShare(ctx context.Context, share Share) (*ShareResult, error) {
	if err := s.Store.Err(); err != nil {
		return nil, err // the cache is a share's only output
	}
	owners := s.divide(share.Count)
	if err := s.survey(ctx, func(u unit) bool { return owners[u] == share.Index }); err != nil {
		return nil, err
	}
	if err := s.Execute(ctx); err != nil {
		return nil, err
	}
	s.Store.Flush()
	result := &ShareResult{Stages: s.Cache.Ledger.Counts(), Failed: Failures{}}
	for t := range s.allTrials() {
		if t.failure != nil {
			result.Failed[t.key.String()] = t.failure.Error()
		}
	}
	return result, errors.Join(s.Store.Err(), s.firstFailure())
}

// firstFailure returns the failure of the earliest cell that has one on an outer fold, or on its calibration fold.
func (s *Schedule) firstFailure() error {
	for _, c := range s.Grid.Cells() {
		for _, f := range slices.DeleteFunc(slices.Clone(s.SplitOf(c).Outer), (*plan.Fold).Untested) {
			err := s.trial(c, f).failure
			if err == nil && f.Calibration != nil {
				f = f.Calibration
				err = s.trial(c, f).failure
			}
			if err != nil {
				return fmt.Errorf("%s with %s, %s: %w", s.Grid.At(c, config.Project).Name, s.Grid.At(c, config.Fit).Name, f.Title, err)
			}
		}
	}
	return nil
}

// Missing returns the number of trials that are missing after a survey, and which of count shares they belong to.
func (s *Schedule) Missing(count int) (trials int, shares []int) {
	unfinished := map[int]bool{}
	for u, owner := range s.divide(count) {
		for _, place := range s.Grid.Models[u.model] {
			if s.trials[u.foldID][u.projection][place].missing {
				trials, unfinished[owner] = trials+1, true
			}
		}
	}
	return trials, slices.Sorted(maps.Keys(unfinished))
}
