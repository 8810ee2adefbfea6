package pipeline

import (
	"context"
	"fmt"

	"example.com/runpipe/internal/parallel"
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
func (g *gathering) choose(ctx context.Context, group []int) *Selection {
	s := g.splits[g.cells[group[0]].split]
	selection, cells := &Selection{Split: s.name, Choices: []Choice{}}, make([]cell, len(s.folds))
	for i, f := range s.folds {
		if f.untested() {
			continue
		}
		chosen, accuracy, err := g.bestInside(ctx, group, f)
		if err != nil {
			selection.Error = fmt.Sprintf("%s: %v", f.name, err)
			return selection
		}
		selection.Choices, cells[i] = append(selection.Choices, Choice{i, g.results[chosen].Cell, accuracy, chosen}), g.cells[chosen]
	}
	p, err := g.poolCells(ctx, s, func(fold int) cell { return cells[fold] })
	if selection.Summary = p.summary; err != nil {
		selection.Error = err.Error()
	}
	return selection
}

// bestInside returns the cell that is right most often on f's inner folds; ties go to the
// earlier one. An inner fold has fewer images, so a cell may fail there alone: it is passed over.
func (g *gathering) bestInside(ctx context.Context, group []int, f *fold) (chosen int, accuracy float64, err error) {
	correct, failures := make([]int, len(group)), make([]error, len(group))
	err = parallel.For(ctx, len(group), func(i int) error {
		correct[i], failures[i] = g.correctInside(ctx, g.cells[group[i]], f)
		return nil
	})
	if err != nil {
		return 0, 0, err
	}
	best, noted := -1, false
	for i, failure := range failures {
		switch result := g.results[group[i]]; {
		case failure == nil && (best < 0 || correct[i] > correct[best]):
			best = i
		case failure != nil && !noted:
			g.events.note(fmt.Sprintf("--select passes over cells that fail on the smaller inner folds (first: %s with %s).", result.Project, result.Fit))
			noted = true
		}
	}
	if best < 0 {
		return 0, 0, fmt.Errorf("every cell fails on the inner folds: %w", failures[0])
	}
	tested := 0
	for _, inner := range f.inner {
		tested += len(inner.Test)
	}
	return group[best], float64(correct[best]) / float64(max(tested, 1)), nil
}

func (g *gathering) correctInside(ctx context.Context, c cell, f *fold) (correct int, err error) {
	for _, inner := range f.inner {
		rec, err := g.recordOf(ctx, c, inner)
		if err != nil {
			return 0, err
		}
		for _, rank := range rec.outcome.Rank {
			if rank == 1 {
				correct++
			}
		}
	}
	return correct, nil
}
