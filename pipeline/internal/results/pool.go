package results

import (
	"context"
	"fmt"

	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/internal/schedule"
	"example.com/runpipe/stages/score"
)

// Pooled is one record from each fold of a split.
type Pooled struct {
	Split    *plan.Split
	Outcomes []*score.Outcome // nil for a fold with nothing to test
	Dims     int              // the most that any fold used
	Notes    []string
}

// Pool gathers, from each fold of a split, the record of the cell that cellOn names. Its error is the first failure among them.
func Pool(ctx context.Context, s *schedule.Schedule, split *plan.Split, cellOn func(fold int) config.Cell) (Pooled, error) {
	p := Pooled{Split: split, Outcomes: make([]*score.Outcome, len(split.Outer))}
	for i, f := range split.Outer {
		if f.Untested() {
			continue
		}
		record, err := s.Record(ctx, cellOn(i), f)
		if err != nil && len(split.Outer) > 1 {
			err = fmt.Errorf("%s: %w", f.Title, err)
		}
		if err != nil {
			return Pooled{}, err
		}
		p.Outcomes[i], p.Dims, p.Notes = record.Outcome, max(p.Dims, record.Dims), append(p.Notes, record.Notes...)
	}
	return p, nil
}

// Always tells [Pool] to take the same cell on every fold.
func Always(c config.Cell) func(int) config.Cell { return func(int) config.Cell { return c } }

func (p Pooled) summarize(on *plan.Plan) *score.Summary {
	return score.Summarize(on.Index(), p.Split.Folds, p.Outcomes)
}
