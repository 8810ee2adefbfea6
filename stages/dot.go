package stages

import (
	"context"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
)

// taskValues is about how many values one task reads when a list of rows is shared among workers.
const taskValues = 1 << 17

// Dot sets dst[i][j] to the inner product of rows rows[i] and cols[j], uncentred. It learns
// nothing, so one Gram matrix can serve every fold. A value depends on its two rows alone.
//
// For two 8-bit images it is the exact sum of the samples' products, divided by the product of their Max.
// It costs half as much when rows and cols are equal, and holds only a bounded part of the rows at once.
func (f *Features) Dot(ctx context.Context, rows, cols []int, dst Matrix) error {
	if len(rows) == 0 || len(cols) == 0 {
		return ctx.Err()
	}
	if !f.keepsGram() {
		return f.multiply(ctx, rows, cols, dst)
	}
	gram, err := f.wholeGram(ctx)
	if err != nil {
		return err
	}
	return parallel.Ranges(ctx, len(rows), taskValues/len(cols), func(lo, hi int) error {
		for i := lo; i < hi; i++ {
			from, to := gram.Row(rows[i]), dst.Row(i)[:len(cols)]
			for j, col := range cols {
				to[j] = from[col]
			}
		}
		return nil
	})
}

func (f *Features) keepsGram() bool {
	n, _ := f.Shape()
	return 8*int64(n)*int64(n) <= f.gramBudget
}

func (f *Features) wholeGram(ctx context.Context) (Matrix, error) {
	return f.gram.Get(ctx, func() (Matrix, error) {
		n, _ := f.Shape()
		gram, all := linalg.New(n, n), Span(0, n)
		return gram, f.multiply(ctx, all, all, gram)
	})
}

func (f *Features) multiply(ctx context.Context, rows, cols []int, dst Matrix) error {
	if f.images != nil {
		return multiplyImages(ctx, f.images, rows, cols, dst)
	}
	_, width := f.Shape()
	return inPanels(ctx, rows, cols, dst, panelProduct{
		width: width,
		view: func(idx []int) (Matrix, bool) {
			for i, row := range idx {
				if row != idx[0]+i || f.reader != nil {
					return Matrix{}, false
				}
			}
			return f.matrix.RowRange(idx[0], idx[0]+len(idx)), true
		},
		load:     func(idx []int, panel Matrix) error { return f.Rows(ctx, idx, panel) },
		multiply: mulFloatsABt,
	})
}

// SquaredNorms returns each listed row's inner product with itself, exactly as [Features.Dot] gives it.
func (f *Features) SquaredNorms(ctx context.Context, rows []int) ([]float64, error) {
	norms := make([]float64, len(rows))
	switch {
	case f.keepsGram():
		gram, err := f.wholeGram(ctx)
		if err != nil {
			return nil, err
		}
		for i, row := range rows {
			norms[i] = gram.At(row, row)
		}
		return norms, nil
	case f.images != nil:
		return norms, eachImage(ctx, f.images, rows, func(i int, g Gray) error {
			norms[i] = squaredNorm(ctx, g)
			return nil
		})
	}
	// Only the product itself is sure to sum in the product's order. It takes a few rows in the time of one.
	const band = 8
	_, width := f.Shape()
	return norms, parallel.Ranges(ctx, len(rows), max(band, taskValues/max(width, 1)), func(lo, hi int) error {
		some, products := linalg.New(min(band, hi-lo), width), linalg.New(band, band)
		for top := lo; top < hi; top += band {
			n := min(band, hi-top)
			some, products = some.Reuse(n, some.Cols), products.Reuse(n, n)
			for i := range n {
				if err := f.readRow(rows[top+i], 0, some.Row(i)); err != nil {
					return err
				}
			}
			linalg.MulABt(ctx, products, some, some)
			for i := range n {
				norms[top+i] = products.At(i, i)
			}
		}
		return nil
	})
}

func squaredNorm(ctx context.Context, g Gray) float64 {
	if !g.Deep() {
		pix := g.Pix[:g.Pixels()]
		return inWhites(float64(linalg.DotBytes(pix, pix)), g.Max, g.Max)
	}
	values, norm := linalg.New(1, g.Pixels()), linalg.New(1, 1)
	g.Values(values.Data)
	linalg.MulABt(ctx, norm, values, values)
	return norm.Data[0]
}
