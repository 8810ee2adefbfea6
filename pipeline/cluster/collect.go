package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"example.com/runpipe/pipeline"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/dataset"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/internal/results"
	"example.com/runpipe/pipeline/internal/schedule"
)

// This file is the submitting host's view of a run. That host decodes no dataset and computes no step, so its memory is no limit.

// unfinished is the error for an experiment whose shares have work left.
type unfinished struct {
	// Load is set if images are still to be decoded. The steps are then not yet known.
	Load bool
	// Shares lists those that have steps to compute, and Steps counts the cells on folds that are not scored.
	Shares []int
	Steps  int
}

func (u *unfinished) Error() string {
	if u.Load {
		return dataset.ErrNotCached.Error()
	}
	return fmt.Sprintf("the cache lacks %d of the scored steps", u.Steps)
}

// collect writes the results if every trial is either in the cache or known to have failed. If not, its error
// is an [*unfinished], for a run that is cut into count shares. With read-only access it only looks, and returns no results.
func collect(
	ctx context.Context, e pipeline.Experiment, access plan.Access, count int, failed schedule.Failures,
) (*pipeline.Results, error) {
	access.Images = plan.RefuseMissing
	ctx, p, err := plan.Start(ctx, config.Experiment(e), access)
	if errors.Is(err, dataset.ErrNotCached) {
		return nil, &unfinished{Load: true}
	} else if err != nil {
		return nil, err
	}
	defer p.Close()
	s := schedule.New(p, p.Folds())
	s.Failed = failed
	if err := s.Survey(ctx); err != nil {
		return nil, err
	}
	if steps := s.MissingTrials(); steps > 0 {
		return nil, &unfinished{Shares: s.UnfinishedShares(count), Steps: steps}
	}
	if access.ReadOnly {
		return nil, nil
	}
	out, err := results.Claim(p)
	if err != nil {
		return nil, err
	}
	return results.Write(ctx, s, out)
}

// estimateNeeds works out the needs of shares that each have so many workers. If the experiment sets a budget, that is the Memory.
// It writes nothing, and decodes only a few images.
func estimateNeeds(ctx context.Context, e pipeline.Experiment, workers int) (schedule.Needs, error) {
	const modestBudget = "4GiB" // This host's own may be far larger, and an estimate grows with the budget.
	guess := config.Experiment(e)
	guess.Memory = cmp.Or(e.Memory, modestBudget)
	guess.OnNote = nil // The notes would describe images that were only guessed at.
	_, p, err := plan.Start(ctx, guess, plan.Access{ReadOnly: true, Images: plan.GuessAll})
	if err != nil && e.SkipBad {
		// A split file or a joined table need not list the bad files, which only decoding finds.
		_, p, err = plan.Start(ctx, guess, plan.Access{ReadOnly: true})
	}
	if err != nil {
		return schedule.Needs{}, err
	}
	defer p.Close()
	s, refusal := schedule.Admit(p, p.Folds())
	needs := s.Needs(workers)
	if e.Memory == "" {
		return needs, nil
	}
	needs.Memory = int64(p.Budget)
	return needs, refusal
}
