package stages

import (
	"context"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages/internal/gram"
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
		return f.source(ctx).Products(ctx, rows, cols, dst)
	}
	whole, err := f.wholeGram(ctx)
	if err != nil {
		return err
	}
	return parallel.Ranges(ctx, len(rows), taskValues/len(cols), func(lo, hi int) error {
		for i := lo; i < hi; i++ {
			from, to := whole.Row(rows[i]), dst.Row(i)[:len(cols)]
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
		whole, all := linalg.New(n, n), Span(0, n)
		return whole, f.source(ctx).Products(ctx, all, all, whole)
	})
}

// source returns the rows in the form that package gram multiplies.
func (f *Features) source(ctx context.Context) gram.Source {
	_, width := f.Shape()
	if f.images == nil {
		return gram.Floats{Width: width, Whole: f.matrix, Load: func(rows []int, panel Matrix) error { return f.Rows(ctx, rows, panel) }}
	}
	return gram.Images{
		Pixels: width,
		Read: func(i int, buf *[]byte) (gram.Image, error) {
			g, err := f.images.Read(i, buf)
			return gram.Image{Pix: g.Pix, White: g.Max}, err
		},
		Values: func(im gram.Image, dst []float64) { Gray{f.images.Size(), im.White, im.Pix}.Values(dst) },
	}
}

// SquaredNorms returns each listed row's inner product with itself, exactly as [Features.Dot] gives it.
func (f *Features) SquaredNorms(ctx context.Context, rows []int) ([]float64, error) {
	norms := make([]float64, len(rows))
	if !f.keepsGram() {
		return norms, f.source(ctx).SquaredNorms(ctx, rows, norms)
	}
	whole, err := f.wholeGram(ctx)
	if err != nil {
		return nil, err
	}
	for i, row := range rows {
		norms[i] = whole.At(row, row)
	}
	return norms, nil
}
