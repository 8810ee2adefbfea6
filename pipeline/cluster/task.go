package cluster

import (
	"cmp"
	"context"
	"fmt"

	"example.com/runpipe/internal/slurm"
	"example.com/runpipe/pipeline"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/dataset"
	"example.com/runpipe/pipeline/internal/plan"
)

// A job asks for 1/headroom more memory than its budget.
const headroom = 8

// FitAllocation sets e's workers and memory, where it has none, to those of the Slurm job that
// this process runs in. Unless the site confines its jobs, the system would offer the whole node.
func FitAllocation(e pipeline.Experiment) pipeline.Experiment {
	cpus, memory := slurm.Allocation()
	e.Workers = cmp.Or(e.Workers, cpus)
	if e.Memory == "" && memory > 0 {
		e.Memory = fmt.Sprint(max(1, (memory>>20)*headroom/(headroom+1)), "MiB")
	}
	return e
}

// RunTask is what a stage's script does. It runs in the submission's folder.
func RunTask(ctx context.Context, e pipeline.Experiment, stage string, share pipeline.Share) (*pipeline.ShareResult, error) {
	if stage != stageShare {
		return loadShare(ctx, e, share)
	}
	result, err := pipeline.RunShare(ctx, e, share)
	if result != nil && len(result.Failed) > 0 {
		if err := writeJSON(fmt.Sprint(failuresPrefix, share.Index, ".json"), result.Failed); err != nil {
			return result, err
		}
	}
	return result, err
}

// loadShare decodes one fixed share of e's images into the cache. Share 0/1 also checks
// the dataset as a whole, and leaves the files' digests, so that later runs need not read them.
func loadShare(ctx context.Context, e pipeline.Experiment, share pipeline.Share) (*pipeline.ShareResult, error) {
	setup, err := config.Check(config.Experiment(e))
	if err != nil {
		return nil, err
	}
	ctx, w := plan.Open(ctx, setup, plan.Access{})
	defer w.Close()
	if share.Count == 1 {
		_, err = plan.Build(ctx, w, plan.NoFolds)
	} else {
		err = dataset.Decode(ctx, e.Dataset, w.DatasetOptions(), share.Index, share.Count)
	}
	if err != nil {
		return nil, err
	}
	w.Store.Flush()
	return &pipeline.ShareResult{Stages: w.Cache.Ledger.Counts()}, w.Store.Err()
}
