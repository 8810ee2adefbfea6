package fit

import (
	"context"
	"fmt"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit/internal/search"
)

// Comparison scores how alike two rows are, and higher is more alike. It may overwrite both.
// Many goroutines may call it at once.
type Comparison func(a, b []float64) float64

func (m Method) pairs() bool { return m.Compare != nil }

// CheckPairs returns an error that names the alternatives, unless the models of s can score
// a pair of images with [Model.PairScores].
func CheckPairs(s stages.Spec) error {
	if methodOf(s).pairs() {
		return nil
	}
	return fmt.Errorf("%s cannot score a pair of images; the methods that can are %s", s, namesOf(Method.pairs))
}

// PairScores returns a row for each variant, with a score for each pair of p's rows. It is the score that A would get
// for a class of which only B was enrolled. The problem is as for [Model.Scores]. Time and memory grow with the pairs alone.
func (m *Model) PairScores(ctx context.Context, p *Problem, pairs []stages.Pair, variants []stages.Spec) (stages.Matrix, error) {
	rows, places := distinctRows(pairs)
	if err := m.acceptsFor(ctx, CheckPairs, p, rows, variants...); err != nil || len(variants) == 0 {
		return stages.Matrix{}, err
	}
	comparisons := make([]Comparison, len(variants))
	for v, variant := range variants {
		var err error
		if comparisons[v], err = methodOf(m.Spec).Compare(ctx, m, p, rows, variant); err != nil {
			return stages.Matrix{}, err
		}
	}
	if !HasCoordinates(m.Spec) {
		return comparePairs(ctx, p.Features, pairs, comparisons, slices.Repeat([]int{p.cols()}, len(variants)))
	}
	dims := slice.Map(variants, m.Dims)
	points, err := m.embed(ctx, p, rows, slices.Max(dims))
	if err != nil {
		return stages.Matrix{}, err
	}
	return comparePairs(ctx, stages.FromMatrix(points), places, comparisons, dims)
}

// distinctRows returns the rows that the pairs name, and the same pairs as places in that list.
func distinctRows(pairs []stages.Pair) (rows []int, places []stages.Pair) {
	known := map[int]int{}
	place := func(row int) int {
		at, seen := known[row]
		if !seen {
			at, rows = len(rows), append(rows, row)
			known[row] = at
		}
		return at
	}
	places = make([]stages.Pair, len(pairs))
	for i, pair := range pairs {
		places[i] = stages.Pair{A: place(pair.A), B: place(pair.B)}
	}
	return rows, places
}

// comparePairs gives comparison v the first dims[v] columns of each pair of x's rows.
// Most of the time goes on fetching rows, so it visits the pairs by their first row, and fetches that once for them all.
func comparePairs(ctx context.Context, x *stages.Features, pairs []stages.Pair, compares []Comparison, dims []int) (stages.Matrix, error) {
	count, cols := x.Shape()
	scores, order := linalg.New(len(compares), len(pairs)), byFirstRow(pairs, count)
	return scores, parallel.Ranges(ctx, len(pairs), 4*rowsPerTask(cols), func(lo, hi int) error {
		const isFirst = -1
		var rows, pairAt []int // pairAt[i] is the pair whose second row is rows[i], or else isFirst
		for i, at := range order[lo:hi] {
			if i == 0 || pairs[at].A != pairs[order[lo+i-1]].A {
				rows, pairAt = append(rows, pairs[at].A), append(pairAt, isFirst)
			}
			rows, pairAt = append(rows, pairs[at].B), append(pairAt, at)
		}
		scratch := linalg.New(3, cols)
		first, a, b := scratch.Row(0), scratch.Row(1), scratch.Row(2)
		return x.EachRow(ctx, rows, func(i int, row []float64) {
			if pairAt[i] == isFirst {
				copy(first, row)
				return
			}
			for v, compare := range compares {
				copy(a[:dims[v]], first)
				copy(b[:dims[v]], row)
				scores.Set(v, pairAt[i], compare(a[:dims[v]], b[:dims[v]]))
			}
		})
	})
}

// byFirstRow returns the places of the pairs in the order of their first rows, which are all below count. It is a counting sort.
func byFirstRow(pairs []stages.Pair, count int) []int {
	next := make([]int, count+1)
	for _, pair := range pairs {
		next[pair.A+1]++
	}
	for row := range count {
		next[row+1] += next[row]
	}
	order := make([]int, len(pairs))
	for place, pair := range pairs {
		order[next[pair.A]] = place
		next[pair.A]++
	}
	return order
}

// compareInSpace is the Compare of a method that embeds and has no Scores of its own.
func compareInSpace(ctx context.Context, m *Model, p *Problem, _ []int, variant stages.Spec) (Comparison, error) {
	how := matchingOf(variant)
	centre, err := centreInSpace(ctx, m, p, how)
	return how.comparison(centre), err
}

func (how matching) comparison(centre []float64) Comparison {
	return func(a, b []float64) float64 { return search.Pair(how.metric, centre, a, b) }
}
