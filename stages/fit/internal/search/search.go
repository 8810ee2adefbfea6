// Package search scores each probe against each class by the class's nearest point.
//
// There are five ways to search, and choose alone decides among them. They find the same nearest
// point, however far the rows lie from the origin, and differ only in speed:
//
//	plain       every distance, summed from the differences; one pass serves a sweep over the dims
//	trees       k-d trees, for large classes in few dimensions
//	screened    every distance in 16-bit integers, and then the close calls exactly
//	byProducts  every distance from inner products, and then the doubtful ones exactly; for long rows
//	byChi2      the one way for that metric
package search

import (
	"context"
	"slices"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/linalg"
)

// Metric is how a probe a scores against a point b. Higher is nearer, and no score is above zero.
type Metric int

// The metrics.
const (
	Euclidean  Metric = iota // -|a - b|
	HalfSquare               // -|a - b|^2 / 2
	Cosine                   // cos(a, b) - 1, which is HalfSquare on the unit sphere
	ChiSquared               // -sum of (a - b)^2 / (a + b)
)

// A Task compares probes with a gallery.
type Task struct {
	Probes, Gallery linalg.Points
	Ends            group.Ends // of the classes in the gallery
	Metric          Metric
	// Centre is the point from which Cosine and ChiSquared measure, or nil for the origin.
	Centre []float64
	// AboutMean says that the centre is a mean of points like the gallery's, and so is known only to their rounding.
	AboutMean bool
	Exact     Exact
	// AllDims is the number of coordinates that a model has, if a search may use fewer.
	AllDims int
	// Rows is set if the probes and the gallery are rows of one table of features.
	Rows *Rows
	// Offset, if it is not nil, gives what the caller adds to each probe's scores.
	Offset func(probe int) float64
	// OnFloor is called, before any score in the first dims[v] columns is emitted, if the search makes Exact.Highest of them exact.
	// Those are the ones from the floor up, with their offsets.
	OnFloor func(v int, floor float64)
}

// Exact says which scores must be exact: the top one, those of some runners-up, and the true class's. If Truth is nil, all must.
type Exact struct {
	Truth     []int // each probe's class, or -1
	RunnersUp int
	Highest   int // about so many of the highest impostors, over all the probes, are exact too
}

// Emit receives the scores, in the first dims[v] columns, of the probes from first on. It may be called
// concurrently on different probes. It may overwrite the scores, which last only until it returns.
type Emit func(v, first int, scores linalg.Matrix) error

// Run searches in the first dims[v] columns, for each v. The dims never fall. Unless they are all
// the columns, the points must come from matrices. No score depends on the other probes or dims.
func Run(ctx context.Context, t Task, dims []int, emit Emit) error {
	var shared, places []int // the dims that one plain pass serves, and their places
	for v, d := range dims {
		one := t.leading(d)
		one.OnFloor = func(_ int, floor float64) { t.OnFloor(v, floor) }
		way := choose(one, dims)
		if way == plain && t.Metric == Euclidean {
			shared, places = append(shared, d), append(places, v)
			continue
		}
		if err := one.run(ctx, way, func(first int, scores linalg.Matrix) error { return emit(v, first, scores) }); err != nil {
			return err
		}
	}
	if shared == nil {
		return nil
	}
	return t.inBlocks(ctx, func(top int, probes, gallery linalg.Matrix) error {
		return linalg.NearestInGroups(ctx, probes, gallery, t.Ends, shared, func(i, first int, scores linalg.Matrix) error {
			return emit(places[i], top+first, scores)
		})
	})
}

// leading returns the task in the first d columns.
func (t Task) leading(d int) Task {
	// One exact pass gives the distances for a whole sweep over the dims, which is quicker than screening for each.
	// A variant must score the same alone as in a sweep, so any that leaves out some coordinates is always exact.
	if d < t.AllDims && t.Metric == Euclidean && t.Gallery.Rows > len(t.Ends) {
		t.Exact = Exact{}
	}
	t.Probes, t.Gallery = t.Probes.Leading(d), t.Gallery.Leading(d)
	return t
}

// A way is one of the searches that the package comment lists.
type way int

const (
	plain way = iota
	trees
	screened
	byProducts
	byChi2
)

