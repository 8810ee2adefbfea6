package twins

import (
	"context"
	"math"
	"slices"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
)

// A judge decides which candidates are copies.
type judge struct {
	Pictures
	traces []Trace // of the first rows, which cannot be read
	view   int
	moved  bool // whether it seeks copies that were trimmed or turned, and not those that are framed alike

	verdicts parallel.Memo[trial, verdict]
}

// A trial is a candidate, whichever of its rows asked.
type trial struct {
	first, second int
	flipped       bool
}

// A task is to find a copy of each query among the other rows.
type task struct{ queries, others []int }

// A match is a candidate that proved to be a copy.
type match struct {
	candidate
	verdict
}

func (j *judge) thumbnail(row int) *thumbnail { return j.thumbnailOf(row, j.view) }

// mostInTask bounds the rows that are all held against each other. A long video
// of a still scene is one set of lookalikes, and its parts can meet in later passes.
func (j *judge) mostInTask() int {
	if j.moved {
		return math.MaxInt
	}
	return 1024
}

// match returns the best copy of each query that has one.
func (j *judge) match(ctx context.Context, tasks []task) ([]match, error) {
	if j.moved {
		return j.matchAmong(ctx, tasks, 12) // other shots that are framed like the query may lie nearer than its copy
	}
	return j.matchAmong(ctx, tasks, 4)
}

// matchAmong is [judge.match] for a given number of each query's nearest rows.
func (j *judge) matchAmong(ctx context.Context, tasks []task, few int) ([]match, error) {
	byTask := make([][][]candidate, len(tasks))
	err := parallel.For(ctx, len(tasks), func(i int) error {
		if t := tasks[i]; len(t.queries) > 0 && len(t.others) > 0 && !slices.Equal(t.others, t.queries[:1]) {
			byTask[i] = closest(ctx, j.thumbnail, t.queries, t.others, few)
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	byQuery := slices.Concat(byTask...)
	matches := make([]match, len(byQuery))
	err = parallel.For(ctx, len(byQuery), func(i int) (err error) {
		matches[i], err = j.best(ctx, byQuery[i])
		return err
	})
	return slice.Filter(matches, func(m match) bool { return m.doubt < 1 }), err
}

// best returns the candidate with the least doubt. It looks no further than the first that is clear.
func (j *judge) best(ctx context.Context, candidates []candidate) (match, error) {
	const farthestMoved = 0.25
	best := match{verdict: noCopy}
	for _, c := range candidates {
		if best.clear || j.moved && c.distance > farthestMoved {
			break
		}
		t := trial{min(c.query, c.other), max(c.query, c.other), c.flipped}
		v, err := j.verdicts.Get(ctx, t, func() (verdict, error) { return j.try(ctx, t) })
		if err != nil {
			return best, err
		}
		if v.doubt < best.doubt {
			best = match{c, v}
		}
	}
	return best, nil
}
