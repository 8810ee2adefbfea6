package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages/score"
)

// gathering pools finished trials into results.
type gathering struct {
	*runner
	cells      []cell
	results    []Result // by cell
	selections []*Selection
}

func (r *runner) newGathering() *gathering {
	g := &gathering{runner: r, cells: r.grid.cells(len(r.splits))}
	g.results = make([]Result, len(g.cells))
	projections, fits := names(r.grid.projections), names(r.grid.fits)
	for i, c := range g.cells {
		in := r.inputOf(c)
		g.results[i].Cell = Cell{in.sizeName(), r.splits[c.split].name, in.prep.String(), projections[c.projection], fits[c.fit]}
	}
	return g
}

func names[T fmt.Stringer](items []T) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return texts
}

// gather fills in the results and the selections. The error is the run's; a cell's own is in its result.
func (g *gathering) gather(ctx context.Context) error {
	notes := make([][]string, len(g.cells))
	err := parallel.For(ctx, len(g.cells), func(i int) error {
		p, err := g.pool(ctx, g.cells[i])
		if g.results[i].Summary, g.results[i].Dims, notes[i] = p.summary, p.dims, p.notes; err != nil {
			g.results[i].Error = err.Error()
		}
		return nil
	})
	if err != nil {
		return err
	}
	g.events.note(slices.Concat(notes...)...)
	for _, group := range groupBy(g.cells, func(c cell) int { return c.split }) {
		if err := g.compare(ctx, group); err != nil {
			return err
		}
		if g.e.Select {
			g.selections = append(g.selections, g.choose(ctx, group))
		}
	}
	return ctx.Err()
}

// compare tests each cell of one split against the top one: the most accurate, and the earliest of equals.
func (g *gathering) compare(ctx context.Context, group []int) error {
	finished := slices.DeleteFunc(slices.Clone(group), func(i int) bool { return g.results[i].Summary == nil })
	if len(finished) == 0 {
		return nil
	}
	top := &g.results[slices.MaxFunc(finished, func(a, b int) int { return cmp.Compare(g.results[a].Accuracy, g.results[b].Accuracy) })]
	top.Verdict = "top"
	return parallel.For(ctx, len(finished), func(i int) error {
		if result := &g.results[finished[i]]; result != top {
			if p, ok := score.Compare(result.Summary, top.Summary); ok {
				result.PValue, result.Verdict = &p, score.Verdict(p, len(finished)-1)
			}
		}
		return nil
	})
}
