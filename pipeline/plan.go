package pipeline

import (
	"context"

	"example.com/runpipe/internal/parallel"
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
	ctx, r, err := newRunner(ctx, e)
	if err != nil {
		return nil, err
	}
	defer r.close()
	est, err := r.prepare(ctx, access{readOnly: true})
	if err != nil {
		return nil, err
	}
	if err := r.planSheets(ctx, nil); err != nil {
		return nil, err
	}
	f := &Forecast{
		Dataset: describe(r.data), Stages: r.explain(), Notes: r.events.notes,
		Cells: len(r.grid.cells(len(r.splits))), Folds: len(r.allFolds()),
		Memory: min(est.peak(parallel.Workers(ctx)), int64(r.budget)),
	}
	f.Disk = r.diskBytes(est, f.Stages)
	return f, nil
}

// diskBytes scales each stage's whole output by the share of its steps that are to be computed.
func (r *runner) diskBytes(est *estimate, s Stages) int64 {
	var tables, models, records int64
	for id := range r.sheets {
		for p := range r.grid.projections {
			cost := est.of(id, p)
			tables += cost.disk + cost.sharedDisk/int64(len(r.sheets)/len(r.inputs))
			for _, model := range cost.models {
				models += model.Disk
			}
			records += int64(len(r.grid.fits)) * recordBytes(id.fold)
		}
	}
	share := func(bytes int64, steps Steps) int64 {
		return int64(float64(bytes) * float64(steps.Computed) / float64(max(steps.Computed+steps.Cached, 1)))
	}
	return share(r.pixelBytes(), s.Load) + share(tables, s.Project) + share(models, s.Fit) + share(records, s.Score)
}
