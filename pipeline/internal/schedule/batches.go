package schedule

import (
	"slices"

	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/memory"
	"example.com/runpipe/pipeline/internal/plan"
)

// batch is projections that are worked on together, with the most memory that they take.
type batch struct {
	projections []int
	fixed       int64 // however many folds are at work
	perFold     int64
	perModel    int64
}

func (s *Schedule) makeBatches() {
	s.bookkeeping = s.bookkeepingBytes()
	for _, in := range s.Plan.Inputs {
		alone := make([]batch, len(s.Plan.Grid.Axes[config.Project]))
		for p := range alone {
			one := &alone[p]
			for _, f := range s.folds {
				costs := s.Plan.Costs(in, f, p)
				one.fixed = max(one.fixed, costs.Shared)
				one.perFold = max(one.perFold, costs.PerFold)
				for _, model := range costs.Models {
					one.perModel = max(one.perModel, model.Memory)
				}
			}
		}
		s.batches = append(s.batches, mergeBatches(alone, in.BaseBytes()+s.bookkeeping, s.Plan.Budget.Tables()))
	}
}

// mergeBatches groups neighbouring projections for as long as their tables stay within a limit together.
// It is given what each projection takes alone, and the memory that is taken before any of them.
func mergeBatches(alone []batch, base, limit int64) (batches []batch) {
	var tables int64 // of the last batch
	for p, one := range alone {
		if p == 0 || tables+one.fixed+one.perFold > limit {
			batches = append(batches, batch{fixed: base})
			tables = 0
		}
		tables += one.fixed + one.perFold
		b := &batches[len(batches)-1]
		b.projections = append(b.projections, p)
		b.fixed += one.fixed
		b.perFold += one.perFold
		b.perModel = max(b.perModel, one.perModel)
	}
	return batches
}

// bookkeepingBytes is the memory that the state and the results of the cells and their trials take, however small the dataset is.
func (s *Schedule) bookkeepingBytes() int64 {
	const cellBytes, trialBytes = 2500, 800 // as measured
	cells, trials := int64(s.Plan.Grid.Len()), s.cellsOnFold()*int64(len(s.folds))
	return cells*cellBytes + trials*trialBytes + min(s.RecordBytes(), s.Plan.Budget.Records())
}

func (s *Schedule) cellsOnFold() int64 {
	axes := s.Plan.Grid.Axes
	return int64(len(s.Plan.Inputs) * len(axes[config.Project]) * len(axes[config.Fit]))
}

// RecordBytes is roughly the size of all the trials' records.
func (s *Schedule) RecordBytes() (bytes int64) {
	for _, f := range s.folds {
		bytes += s.cellsOnFold() * plan.RecordBytes(f)
	}
	return bytes
}

// advice says how the run could need less memory, going by what takes the most.
func (s *Schedule) advice() string {
	var features, models int64
	for i, in := range s.Plan.Inputs {
		for _, b := range s.batches[i] {
			features = max(features, b.fixed-in.BaseBytes()-s.bookkeeping+b.perFold)
			models = max(models, b.perModel)
		}
	}
	switch most := max(features, models, s.bookkeeping, s.Plan.Inputs[0].BaseBytes()); {
	case most == s.bookkeeping:
		return "run fewer cells or folds at a time; the cache keeps each part's steps"
	case most == s.Plan.Inputs[0].BaseBytes():
		return "use fewer images"
	case !s.Plan.Data.HasImages():
		return "use fewer features, as with --project pca:dims=100"
	case most == models:
		return "use fewer features, or a fit that needs less, such as lda:rule=mean"
	}
	return "use a smaller --size or fewer features"
}

func (s *Schedule) costs(id foldID, projection int) *plan.Costs {
	return s.Plan.Costs(id.input, id.fold, projection)
}

// gates divides the spare memory between folds and models, in proportion to their needs.
// Each gate has room for at least one, so a fold that has its tables can always go on.
func (b batch) gates(budget memory.Budget, workers int) (folds, models *memory.Gate) {
	scale := max(1, float64(int64(budget)-b.fixed)/float64(b.perFold+b.perModel+1))
	forFolds := min(int64(scale*float64(b.perFold)), b.usefulForFolds(workers))
	return memory.NewGate(forFolds + 1), memory.NewGate(int64(scale*float64(b.perModel)) + 1)
}

// usefulForFolds is the most memory that is worth giving to folds at once. A large fold keeps
// many workers busy by itself, so running more of them together would only take memory.
func (b batch) usefulForFolds(workers int) int64 {
	return max(b.perFold, int64(workers)*min(b.perFold, memory.Large))
}

// Peak returns the most memory that a run with so many workers would use if nothing bounded it.
func (s *Schedule) Peak(workers int) (bytes int64) {
	for _, b := range slices.Concat(s.batches...) {
		bytes = max(bytes, b.fixed+b.usefulForFolds(workers)+int64(workers)*b.perModel)
	}
	for _, in := range s.Plan.Inputs {
		bytes = max(bytes, in.BaseBytes()+s.bookkeeping+in.ReportBytes())
	}
	return bytes
}
