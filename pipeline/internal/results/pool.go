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
	Features int              // likewise
	Notes    []string
}

// Pool gathers, from each fold of a split, the record of the cell that cellOn names. Its error is the first failure among them.
func Pool(ctx context.Context, s *schedule.Schedule, split *plan.Split, cellOn func(fold int) config.Cell) (Pooled, error) {
	p := Pooled{Split: split, Outcomes: make([]*score.Outcome, len(split.Outer))}
	others := otherFolds{}
	for i, f := range split.Outer {
		if f.Untested() {
			continue
		}
		outcome, record, err := outcomeOf(ctx, s, split, i, cellOn(i), others)
		if err != nil && len(split.Outer) > 1 {
			err = fmt.Errorf("%s: %w", f.Title, err)
		}
		if err != nil {
			return Pooled{}, err
		}
		p.Outcomes[i] = outcome
		p.Dims = max(p.Dims, record.Dims)
		p.Features = max(p.Features, record.Features)
		p.Notes = append(p.Notes, record.Notes...)
	}
	return p, nil
}

// outcomeOf returns how a cell did on one of a split's folds, and the record that this comes from.
// A record of pairs holds only scores, which the fold's threshold turns into answers.
func outcomeOf(
	ctx context.Context, s *schedule.Schedule, split *plan.Split, fold int, c config.Cell, others otherFolds,
) (*score.Outcome, *plan.Record, error) {
	f := split.Outer[fold]
	record, err := s.Record(ctx, c, f)
	if err != nil {
		return nil, nil, err
	}
	if f.Among != nil {
		return score.DecideAtEqualErrors(f.Fold, record.PairScores), record, nil
	}
	if record.Outcome != nil {
		return record.Outcome, record, nil
	}
	if s.Plan.Grid.LearnsNothing(c) {
		decided, err := others.decide(ctx, s, split, c)
		if err != nil {
			return nil, nil, err
		}
		return decided.Outcomes[fold], record, nil
	}
	threshold, _, err := calibrate(ctx, s, split, fold, c)
	return score.Decide(f.Fold, record.PairScores, threshold), record, err
}

// otherFolds keeps the answers of the cells that learn nothing. Each fold's threshold comes from the others, so all are found at once.
type otherFolds map[config.Cell]*score.Decided

func (o otherFolds) decide(ctx context.Context, s *schedule.Schedule, split *plan.Split, c config.Cell) (_ *score.Decided, err error) {
	if o[c] != nil {
		return o[c], nil
	}
	var scores [][]float64
	for _, f := range split.Outer {
		record, err := s.Record(ctx, c, f)
		if err != nil {
			return nil, err
		}
		scores = append(scores, record.PairScores)
	}
	o[c], err = score.DecideByOthers(split.Folds, scores)
	return o[c], err
}

// calibrate returns a cell's threshold on a fold of pairs, and its accuracy on the pairs that set it.
func calibrate(
	ctx context.Context, s *schedule.Schedule, split *plan.Split, fold int, c config.Cell,
) (threshold, accuracy float64, err error) {
	record, err := s.Record(ctx, c, split.Outer[fold].Calibration)
	if err != nil {
		return 0, 0, fmt.Errorf("on the smaller fold that sets the threshold: %w", err)
	}
	threshold, accuracy = split.Calibrate(fold, s.Plan.Index(), record.PairScores)
	return threshold, accuracy, nil
}

// SameCell tells [Pool] to take the same cell on every fold.
func SameCell(c config.Cell) func(int) config.Cell { return func(int) config.Cell { return c } }
