package schedule

import (
	"slices"

	"example.com/runpipe/pipeline/internal/dataset"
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

// Needs works out the needs of shares that each have so many workers.
func (s *Schedule) Needs(workers int) Needs {
	const imagesPerLoad, pixelsPerLoad = 10_000, 1 << 30
	images := s.Plan.Index().Len()
	loads := max((images-1)/imagesPerLoad, int(int64(images)*int64(s.Plan.Data.Original().Pixels())/pixelsPerLoad)) + 1
	return Needs{Memory: s.ampleBudget(workers), LoadShares: min(loads, dataset.MostShares), MostShares: len(s.jobs())}
}

// ampleBudget returns twice what the schedule needs, since up to half of any budget goes to things that only save time.
// A Gram matrix saves so much time that it is given room, up to a point.
func (s *Schedule) ampleBudget(workers int) int64 {
	const unit, mostForGram = 256 << 20, 32 << 30
	p, in := s.Plan, s.Plan.Inputs[0]
	decoding := in.BaseBytes() + int64(workers)*p.Data.DecodeBytes(p.PixelBytes())
	need := 2 * max(s.Peak(workers), decoding)
	forGram := 4 * 8 * int64(in.Len()) * int64(in.Len()) // see memory.Budget.Gram
	if forGram <= mostForGram && slices.ContainsFunc(p.Inputs, func(in *plan.Input) bool { return in.KeepGram }) {
		need = max(need, forGram)
	}
	return (need + unit - 1) / unit * unit
}
