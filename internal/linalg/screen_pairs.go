package linalg

import (
	"context"

	"example.com/runpipe/internal/kernel"
)

// pairBlock is the number of rows of which a search for close pairs keeps the least distance. It divides [kernel.ScreenRows].
const pairBlock = 4

// PairBatch is the most probes that [PairFinder.Within] takes at once.
const PairBatch = screenProbes

// A PairFinder lists the pairs of a probe and a gallery's row that lie close together. It serves one goroutine.
type PairFinder struct{ batch screenBatch }

// PairFinders rounds a gallery as [NewScreen] does, and returns a function that makes finders in it.
func PairFinders(ctx context.Context, gallery Matrix) (func() *PairFinder, error) {
	ends := make([]int, ceilDiv(gallery.Rows, pairBlock))
	for i := range ends {
		ends[i] = min((i+1)*pairBlock, gallery.Rows)
	}
	s, err := NewScreen(ctx, gallery.Points(), ends)
	return func() *PairFinder { return &PairFinder{screenBatch{Screen: s, Query: &Query{HalfSquare: true}}} }, err
}

// Within visits each pair of a probe and one of the gallery's first rows whose distance is at most radius, and a few pairs
// that are too close to call. Their order is the same on every CPU. No call may have more probes than the one before.
func (f *PairFinder) Within(probes Matrix, rows int, radius float64, visit func(probe, row int)) {
	b := &f.batch
	b.Probes = probes.Points()
	_ = b.load(0, probes.Rows)    // reading a matrix cannot fail
	var limits [PairBatch]float32 // of the screened squared distances
	for i := range limits {
		limits[i] = -1
		if i < probes.Rows {
			_, furthest := b.bounds(b.roundings[i], radius/b.unit)
			limits[i] = float32(furthest * furthest * (1 + 0x1p-20))
		}
	}
	const lanes = kernel.SpreadLanes
	width, run := kernel.Sizes().ScreenProbes, b.rowsPerRun()
	for top := 0; top < rows; top += run {
		b.scanRun(top)
		lo, hi := top/pairBlock, ceilDiv(min(top+run, rows), pairBlock)
		for first := 0; first < probes.Rows; first += lanes {
			least, limit := b.strips[first/width].Out[first%width*b.blocks():][lo*lanes:hi*lanes], (*[lanes]float32)(limits[first:])
			for at := nextWithin(least, 0, limit); at < len(least); at = nextWithin(least, at+1, limit) {
				probe, start := first+at%lanes, (lo+at/lanes)*pairBlock
				for row := start; row < min(start+pairBlock, rows); row++ {
					if b.screenedSquare(probe, row) <= limits[probe] {
						visit(probe, row)
					}
				}
			}
		}
	}
}

// nextWithin returns the first place, from some place on, whose value is within the limit of its lane, or else the number of values.
func nextWithin(values []float32, from int, limit *[kernel.SpreadLanes]float32) int {
	for at := uint(from); at < uint(len(values)); at++ {
		if values[at] <= limit[at%kernel.SpreadLanes] {
			return int(at)
		}
	}
	return len(values)
}

// SquaredDistance returns the squared distance between two points.
func SquaredDistance(a, b []float64) float64 { return kernel.SquaredDistance(a, b) }
