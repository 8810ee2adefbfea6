package svm

import (
	"cmp"
	"context"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/slice"
)

// The working set starts small enough for the cache, and doubles while progress is slow.
const (
	workingRows     = 256
	mostWorkingRows = 2048
)

// WorkingValues bounds the float64s that a [Solver] holds for a problem of n rows, the kernel apart.
func WorkingValues(n float64) float64 {
	side := min(n, mostWorkingRows)
	return 3*side*side + 12*n
}

// workingSet is the rows being optimised while the others stand still.
type workingSet struct {
	rows   []int
	chosen []bool // by row of the whole problem
	ranked []rankedRow
	q      linalg.Matrix
	dual   dual

	moved []int
	delta []float64
}

// decompose moves s.dual to the optimum by solving one working set after another.
func (s *Solver) decompose(ctx context.Context, k Kernel) error {
	d, w, n := &s.dual, &s.working, len(s.dual.a)
	w.chosen = slice.Resize(w.chosen, n)
	w.chooseAll(n)
	const attempts = 40
	for attempt, size := 0, workingRows; attempt < attempts; attempt, size = attempt+1, min(2*size, mostWorkingRows) {
		for range 8 + 4*n/size {
			if _, _, violation := d.extremes(); violation <= Tolerance {
				return ctx.Err()
			}
			w.choose(d, size)
			if err := s.improve(ctx, k); err != nil {
				return err
			}
		}
	}
	return ErrNoConvergence
}

// improve solves for the working set, and brings every row's residual up to date.
func (s *Solver) improve(ctx context.Context, k Kernel) error {
	d, w := &s.dual, &s.working
	w.q = w.q.Reuse(len(w.rows), len(w.rows))
	if err := k.Block(ctx, w.rows, w.q); err != nil {
		return err
	}
	w.dual.resize(len(w.rows))
	for i, r := range w.rows {
		w.dual.a[i], w.dual.lower[i], w.dual.upper[i], w.dual.residual[i] = d.a[r], d.lower[r], d.upper[r], d.residual[r]
	}
	if err := s.active.solve(ctx, w.q, &w.dual, Tolerance/2); err != nil {
		return err
	}
	w.moved, w.delta = w.moved[:0], w.delta[:0]
	for i, r := range w.rows {
		if a := w.dual.a[i]; a != d.a[r] {
			w.moved, w.delta = append(w.moved, r), append(w.delta, a-d.a[r])
			d.a[r] = a
		}
	}
	err := k.Subtract(ctx, w.moved, w.delta, d.residual)
	return cmp.Or(err, ctx.Err())
}

// choose keeps the newest working rows that are on the margin, without which each round
// would undo the last, and fills up with the worst violators on either side.
func (w *workingSet) choose(d *dual, size int) {
	if size >= len(d.a) {
		w.chooseAll(len(d.a))
		return
	}
	w.rows = slices.DeleteFunc(w.rows, func(i int) bool { return !d.isFree(i) })
	w.rows = slices.Delete(w.rows, 0, max(0, len(w.rows)-size/2))
	clear(w.chosen)
	for _, i := range w.rows {
		w.chosen[i] = true
	}
	w.addExtremes(d, +1, (size-len(w.rows))/2)
	w.addExtremes(d, -1, size-len(w.rows))
}

func (w *workingSet) chooseAll(n int) {
	w.rows = slice.Resize(w.rows, n)
	for i := range w.rows {
		w.rows[i] = i
	}
}

type rankedRow struct {
	row  int
	pull float64
}

// addExtremes adds the count rows that are pulled hardest in the direction of sign, and have room to go.
func (w *workingSet) addExtremes(d *dual, sign float64, count int) {
	top := w.ranked[:0] // by falling pull
	for i, r := range d.residual {
		pull := sign * r
		if len(top) == count && pull <= top[count-1].pull || w.chosen[i] || d.room(i, sign) <= 0 {
			continue
		}
		at, _ := slices.BinarySearchFunc(top, pull, func(e rankedRow, pull float64) int { return cmp.Compare(pull, e.pull) })
		top = slices.Insert(top[:min(len(top), count-1)], at, rankedRow{i, pull})
	}
	for _, e := range top {
		w.rows, w.chosen[e.row] = append(w.rows, e.row), true
	}
	w.ranked = top
}
