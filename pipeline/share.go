package pipeline

import (
	"context"
	"fmt"

	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/internal/schedule"
)

// Share is part Index, counted from 0, of Count parts of a run.
type Share = schedule.Share

// ShareResult counts the steps of a share, and holds its failures.
type ShareResult = schedule.ShareResult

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
	ctx, s, err := admit(ctx, e, plan.Access{})
	if err != nil {
		return nil, err
	}
	defer s.Close()
	return s.RunShare(ctx, share)
}
