package pipeline

import (
	"context"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/internal/results"
)

// Forecast is what a run would do.
type Forecast struct {
	Dataset Dataset `json:"dataset"`
	Stages  Stages  `json:"stages"`
	Cells   int     `json:"cells"`
	Folds   int     `json:"folds"`
	// Memory and Disk are rough: the bytes at the run's peak, and those that it would add to the cache.
	Memory int64    `json:"memory_bytes"`
	Disk   int64    `json:"disk_bytes"`
	Notes  []string `json:"notes,omitempty"`
}

// Plan works out what [Run] would compute and why. It writes nothing. It does decode
// the images that the cache lacks, because the folds depend on which of them are sound.
func Plan(ctx context.Context, e Experiment) (*Forecast, error) {
	ctx, s, err := admit(ctx, e, plan.Access{ReadOnly: true})
	if err != nil {
		return nil, err
	}
	p := s.Plan
	defer p.Close()
	if err := s.Glance(ctx); err != nil {
		return nil, err
	}
	f := &Forecast{
		Dataset: results.Describe(p.Data), Stages: p.Explain(), Notes: p.Log.Notes(), Cells: p.Grid.Len(), Folds: len(p.Folds()),
		Memory: min(s.Peak(parallel.Workers(ctx)), int64(p.Budget)), Disk: p.Cache.Ledger.Disk(),
	}
	f.Disk += p.PixelBytes() / int64(max(f.Stages.Load.Computed+f.Stages.Load.Cached, 1)) * int64(f.Stages.Load.Computed)
	return f, nil
}
