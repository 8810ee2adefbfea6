package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"example.com/runpipe/pipeline/internal/dataset"
)

// Unfinished is the error of [Collect] for an experiment whose shares have work left.
type Unfinished struct {
	// Load is set if images are still to be decoded. The steps are then not yet known.
	Load bool
	// Shares lists those that have steps to compute, and Steps counts the cells on folds that are not scored.
	Shares []int
	Steps  int
}

func (u *Unfinished) Error() string {
	if u.Load {
		return dataset.ErrNotCached.Error()
	}
	return fmt.Sprintf("the cache lacks %d of the scored steps", u.Steps)
}

// Collect is [Run] for a host that leaves the work to count shares: it writes the results if every
// step is in the cache or among the failures that the shares met. If not, its error is an [*Unfinished].
func Collect(ctx context.Context, e Experiment, count int, failed Failures) (*Results, error) {
	ctx, r, err := newShareRunner(ctx, e, Share{0, count})
	if err != nil {
		return nil, err
	}
	defer r.close()
	if err := r.survey(ctx, access{}, count, failed); err != nil {
		return nil, err
	}
	out, err := r.claimOut()
	if err != nil {
		return nil, err
	}
	return r.conclude(ctx, out)
}

// Survey returns the [*Unfinished] that [Collect] would, or nil, and writes nothing.
func Survey(ctx context.Context, e Experiment, count int, failed Failures) error {
	ctx, r, err := newShareRunner(ctx, e, Share{0, count})
	if err != nil {
		return err
	}
	defer r.close()
	return r.survey(ctx, access{readOnly: true}, count, failed)
}

func (r *runner) survey(ctx context.Context, a access, count int, failed Failures) error {
	a.load = dataset.OpenCached
	est, err := r.outline(ctx, a)
	if errors.Is(err, dataset.ErrNotCached) {
		return &Unfinished{Load: true}
	} else if err != nil {
		return err
	}
	if err := r.planSheets(ctx, nil); err != nil {
		return err
	}
	left, shares := new(Unfinished), map[int]bool{}
	for u, owner := range r.divide(est, count) {
		for _, i := range r.grid.models[u.model] {
			t := &r.sheets[u.sheetID].trials[u.projection][i]
			if reason, ok := failed[t.key.String()]; ok && t.pending {
				t.pending, t.err = false, errors.New(reason)
			} else if t.pending {
				left.Steps, shares[owner] = left.Steps+1, true
			}
		}
	}
	if left.Shares = slices.Sorted(maps.Keys(shares)); left.Steps > 0 {
		return left
	}
	return nil
}

// outline is [runner.prepare] for a host that computes nothing, and whose memory is therefore no limit.
func (r *runner) outline(ctx context.Context, a access) (*estimate, error) {
	if err := r.open(ctx, a); err != nil {
		return nil, err
	}
	if err := r.makeSplits(); err != nil {
		return nil, err
	}
	return r.estimateFolds(r.allFolds())
}
