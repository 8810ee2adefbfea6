package linalg

import (
	"context"
	"math"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/kernel"
	"example.com/runpipe/internal/parallel"
)

// A tree is a k-d tree: its rows are halved across the longest side of their bounding box, and so again, until few are left.
type tree struct {
	rows   Matrix // reordered, so that each node's are together
	places []int  // where each row was at first
	nodes  []node // the root is the first, and a node's lower half follows it
}

type node struct {
	lo, hi    int       // its rows
	upper     int       // the node of its upper half, or 0 if it is a leaf
	low, high []float64 // the corners of its box
	axis      int       // across which it was halved
}

func (n *node) middle(axis int) float64 { return (n.low[axis] + n.high[axis]) / 2 }

// newTree copies rows, of which there is at least one. No leaf has more than leafRows.
func newTree(rows Matrix, leafRows int) *tree {
	t := &tree{rows: rows.Clone(), places: make([]int, rows.Rows)}
	for i := range t.places {
		t.places[i] = i
	}
	t.grow(0, rows.Rows, leafRows)
	return t
}

// grow adds the node of some rows, and all those under it. It returns the node's place.
func (t *tree) grow(lo, hi, leafRows int) int {
	n, place := node{lo: lo, hi: hi}, len(t.nodes)
	n.low, n.high = make([]float64, t.rows.Cols), make([]float64, t.rows.Cols)
	copy(n.low, t.rows.Row(lo))
	copy(n.high, n.low)
	step := (hi-lo-1)/leafRows + 1 // a sample is enough to choose the cut, and the halves then complete the box
	for i := lo + step; i < hi; i += step {
		n.include(t.rows.Row(i))
	}
	t.nodes = append(t.nodes, n)
	if step == 1 {
		return place
	}
	for j := range n.low {
		if n.high[j]-n.low[j] > n.high[n.axis]-n.low[n.axis] {
			n.axis = j
		}
	}
	middle := t.partition(lo, hi, n.axis, n.middle(n.axis))
	if middle == lo || middle == hi { // the sample's rows are all but equal
		middle = (lo + hi) / 2
	}
	lower := t.grow(lo, middle, leafRows)
	n.upper = t.grow(middle, hi, leafRows)
	for _, half := range []int{lower, n.upper} {
		n.include(t.nodes[half].low)
		n.include(t.nodes[half].high)
	}
	t.nodes[place] = n
	return place
}

// include widens the box to hold a point.
func (n *node) include(point []float64) {
	for j, v := range point {
		n.low[j], n.high[j] = min(n.low[j], v), max(n.high[j], v)
	}
}

// partition moves the rows that lie below cut on an axis to the front, and returns where the others start.
func (t *tree) partition(lo, hi, axis int, cut float64) int {
	for i := lo; i < hi; i++ {
		first, row := t.rows.Row(lo), t.rows.Row(i)
		below := kernel.Count(row[axis] < cut)
		for j := range row { // swapping every time is quicker than a branch that cannot be predicted
			first[j], row[j] = row[j], first[j]
		}
		t.places[lo], t.places[i] = t.places[i], t.places[lo]
		lo += below
	}
	return lo
}

// NearestInTrees is [NearestInGroups] for all the columns, with the same bits. It is far quicker for large groups in few dimensions.
//
// Each group becomes a tree. So do the probes, of which each leaf is searched at once, since its probes have the same neighbours.
func NearestInTrees(ctx context.Context, probes, gallery Matrix, ends []int, emit func(firstProbe int, scores Matrix) error) error {
	const leafRows, mostScores, batch = 32, 1 << 21, 1024
	groups := make([]*tree, len(ends))
	err := parallel.For(ctx, len(ends), func(g int) error {
		if lo, hi := group.Ends(ends).Span(g); lo < hi {
			groups[g] = newTree(gallery.RowRange(lo, hi), leafRows)
		}
		return nil
	})
	var scores Matrix
	for first := 0; first < probes.Rows && err == nil; first += scores.Rows {
		scores = scores.Reuse(min(probes.Rows-first, max(mostScores/len(ends), batch)), len(ends))
		if err = scoreLeaves(ctx, newTree(probes.RowRange(first, first+scores.Rows), kernel.Sizes().Probes), groups, scores); err == nil {
			err = parallel.Ranges(ctx, scores.Rows, batch, func(lo, hi int) error { return emit(first+lo, scores.RowRange(lo, hi)) })
		}
	}
	return err
}

// scoreLeaves gives scores a row for each of the probes, in their first order.
func scoreLeaves(ctx context.Context, probes *tree, groups []*tree, scores Matrix) error {
	size, cols := kernel.Sizes(), probes.rows.Cols
	newSearch := func() *treeSearch {
		return &treeSearch{Search: kernel.Search{
			Probes: make([]float64, size.Probes*cols), GalleryRow: cols, Dims: []int{cols}, Best: make([]float64, size.Probes),
		}}
	}
	return parallel.ForWith(ctx, len(probes.nodes), newSearch, func(s *treeSearch, i int) error {
		s.leaf = &probes.nodes[i]
		if s.leaf.upper > 0 {
			return nil
		}
		s.Width = size.Padded(s.leaf.hi - s.leaf.lo)
		probes.rows.RowRange(s.leaf.lo, s.leaf.hi).TransposeInto(Wrap(cols, s.Width, s.Probes))
		for g, members := range groups {
			clear(s.Best) // a spare lane then reaches nothing
			Fill(s.Best[:s.leaf.hi-s.leaf.lo], math.Inf(1))
			if members != nil {
				s.visit(members, 0)
			}
			for lane, place := range probes.places[s.leaf.lo:s.leaf.hi] {
				scores.Set(place, g, 0-math.Sqrt(s.Best[lane]))
			}
		}
		return nil
	})
}

// treeSearch looks for the nearest rows to one leaf of probes.
type treeSearch struct {
	kernel.Search
	leaf *node
}

// visit searches a node if any probe may gain by it. The nearer half goes first, so that the other can mostly be passed over.
func (s *treeSearch) visit(t *tree, place int) {
	switch n := &t.nodes[place]; {
	case !s.Reaches(n.low, n.high):
	case n.upper == 0:
		s.Rows, s.Gallery = n.hi-n.lo, t.rows.Data[n.lo*t.rows.Cols:]
		s.Nearest()
	case s.leaf.middle(n.axis) < n.middle(n.axis):
		s.visit(t, place+1)
		s.visit(t, n.upper)
	default:
		s.visit(t, n.upper)
		s.visit(t, place+1)
	}
}
