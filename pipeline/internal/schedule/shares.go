package schedule

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/plan"
)

// Failures says why trials failed, by their keys. The cache keeps no failures, so
// this is how another host tells a trial that cannot be computed from one that never ran.
type Failures = map[string]string

// CompleteShare is [Schedule.Complete] for the trials of one of count shares.
func (s *Schedule) CompleteShare(ctx context.Context, index, count int) error {
	owners := s.divide(count)
	if err := s.survey(ctx, func(u unit) bool { return owners[u] == index }, readTrial); err != nil {
		return err
	}
	return s.Execute(ctx)
}

// Failures returns those of all the trials.
func (s *Schedule) Failures() Failures {
	failed := Failures{}
	for t := range s.allTrials() {
		if t.failure != nil {
			failed[t.key.String()] = t.failure.Error()
		}
	}
	return failed
}

// FirstFailure returns the failure of the earliest cell that has one on an outer fold, or on its calibration fold.
func (s *Schedule) FirstFailure() error {
	for _, c := range s.Plan.Grid.Cells() {
		for _, f := range slices.DeleteFunc(slices.Clone(s.Plan.SplitOf(c).Outer), (*plan.Fold).Untested) {
			err := s.trial(c, f).failure
			if err == nil && f.Calibration != nil {
				f = f.Calibration
				err = s.trial(c, f).failure
			}
			for _, block := range f.Blocks {
				err = cmp.Or(err, s.trial(c, block).failure)
			}
			if err != nil {
				grid := s.Plan.Grid
				return fmt.Errorf("%s with %s, %s: %w", grid.At(c, config.Project).Name, grid.At(c, config.Fit).Name, f.Title, err)
			}
		}
	}
	return nil
}

// UnfinishedShares lists those of count shares that have trials missing after a survey.
func (s *Schedule) UnfinishedShares(count int) []int {
	unfinished := map[int]bool{}
	for u, owner := range s.divide(count) {
		for _, place := range s.Plan.Grid.Models[u.model] {
			if s.trials[u.foldID][u.projection][place].missing {
				unfinished[owner] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(unfinished))
}
