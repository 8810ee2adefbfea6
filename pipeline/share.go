package pipeline

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"example.com/runpipe/pipeline/internal/dataset"
)

// Share is part Index, counted from 0, of Count parts of a run.
type Share struct{ Index, Count int }

// ParseShare parses I/N.
func ParseShare(text string) (s Share, err error) {
	_, err = fmt.Sscanf(text, "%d/%d", &s.Index, &s.Count)
	if err != nil || fmt.Sprintf("%d/%d", s.Index, s.Count) != text {
		return s, usagef("%q is not a share; write I/N, as in 0/4", text)
	}
	return s, s.validate()
}

func (s Share) validate() error {
	if s.Index < 0 || s.Index >= s.Count {
		return usagef("there is no share %d/%d; I counts from 0, and stays below N", s.Index, s.Count)
	}
	return nil
}

// JobsDir returns the folder for the scripts and logs of e's jobs on a cluster.
func (e *Experiment) JobsDir() string { return filepath.Join(e.ArtifactsDir(), "jobs") }

// ShareResult is what a share did.
type ShareResult struct {
	Stages
	Failed Failures
}

// Failures says why steps failed, by their keys. The cache keeps no failures,
// so this is how [Collect] tells a step that cannot be computed from one that never ran.
type Failures map[string]string

// newShareRunner is [newRunner] for a command that works on one of several shares.
func newShareRunner(ctx context.Context, e Experiment, share Share) (context.Context, *runner, error) {
	if err := share.validate(); err != nil {
		return nil, nil, err
	}
	return newRunner(ctx, e)
}

// RunShare computes one fixed share of e's steps into the cache, and writes no results.
// Once every share has run, in any order and on any host, [Run] finds nothing left to compute.
// If a cell fails, RunShare finishes the others, and returns both a result and an error.
func RunShare(ctx context.Context, e Experiment, share Share) (*ShareResult, error) {
	ctx, r, err := newShareRunner(ctx, e, share)
	if err != nil {
		return nil, err
	}
	defer r.close()
	est, err := r.prepare(ctx, access{})
	if err != nil {
		return nil, err
	}
	if err := r.cache.Err(); err != nil {
		return nil, err // the cache is a share's only output
	}
	owners := r.divide(est, share.Count)
	if err := r.planSheets(ctx, func(u unit) bool { return owners[u] == share.Index }); err != nil {
		return nil, err
	}
	if err := r.execute(ctx, est); err != nil {
		return nil, err
	}
	r.cache.Flush()
	return &ShareResult{r.ledger.stages(), r.failures()}, errors.Join(r.cache.Err(), r.firstFailure())
}

func (r *runner) failures() Failures {
	failed := Failures{}
	for _, s := range r.sheets {
		for _, trials := range s.trials {
			for _, t := range trials {
				if t.err != nil {
					failed[t.key.String()] = t.err.Error()
				}
			}
		}
	}
	return failed
}

// firstFailure returns the failure of the earliest cell that has one on an outer fold.
func (r *runner) firstFailure() error {
	for _, c := range r.grid.cells(len(r.splits)) {
		for _, f := range r.splits[c.split].folds {
			if !f.untested() && r.trialOf(c, f).err != nil {
				return fmt.Errorf("%v with %v, %s: %w", r.grid.projections[c.projection], r.grid.fits[c.fit], f.name, r.trialOf(c, f).err)
			}
		}
	}
	return nil
}

// LoadShare decodes one fixed share of e's images into the cache. Share 0/1 also checks
// the dataset as a whole, and leaves the files' digests, so that later runs need not read them.
func LoadShare(ctx context.Context, e Experiment, share Share) (*ShareResult, error) {
	ctx, r, err := newShareRunner(ctx, e, share)
	if err != nil {
		return nil, err
	}
	defer r.close()
	if share.Count == 1 {
		err = r.open(ctx, access{})
	} else {
		r.openCache(access{})
		err = dataset.Decode(ctx, r.e.Dataset, r.datasetOptions(), share.Index, share.Count)
	}
	if err != nil {
		return nil, err
	}
	r.cache.Flush()
	return &ShareResult{Stages: r.ledger.stages()}, r.cache.Err()
}
