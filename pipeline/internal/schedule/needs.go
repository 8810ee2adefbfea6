package schedule

import (
	"slices"

	"example.com/runpipe/pipeline/internal/dataset"
	"example.com/runpipe/pipeline/internal/memory"
	"example.com/runpipe/pipeline/internal/plan"
)

// Needs is what an experiment's shares should ask a cluster for.
type Needs struct {
	// Memory is a budget, in bytes, within which no worker of any share waits for memory.
	Memory int64
	// LoadShares is how many shares it is worth dividing the decoding into.
	LoadShares int
	// MostShares is the most shares that have any steps to compute.
	MostShares int
}

// EstimateNeeds works out the needs of shares that each have so many workers. If the experiment sets a budget, that is the Memory.
func EstimateNeeds(p *plan.Plan, workers int) (Needs, error) {
	const imagesPerLoad, pixelsPerLoad = 10_000, 1 << 30
	if p.Memory == "" {
		if err := growBudget(p, workers); err != nil {
			return Needs{}, err
		}
	}
	s, err := Admit(p, p.Folds())
	if err != nil {
		return Needs{}, err
	}
	images := p.Index().Len()
	loads := max((images-1)/imagesPerLoad, int(int64(images)*int64(p.Data.Original().Pixels())/pixelsPerLoad)) + 1
	return Needs{Memory: int64(p.Budget), LoadShares: min(loads, dataset.MostShares), MostShares: len(s.jobs())}, nil
}

// growBudget sets the budget to the least that leaves a margin over the estimate, which itself
// grows with the budget. A Gram matrix saves so much time that it is given room, up to a point.
func growBudget(p *plan.Plan, workers int) error {
	const step, mostForGram = 256 << 20, 32 << 30
	for p.Budget = step; ; {
		p.ForgetCosts()
		s, err := New(p, p.Folds())
		if err != nil {
			return err
		}
		in := p.Inputs[0]
		need := max(s.Peak(workers), in.BaseBytes()+int64(workers)*p.Data.DecodeBytes(p.PixelBytes())) * 3 / 2
		forGram := 4 * 8 * int64(in.Len()) * int64(in.Len()) // see memory.Budget.Gram
		if forGram <= mostForGram && slices.ContainsFunc(p.Inputs, func(in *plan.Input) bool { return in.KeepGram }) {
			need = max(need, forGram)
		}
		if need <= int64(p.Budget) {
			return nil
		}
		p.Budget = memory.Budget((need + step - 1) / step * step)
	}
}
