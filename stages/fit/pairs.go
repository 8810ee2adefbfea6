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
	count, _ := p.Features.Shape()
	firsts, seconds, err := sidesOf(pairs, count)
	if err != nil {
		return stages.Matrix{}, err
	}
	rows := slice.Distinct(slices.Concat(firsts, seconds))
	if err := m.acceptsFor(ctx, CheckPairs, p, rows, variants...); err != nil || len(variants) == 0 {
		return stages.Matrix{}, err
	}
	if m.Spec.Name() == cosineName && suitsProducts(p.Features, len(pairs), len(firsts), len(seconds)) {
		return cosinesByProducts(ctx, p.Features, pairs, firsts, seconds, len(variants))
	}
	comparisons := make([]Comparison, len(variants))
	for v, variant := range variants {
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
	placeOf := placesOf(rows)
	places := slice.Map(pairs, func(pair stages.Pair) stages.Pair { return stages.Pair{A: placeOf[pair.A], B: placeOf[pair.B]} })
	return comparePairs(ctx, stages.FromMatrix(points), places, comparisons, dims)
}

// sidesOf returns the rows that are the first of some pair, and those that are the second, in rising order.
func sidesOf(pairs []stages.Pair, count int) (firsts, seconds []int, err error) {
	isFirst, isSecond := make([]bool, count), make([]bool, count)
	for _, pair := range pairs {
		if min(pair.A, pair.B) < 0 || max(pair.A, pair.B) >= count {
			return nil, nil, fmt.Errorf("the pair of rows %d and %d is not within the %d rows of the features", pair.A, pair.B, count)
		}
		isFirst[pair.A], isSecond[pair.B] = true, true
	}
	isSet := func(set bool) bool { return set }
	return slice.Where(isFirst, isSet), slice.Where(isSecond, isSet), nil
}

// placesOf returns, for each of some rows, its place among them.
func placesOf(rows []int) []int {
	placeOf := make([]int, slices.Max(append(slices.Clip(rows), 0))+1)
	for place, row := range rows {
		placeOf[row] = place
	}
	return placeOf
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
			rows, pairAt = append(rows, pairs[at].B), append(pairAt, int(at))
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
func byFirstRow(pairs []stages.Pair, count int) []int32 {
	next := make([]int, count+1)
	for _, pair := range pairs {
		next[pair.A+1]++
	}
	for row := range count {
		next[row+1] += next[row]
	}
	order := make([]int32, len(pairs))
	for place, pair := range pairs {
		order[next[pair.A]] = int32(place)
		next[pair.A]++
	}
	return order
}

func (how matching) comparison(centre []float64) Comparison {
	return func(a, b []float64) float64 { return search.Pair(how.metric, centre, a, b) }
}
