package pipeline

import (
	"context"
	"errors"
	"fmt"

	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/internal/runfiles"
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
	Stages Stages
	// Failed says why the steps that could not be computed failed, by their keys.
	Failed map[string]string
}

// ParseShare parses I/N.
func ParseShare(text string) (s Share, err error) {
	_, err = fmt.Sscanf(text, "%d/%d", &s.Index, &s.Count)
	if err != nil || fmt.Sprintf("%d/%d", s.Index, s.Count) != text {
		return s, config.Usagef("%q is not a share; write I/N, as in 0/4", text)
	}
	return s, s.Validate()
}

// RunShare computes one fixed share of e's steps into the cache, and writes no results.
// Once every share has run, in any order and on any host, [Run] finds nothing left to compute.
// If a cell fails, RunShare finishes the others, and returns both a result and an error.
func RunShare(ctx context.Context, e Experiment, share Share) (*ShareResult, error) {
	if err := share.Validate(); err != nil {
		return nil, err
	}
	return runfiles.Attempt(config.Experiment(e), func() (*ShareResult, error) { return computeShare(ctx, e, share) })
}

func computeShare(ctx context.Context, e Experiment, share Share) (*ShareResult, error) {
	ctx, s, err := admit(ctx, e, plan.Access{})
	if err != nil {
		return nil, err
	}
	p := s.Plan
	defer p.Close()
	if err := p.Store.Err(); err != nil {
		return nil, err // the cache is a share's only output
	}
	if err := s.CompleteShare(ctx, share.Index, share.Count); err != nil {
		return nil, err
	}
	p.Store.Flush()
	return &ShareResult{Stages: p.Cache.Ledger.Counts(), Failed: s.Failures()}, errors.Join(p.Store.Err(), s.FirstFailure())
}
