package fit

import (
	"context"
	"math"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/moments"
)

// A Piece is some rows that several problems train on, as all the other folds of a cross-validation do on one fold's test rows.
// Their scatter is summed once, for the first problem that needs it.
type Piece struct {
	// Features are those of the problems, or differ from each problem's only by a shift and one factor.
	Features *stages.Features
	Rows     []int // at least one

	sums parallel.Lazy[pieceSums]
}

type pieceSums struct {
	mean    []float64
	scatter stages.Matrix // about the mean
}

func (piece *Piece) sum(ctx context.Context) (pieceSums, error) {
	return piece.sums.Get(ctx, func() (pieceSums, error) {
		mean, err := moments.Mean(ctx, piece.Features, piece.Rows)
		if err != nil {
			return pieceSums{}, err
		}
		scatter, err := moments.About(piece.Features, piece.Rows, mean).Scatter(ctx, len(mean))
		return pieceSums{mean, scatter.Matrix}, err
	})
}

// totalOfPieces returns the mean and the total scatter St of the pieces' rows. A piece with n rows, mean a and
// scatter S adds S + n (a - mean)(a - mean)' to St.
func (p *Problem) totalOfPieces(ctx context.Context) (mean []float64, total stages.Matrix, err error) {
	d := p.cols()
	mean, total = make([]float64, d), linalg.New(d, d)
	sums := make([]pieceSums, len(p.Pieces))
	for i, piece := range p.Pieces {
		if sums[i], err = piece.sum(ctx); err != nil {
			return nil, total, err
		}
		linalg.Axpy(1, sums[i].scatter.Data, total.Data)
		addDifference(mean, float64(len(piece.Rows))/float64(len(p.Train)), sums[i].mean, sums[0].mean)
	}
	linalg.Axpy(1, sums[0].mean, mean) // taken about one piece's mean, so that a constant column's is exact
	offsets := linalg.New(len(p.Pieces), d)
	for i, piece := range p.Pieces {
		addDifference(offsets.Row(i), math.Sqrt(float64(len(piece.Rows))), sums[i].mean, mean)
	}
	linalg.AddScatter(ctx, total, offsets)
	return mean, total, ctx.Err()
}

// withinFromPieces returns Sw as St - Sb. It reports false if that would cost any column more than a few digits:
// because the column lies far from zero, or hardly varies within the classes.
func (p *Problem) withinFromPieces(ctx context.Context, m moments.Means) (sw stages.Matrix, ok bool, err error) {
	mean, sw, err := p.totalOfPieces(ctx)
	if err != nil {
		return sw, false, err
	}
	const (
		leastTrace  = 1e-100 // below it, squares may have underflowed
		leastWithin = 1e-2   // the share of a column's scatter that must lie within the classes
		mostSpreads = 1e4    // how many standard deviations a column's mean may lie from zero
	)
	n, trace := float64(len(p.Train)), sw.Trace()
	// The problem's features may be a multiple of the pieces'. The ratio of their total scatters gives its square.
	factor, totals := n*m.Variance/trace, make([]float64, len(mean))
	ok = trace > leastTrace && factor > 0
	for j := range totals {
		totals[j] = sw.At(j, j)
		ok = ok && (totals[j] == 0 || n*mean[j]*mean[j] <= mostSpreads*mostSpreads*totals[j])
	}
	between := p.between(m)
	linalg.GemmLower(ctx, linalg.Trans, linalg.NoTrans, -1, between, between, factor, sw)
	linalg.MirrorLower(ctx, sw)
	for j, total := range totals {
		ok = ok && sw.At(j, j) >= leastWithin*factor*total
	}
	return sw, ok, ctx.Err()
}
