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

// summarize fills in one result, and returns what it was made from: nothing, if the cell failed.
func (g *gathering) summarize(ctx context.Context, i int) pooled {
	p, err := g.pool(ctx, g.cells[i])
	if g.results[i].Summary, g.results[i].Dims = p.summary, p.dims; err != nil {
		g.results[i].Error = err.Error()
	}
	return p
}

// gather fills in the results, and hands each finished cell's outcomes to each, in order. It takes
// a few cells at a time, to bound the outcomes in memory, while one worker hands on the last few.
func (g *gathering) gather(ctx context.Context, each func(i int, outcomes []*score.Outcome)) error {
	step := 16 * parallel.Workers(ctx)
	var last []pooled
	for first := 0; first < len(g.cells)+step; first += step {
		pools := make([]pooled, max(0, min(step, len(g.cells)-first)))
		err := parallel.For(ctx, 1+len(pools), func(task int) error {
			if task > 0 {
				pools[task-1] = g.summarize(ctx, first+task-1)
				return nil
			}
			for i, p := range last {
				if g.events.note(p.notes...); p.outcomes != nil {
					each(first-step+i, p.outcomes)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		last = pools
	}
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
