package fit

import (
	"context"
	"maps"
	"math"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// A match compares probes with a gallery. A class scores minus the distance to its nearest point, or else the cosine less 1.
type match struct {
	exactScores
	probes, gallery linalg.Points
	ends            []int // class c ends before gallery point ends[c]
	cosine          bool
	centre          []float64 // the point about which angles are measured, or nil if that is the origin
	allDims         int       // the coordinates that the model has, if a variant may use fewer
}

// score emits the probes' scores for every variant of the sweep.
func (m match) score(ctx context.Context, variants sweep, emit func(Batch) error) error {
	var together []int
	for _, d := range slices.Sorted(maps.Keys(variants)) {
		one := m.leading(d)
		var err error
		switch emit := emitter(variants[d], emit); {
		case m.cosine: // each number of columns gives a point another length
			err = one.byAngle(ctx, emit)
		case one.screens() && (one.truth != nil || len(variants) == 1):
			err = one.screen(ctx, false, emit)
		default:
			together = append(together, d)
		}
		if err != nil {
			return err
		}
	}
	if len(together) == 0 {
		return nil
	}
	return m.measure(ctx, together, func(v, first int, scores stages.Matrix) error {
		return emitTo(variants[together[v]], first, scores, emit)
	})
}

func emitter(variants []int, emit func(Batch) error) func(int, stages.Matrix) error {
	return func(first int, scores stages.Matrix) error { return emitTo(variants, first, scores, emit) }
}

// leading returns the match in the first d columns.
func (m match) leading(d int) match {
	// One exact pass gives the distances for a whole sweep over the dims, which is quicker than screening for each.
	// A variant must score the same alone as in a sweep, so any that leaves out some coordinates is always exact.
	if d < m.allDims && !m.cosine && m.gallery.Rows > len(m.ends) {
		m.truth = nil
	}
	m.probes, m.gallery = m.probes.Leading(d), m.gallery.Leading(d)
	return m
}

// screens reports whether it pays to search in integers first, and recheck what must be exact.
func (m match) screens() bool {
	return screens(m.gallery.Rows, m.gallery.Cols, len(m.ends), m.truth != nil)
}

// screens is [match.screens] for a gallery of so many points. If rough is set, only a few of each probe's scores must be exact.
// It does not look at the probes, so that their number has no effect on a score.
func screens(points, cols, classes int, rough bool) bool {
	const pointsPerRecheck = 256 // one exact distance costs about as much as screening saves on so many points
	pays := cols >= 8 && points >= pointsPerRecheck*classes
	if rough && cols >= 16 { // only a few are then rechecked, and long points repay the fixed costs sooner
		pays = points >= pointsPerRecheck || points >= 64 && cols >= 128
	}
	return pays && !suitsTrees(points, cols, classes)
}

// suitsTrees reports whether k-d trees are the quickest search. The size of class from which they are doubles with each column.
func suitsTrees(points, cols, classes int) bool {
	return cols <= 16 && points/classes >= max(1536, 64<<cols)
}

// screen searches with a [linalg.Screen].
func (m match) screen(ctx context.Context, halfSquare bool, emit func(first int, scores stages.Matrix) error) error {
	screen, err := linalg.NewScreen(ctx, m.gallery, m.ends)
	if err != nil {
		return err
	}
	return screen.Nearest(ctx, linalg.Query{Probes: m.probes, HalfSquare: halfSquare, Truth: m.truth, RunnersUp: m.runnersUp}, emit)
}

// valuesPerBlock bounds the probes, or the inner products, that one worker holds at once.
const valuesPerBlock = 1 << 22

// measure emits minus the exact distances in the first dims[v] columns, for each v.
func (m match) measure(ctx context.Context, dims []int, emit func(v, first int, scores stages.Matrix) error) error {
	gallery, err := m.gallery.Range(ctx, 0, m.gallery.Rows, new(stages.Matrix))
	storage, size := new(stages.Matrix), max(valuesPerBlock/m.probes.Cols, 128)
	for first := 0; first < m.probes.Rows && err == nil; first += size {
		var block stages.Matrix
		if block, err = m.probes.Range(ctx, first, min(first+size, m.probes.Rows), storage); err == nil {
			err = searchExactly(ctx, block, gallery, m.ends, dims, func(v, lo int, scores stages.Matrix) error { return emit(v, first+lo, scores) })
		}
	}
	return err
}

// searchExactly is [linalg.NearestInGroups], or else a search in trees for each of dims. Both give the same bits.
func searchExactly(ctx context.Context, probes, gallery stages.Matrix, ends, dims []int, emit func(v, first int, scores stages.Matrix) error) error {
	const leastProbes = 1024 // fewer would not repay growing the trees
	if probes.Rows < leastProbes || !suitsTrees(gallery.Rows, slices.Max(dims), len(ends)) {
		return linalg.NearestInGroups(ctx, probes, gallery, ends, dims, emit)
	}
	for v, d := range dims {
		leading := func(m stages.Matrix) stages.Matrix { return m.Slice(0, m.Rows, 0, d) }
		err := linalg.NearestInTrees(ctx, leading(probes), leading(gallery), ends, func(first int, scores stages.Matrix) error { return emit(v, first, scores) })
		if err != nil {
			return err
		}
	}
	return nil
}

// byAngle puts the points on the unit sphere, where |a - b|^2 / 2 = 1 - cos.
func (m match) byAngle(ctx context.Context, emit func(first int, scores stages.Matrix) error) error {
	negligible, err := negligibleLength(m.gallery)
	if err != nil {
		return err
	}
	screens, d, aimless := m.screens(), m.gallery.Cols, make([]bool, m.probes.Rows)
	m.gallery = m.onSphere(m.gallery, negligible, func(_ int, point []float64) { point[d] = 1 })
	m.probes = m.onSphere(m.probes, negligible, func(i int, point []float64) { point[d+1], aimless[i] = 1, true })
	return m.byHalfSquare(ctx, screens, func(first int, scores stages.Matrix) error {
		for i := range scores.Rows {
			if aimless[first+i] {
				linalg.Fill(scores.Row(i), -1) // exactly, so that the tie goes to the first class
			}
		}
		return emit(first, scores)
	})
}

// byHalfSquare scores a distance d as -d^2 / 2.
func (m match) byHalfSquare(ctx context.Context, screens bool, emit func(first int, scores stages.Matrix) error) error {
	if screens {
		return m.screen(ctx, true, emit)
	}
	return m.measure(ctx, []int{m.gallery.Cols}, func(_, first int, scores stages.Matrix) error {
		for i := range scores.Rows {
			row := scores.Row(i)
			for c, distance := range row {
				row[c] = 0 - distance*distance/2
			}
		}
		return emit(first, scores)
	})
}

// negligibleLength returns the length that is rounding noise beside the points, of which a sample is enough.
func negligibleLength(points linalg.Points) (float64, error) {
	sum, point, count := 0.0, make([]float64, points.Cols), min(points.Rows, 1024)
	for i := range count {
		if err := points.Read(i*points.Rows/count, point); err != nil {
			return 0, err
		}
		sum += linalg.Dot(point, point)
	}
	return 1e-13 * math.Sqrt(sum/float64(count)), nil
}

// onSphere returns the points, centred and at unit length, with two spare axes after their own. A point that has no
// direction is all zeros until aim lays it along a spare axis, where it is at right angles to every other.
func (m match) onSphere(points linalg.Points, negligible float64, aim func(i int, point []float64)) linalg.Points {
	d, centre := points.Cols, m.centre
	return linalg.Points{Rows: points.Rows, Cols: d + 2, Read: func(i int, dst []float64) error {
		if err := points.Read(i, dst[:d]); err != nil {
			return err
		}
		clear(dst[d:])
		if len(centre) > 0 {
			linalg.Axpy(-1, centre[:d], dst[:d])
		}
		if length := math.Sqrt(linalg.Dot(dst, dst)); length > negligible {
			linalg.Divide(dst, length)
		} else {
			clear(dst)
			aim(i, dst)
		}
		return nil
	}}
}
