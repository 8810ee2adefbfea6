package fit

import (
	"context"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/linear"
	"example.com/runpipe/stages/internal/moments"
	"example.com/runpipe/stages/internal/principal"
)

func reducesRidge(s stages.Spec, shape Shape) bool {
	return min(shape.Train, shape.Cols) > s.Int("exact")
}

// reducedSizes returns the most coordinates that [reducedRidge] takes of a row, and the most directions that it finds.
func reducedSizes(s stages.Spec) (side, dims int) { return s.Int("exact") / 2, s.Int("exact") / 8 }

// reducedRidge is for a problem with too many rows and columns for either form. It solves the primal form on fewer coordinates,
// and keeps a bounded number of directions. So its time grows in proportion to the rows, however many classes they are in.
func reducedRidge(ctx context.Context, s stages.Spec, p *Problem) (stages.Weights, error) {
	mean, err := moments.Mean(ctx, p.Features, p.Train)
	if err != nil {
		return nil, err
	}
	most, dims := reducedSizes(s)
	bands, side, err := p.principalBands(ctx, most)
	if err != nil {
		return nil, err
	}
	total, sums, row := linalg.New(side, side), linalg.New(p.Classes, side), 0
	var reduced stages.Matrix
	err = moments.About(p.Features, p.Train, mean).Each(ctx, func(block stages.Matrix) {
		reduced = reduced.Reuse(block.Rows, side)
		for _, b := range bands {
			linalg.MulABt(ctx, b.coordinates(reduced), b.columns(block), b.axes)
		}
		linalg.GemmLower(ctx, linalg.Trans, linalg.NoTrans, 1, reduced, reduced, 1, total)
		for i := range block.Rows {
			linalg.Axpy(1, reduced.Row(i), sums.Row(p.Labels[row+i]))
		}
		row += block.Rows
	})
	if err != nil {
		return nil, err
	}
	w, err := ridgeDirections(ctx, s, p, total, sums, dims)
	if err != nil {
		return nil, err
	}
	directions := linalg.New(w.Rows, p.cols())
	for _, b := range bands {
		linalg.Mul(ctx, b.columns(directions), b.coordinates(w), b.axes)
	}
	return linear.Map{Coef: directions}.About(mean).Weights(), nil
}

// estimateRidge is [estimateDiscriminants], except for a problem that is reduced.
func estimateRidge(s stages.Spec, shape Shape) (Cost, error) {
	if !reducesRidge(s, shape) {
		return estimateDiscriminants(s, shape)
	}
	n, t, d, l := shape.floats()
	coordinates, directions := reducedSizes(s)
	side, dims := float64(coordinates), min(float64(directions), l)
	fitting := (d+side+6*bandCols)*bandCols + 4*side*side + l*side
	searching := 1.5*(n+t)*dims + 2*l*dims
	operations := d*bandCols*(sampleRows+10*bandCols) + n*side*(side+2*bandCols) + 2*l*side*side + 10*side*side*side +
		2*(n+t)*d*dims + n*t*dims/2
	return costOf(max(fitting, searching)+dims*d, dims*d, operations, false), nil
}

// A band is a run of columns with some of their principal axes.
type band struct {
	axes                         stages.Matrix
	firstColumn, firstCoordinate int
}

func (b band) columns(m stages.Matrix) stages.Matrix {
	return m.Slice(0, m.Rows, b.firstColumn, b.firstColumn+b.axes.Cols)
}

func (b band) coordinates(m stages.Matrix) stages.Matrix {
	return m.Slice(0, m.Rows, b.firstCoordinate, b.firstCoordinate+b.axes.Rows)
}

// The width of a band, and the most rows from which its axes are learned.
const bandCols, sampleRows = 1024, 4096

// principalBands cuts the columns into bands, and keeps the axes that have the most variance in a sample of the rows, at most so many.
// Neighbouring features repeat each other, so this loses little, and it is far quicker to learn and to apply than the axes of whole rows.
func (p *Problem) principalBands(ctx context.Context, most int) (bands []band, count int, err error) {
	sample, d := slice.Spaced(p.Train, sampleRows), p.cols()
	fitted := make([]*principal.Axes, (d+bandCols-1)/bandCols)
	err = parallel.For(ctx, len(fitted), func(i int) (err error) {
		columns := p.Features.Columns(i*bandCols, min((i+1)*bandCols, d))
		if fitted[i], err = principal.Fit(ctx, columns, sample, principal.All); err == nil {
			fitted[i].Map, err = fitted[i].Map.Directions(ctx, columns, sample)
		}
		return err
	})
	if err != nil {
		return nil, 0, err
	}
	var variances []float64
	for _, axes := range fitted {
		variances = append(variances, axes.Values...)
	}
	if len(variances) == 0 {
		return nil, 0, errSameMeans
	}
	slices.Sort(variances)
	least := variances[max(len(variances)-most, 0)]
	for i, axes := range fitted {
		kept := 0
		for kept < len(axes.Values) && axes.Values[kept] >= least && count+kept < most {
			kept++
		}
		if kept > 0 {
			bands = append(bands, band{axes.Map.Top(kept).Coef.Clone(), i * bandCols, count})
			count += kept
		}
	}
	return bands, count, nil
}
