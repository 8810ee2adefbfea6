package results

import (
	"context"
	"fmt"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/stages/score"
)

// Selection is the outcome of choosing a cell inside each training fold, and testing that choice
// on the fold's own test images. Unlike the top row of a grid, it is an honest estimate.
type Selection struct {
	Split          string   `json:"split"`
	*score.Summary          // nil if some fold could choose nothing
	Choices        []Choice `json:"choices"`
	Error          string   `json:"error,omitempty"`
}

// Choice is the cell that did best inside one training fold.
type Choice struct {
	Fold int `json:"fold"`
	Cell
	InnerAccuracy float64 `json:"inner_accuracy"`

	place int // in the results
}

// choose selects among the listed cells, which are all those of one split.
func (g *gathering) choose(ctx context.Context, places []int) *Selection {
	s := g.SplitOf(g.cells[places[0]])
	selection, cells := &Selection{Split: s.Name, Choices: []Choice{}}, make([]config.Cell, len(s.Outer))
	for i, f := range s.Outer {
		if f.Untested() {
			continue
		}
		chosen, accuracy, err := g.bestInside(ctx, places, f)
		if err != nil {
			selection.Error = fmt.Sprintf("%s: %v", f.Title, err)
			return selection
		}
		selection.Choices, cells[i] = append(selection.Choices, Choice{i, g.results[chosen].Cell, accuracy, chosen}), g.cells[chosen]
	}
	if p, err := Pool(ctx, g.Schedule, s, func(fold int) config.Cell { return cells[fold] }); err != nil {
		selection.Error = err.Error()
	} else {
		selection.Summary = p.summarize(g.Plan)
	}
	return selection
}

// bestInside returns the cell that is right most often on f's inner folds; ties go to the
// earlier one. An inner fold has fewer images, so a cell may fail there alone: it is passed over.
func (g *gathering) bestInside(ctx context.Context, places []int, f *plan.Fold) (chosen int, accuracy float64, err error) {
	correct, failures := make([]int, len(places)), make([]error, len(places))
	err = parallel.For(ctx, len(places), func(i int) error {
		correct[i], failures[i] = g.correctInside(ctx, g.cells[places[i]], f)
		return nil
	})
	if err != nil {
		return 0, 0, err
	}
	best, noted := -1, false
	for i, failure := range failures {
		switch result := g.results[places[i]]; {
		case failure == nil && (best < 0 || correct[i] > correct[best]):
			best = i
		case failure != nil && !noted:
			g.Log.Note(fmt.Sprintf("--select passes over cells that fail on the smaller inner folds (first: %s with %s).", result.Project, result.Fit))
			noted = true
		}
	}
	if best < 0 {
		return 0, 0, fmt.Errorf("every cell fails on the inner folds: %w", failures[0])
	}
	tested := 0
	for _, inner := range f.Inner {
		tested += len(inner.Test)
	}
	return places[best], float64(correct[best]) / float64(max(tested, 1)), nil
}

func (g *gathering) correctInside(ctx context.Context, c config.Cell, f *plan.Fold) (correct int, err error) {
	for _, inner := range f.Inner {
		rec, err := g.Record(ctx, c, inner)
		if err != nil {
			return 0, err
		}
		for _, rank := range rec.Outcome.Rank {
			if rank == 1 {
				correct++
			}
		}
	}
	return correct, nil
}
