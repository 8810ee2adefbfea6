package fit

import (
	"context"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages"
)

// A protocol such as IJB-C's pairs most of a few thousand first rows with most of the second rows.
// One matrix product over that whole grid is then far quicker than the listed pairs one by one.

// suitsProducts reports whether the pairs fill enough of their grid, and the second rows are few enough to hold.
func suitsProducts(x *stages.Features, pairs, firsts, seconds int) bool {
	const productsPerComparison, mostValues = 16, 1 << 25
	_, cols := x.Shape()
	return pairs > firsts*seconds/productsPerComparison && seconds*cols <= mostValues && x.Zero() == nil
}

// cosinesByProducts is [Model.PairScores] for the cosine. It multiplies a band of the grid at a time.
func cosinesByProducts(
	ctx context.Context, x *stages.Features, pairs []stages.Pair, firsts, seconds []int, variants int,
) (stages.Matrix, error) {
	const valuesPerBand, pairsPerRun = 1 << 22, 1 << 16
	count, cols := x.Shape()
	right, err := unitRows(ctx, x, seconds)
	if err != nil {
		return stages.Matrix{}, err
	}
	scores, order := linalg.New(variants, len(pairs)), byFirstRow(pairs, count)
	cosines, rowOf, columnOf := scores.Row(0), placesOf(firsts), placesOf(seconds)
	products := linalg.New(min(len(firsts), max(valuesPerBand/max(len(seconds), cols), 1)), len(seconds))
	for band := range slices.Chunk(firsts, products.Rows) {
		left, err := unitRows(ctx, x, band)
		if err != nil {
			return stages.Matrix{}, err
		}
		linalg.MulABt(ctx, products.RowRange(0, len(band)), left, right)
		top, last := rowOf[band[0]], band[len(band)-1]
		inBand := sort.Search(len(order), func(i int) bool { return pairs[order[i]].A > last })
		_ = parallel.Ranges(ctx, inBand, pairsPerRun, func(lo, hi int) error { // ctx is checked at the end
			for _, place := range order[lo:hi] {
				pair := &pairs[place]
				cosines[place] = products.Data[(rowOf[pair.A]-top)*products.Stride+columnOf[pair.B]]
			}
			return nil
		})
		order = order[inBand:]
	}
	for v := 1; v < variants; v++ {
		copy(scores.Row(v), cosines)
	}
	return scores, ctx.Err()
}

// unitRows returns some of x's rows at unit length. A row of zeros stays so.
func unitRows(ctx context.Context, x *stages.Features, rows []int) (stages.Matrix, error) {
	m, err := x.Gather(ctx, rows)
	for i := range m.Rows {
		if length := floats.Norm(m.Row(i), 2); length > 0 {
			linalg.Scale(m.Row(i), 1/length)
		}
	}
	return m, err
}
