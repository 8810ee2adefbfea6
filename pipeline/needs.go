package pipeline

import (
	"context"
	"slices"

	"example.com/runpipe/pipeline/internal/dataset"
)

// Needs is what an experiment's shares should ask a scheduler for.
type Needs struct {
	// Memory is a budget, in bytes, within which no worker of any share waits for memory.
	Memory int64
	// LoadShares is how many calls of [LoadShare] the images are worth.
	LoadShares int
	// MostShares is the most shares that [RunShare] has work for.
	MostShares int
}

// EstimateNeeds works out the needs of shares that each have so many workers.
// It writes nothing, and decodes only a few images. If e sets a budget, that is the Memory.
func EstimateNeeds(ctx context.Context, e Experiment, workers int) (Needs, error) {
	e.OnNote = nil // they would be about a guess
	needs, err := estimateNeeds(ctx, e, workers, access{readOnly: true, load: dataset.Sketch})
	if err != nil && e.SkipBad {
		// A split file or a joined table need not list the bad files, which only decoding finds.
		return estimateNeeds(ctx, e, workers, access{readOnly: true})
	}
	return needs, err
}

func estimateNeeds(ctx context.Context, e Experiment, workers int, a access) (Needs, error) {
	const imagesPerLoad, pixelsPerLoad = 10_000, 1 << 30
	ctx, r, err := newRunner(ctx, e)
	if err != nil {
		return Needs{}, err
	}
	defer r.close()
	est, err := r.outline(ctx, a)
	if err != nil {
		return Needs{}, err
	}
	if e.Memory == "" {
		est, err = r.growBudget(workers)
	} else {
		err = est.fits(r.budget)
	}
	if err != nil {
		return Needs{}, err
	}
	images := r.data.Index.Len()
	loads := max((images-1)/imagesPerLoad, int(int64(images)*int64(r.data.Original().Pixels())/pixelsPerLoad)) + 1
	return Needs{Memory: int64(r.budget), LoadShares: min(loads, dataset.MostShares), MostShares: len(r.jobs(est))}, nil
}

// growBudget sets the budget to the least that leaves a margin over the estimate, which itself
// grows with the budget. A Gram matrix saves so much time that it is given room, up to a point.
func (r *runner) growBudget(workers int) (*estimate, error) {
	const step, mostForGram = 256 << 20, 32 << 30
	for r.budget = step; ; {
		est, err := r.estimateFolds(r.allFolds())
		if err != nil {
			return nil, err
		}
		loading := r.baseBytes(r.inputs[0]) + int64(workers)*r.data.DecodeBytes(r.pixelBytes())
		need := max(est.peak(workers), loading) * 3 / 2
		forGram := 4 * 8 * int64(r.rowCount()) * int64(r.rowCount()) // see budget.gram
		if forGram <= mostForGram && slices.ContainsFunc(r.inputs, func(in *input) bool { return in.keepGram }) {
			need = max(need, forGram)
		}
		if need <= int64(r.budget) {
			return est, nil
		}
		r.budget = budget((need + step - 1) / step * step)
	}
}
