package twoclass

import (
	"context"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages"
)

// Training is the rows to learn from, class by class. There are at least two classes, and none is empty.
type Training struct {
	Features *stages.Features
	Rows     []int
	Ends     group.Ends // of the classes among Rows
}

func (t Training) cols() int {
	_, d := t.Features.Shape()
	return d
}

func (t Training) members(c int) []int {
	lo, hi := t.Ends.Span(c)
	return t.Rows[lo:hi]
}

// band is the classes from first up to end, and the training rows from lo up to hi that they hold.
type band struct{ first, end, lo, hi int }

// bandRows makes a band's inner products with another worth a matrix product, yet fit the cache.
const bandRows = 96

func (t Training) bandOf(c int) band {
	lo, hi := t.Ends.Span(c)
	return band{c, c + 1, lo, hi}
}

func (t Training) bands() []band {
	var bands []band
	for c := range t.Ends {
		hi := t.Ends[c]
		if last := len(bands) - 1; last >= 0 && hi-bands[last].lo <= bandRows {
			bands[last].end, bands[last].hi = c+1, hi
		} else {
			bands = append(bands, t.bandOf(c))
		}
	}
	return bands
}

// pair is classes a < b, with the bands that hold them.
type pair struct {
	a, b  int
	bands [2]band
}

// pairsOnRows reports whether a pair's function is a coefficient for each of its rows, and not a direction.
// It takes the smaller layout that the kernel allows.
func (t Training) pairsOnRows(gamma float64) bool {
	return gamma > 0 || t.cols()*len(t.Ends) > 2*len(t.Rows)
}

// A pairFitter sets out, which is zero, to the pair's row coefficients, or else to its direction, and returns the bias.
type pairFitter func(ctx context.Context, s *scratch, p pair, out []float64, onRows bool) (float64, error)

// fitPairs fills in m by calling fit on every pair.
// A worker takes all the pairs between two bands in a row, so that they can share work.
func fitPairs(ctx context.Context, t Training, m *Model, fit pairFitter) error {
	var tiles [][2]band
	bands, classes := t.bands(), len(t.Ends)
	for i, top := range bands {
		for _, side := range bands[i:] {
			tiles = append(tiles, [2]band{top, side})
		}
	}
	return parallel.ForWith(ctx, len(tiles), func() *scratch { return new(scratch) }, func(s *scratch, i int) (err error) {
		top, side := tiles[i][0], tiles[i][1]
		for a := top.first; a < top.end && ctx.Err() == nil; a++ {
			for b := max(side.first, a+1); b < side.end; b++ {
				m.bias[pairIndex(classes, a, b)], err = fit(ctx, s, pair{a, b, tiles[i]}, m.pair(classes, a, b), m.onRows)
				if err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// centreInto sets each row of dst to that of src less centre.
func centreInto(dst, src linalg.Matrix, centre []float64) {
	for i := range src.Rows {
		copy(dst.Row(i), src.Row(i))
		linalg.Axpy(-1, centre, dst.Row(i))
	}
}

// sum adds in order, so that its bits do not depend on where v lies in memory.
func sum(v []float64) (total float64) {
	for _, x := range v {
		total += x
	}
	return total
}