// choose returns the quickest way to search for t, which is one member of a sweep over dims.
// The number of probes decides only between ways that give the same bits.
func choose(t Task, dims []int) way {
	const (
		rowsPerRecheck = 256  // one exact distance costs about as much as screening saves on so many rows
		leastProbes    = 1024 // fewer would not repay growing the trees
	)
	rows, cols, classes := t.Gallery.Rows, t.Gallery.Cols, len(t.Ends)
	rough, sharesPass := t.Exact.Truth != nil, t.Metric == Euclidean && len(dims) > 1
	// The size of class from which trees are the quickest doubles with each column.
	suitsTrees := func(cols int) bool { return cols <= 16 && rows/classes >= max(1536, 64<<cols) }

	screens := cols >= 8 && rows >= rowsPerRecheck*classes
	if rough && cols >= 16 { // only a few rows are then rechecked, and long ones repay the fixed costs sooner
		screens = rows >= rowsPerRecheck || rows >= 64 && cols >= 128
	}
	widest := cols
	switch t.Metric {
	case ChiSquared:
		return byChi2
	case Euclidean:
		widest = slices.Max(dims)
	case Cosine:
		widest += spareAxes
	}
	switch {
	// Pixels have a faster product of their own, and a wide problem may have its inner products already.
	case t.Rows != nil && IsLong(rows, cols) && (t.Rows.Features.Images() != nil || cols > rows || !screens):
		return byProducts
	case screens && !suitsTrees(cols) && (rough || !sharesPass):
		return screened
	case suitsTrees(widest) && t.Probes.Rows >= leastProbes:
		return trees
	}
	return plain
}

// IsLong reports whether the rows of a gallery of that shape are too long to be worth copying.
func IsLong(rows, cols int) bool { return cols > rows || cols > 256 }

// emitOne is [Emit] for a search in one number of columns.
type emitOne = func(first int, scores linalg.Matrix) error

// run searches in all of t's columns.
func (t Task) run(ctx context.Context, way way, emit emitOne) (err error) {
	if t.Metric == Cosine {
		if t, emit, err = t.onSphere(emit); err != nil {
			return err
		}
	}
	switch way {
	case byChi2:
		return t.byChi2(ctx, emit)
	case byProducts:
		return t.byProducts(ctx, emit)
	case screened:
		return t.screened(ctx, emit)
	}
	return t.inBlocks(ctx, func(top int, probes, gallery linalg.Matrix) error {
		finish := func(first int, scores linalg.Matrix) error {
			if t.Metric != Euclidean {
				halveSquares(scores)
			}
			return emit(top+first, scores)
		}
		if way == trees {
			return linalg.NearestInTrees(ctx, probes, gallery, t.Ends, finish)
		}
		return linalg.NearestInGroups(ctx, probes, gallery, t.Ends, []int{gallery.Cols}, func(_, first int, scores linalg.Matrix) error {
			return finish(first, scores)
		})
	})
}

// halveSquares turns each score -d into -d^2 / 2.
func halveSquares(scores linalg.Matrix) {
	for i := range scores.Rows {
		row := scores.Row(i)
		for c, distance := range row {
			row[c] = 0 - distance*distance/2
		}
	}
}

func (t Task) screened(ctx context.Context, emit emitOne) error {
	screen, err := linalg.NewScreen(ctx, t.Gallery, t.Ends)
	if err != nil {
		return err
	}
	query := linalg.Query{Probes: t.Probes, HalfSquare: t.Metric != Euclidean, Truth: t.Exact.Truth, RunnersUp: t.Exact.RunnersUp}
	if query.Truth != nil && t.Exact.Highest > 0 {
		floor, err := t.floorOf(ctx, screen, query)
		if err != nil {
			return err
		}
		query.Floor = func(probe int) float64 { return floor - t.offset(probe) }
		t.OnFloor(0, floor)
	}
	return screen.Nearest(ctx, query, emit)
}

// ValuesPerBlock bounds the probes, or the inner products, that one worker holds at once.
const ValuesPerBlock = 1 << 22

// inBlocks calls do with the whole gallery and one block of probes after another. Top is the place of the block's first probe.
func (t Task) inBlocks(ctx context.Context, do func(top int, probes, gallery linalg.Matrix) error) error {
	gallery, err := t.Gallery.Range(ctx, 0, t.Gallery.Rows, new(linalg.Matrix))
	if err != nil {
		return err
	}
	storage, size := new(linalg.Matrix), max(ValuesPerBlock/t.Probes.Cols, 128)
	for top := 0; top < t.Probes.Rows; top += size {
		probes, err := t.Probes.Range(ctx, top, min(top+size, t.Probes.Rows), storage)
		if err != nil {
			return err
		}
		if err := do(top, probes, gallery); err != nil {
			return err
		}
	}
	return nil
}
