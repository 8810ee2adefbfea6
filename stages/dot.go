package stages

import (
	"context"

	"example.com/runpipe/internal/linalg"
)

// Dot sets dst[i][j] to the inner product of rows rows[i] and cols[j], uncentred. It learns
// nothing, so one Gram matrix can serve every fold. A value depends on its two rows alone.
func (f *Features) Dot(ctx context.Context, rows, cols []int, dst Matrix) error {
	a, err := f.Gather(ctx, rows)
	if err != nil {
		return err
	}
	b, err := f.Gather(ctx, cols)
	if err != nil {
		return err
	}
	linalg.MulABt(ctx, dst, a, b)
	return ctx.Err()
}

// SquaredNorms returns each listed row's inner product with itself, exactly as [Features.Dot] gives it.
func (f *Features) SquaredNorms(ctx context.Context, rows []int) ([]float64, error) {
	norms := make([]float64, len(rows))
	for i := range rows {
		if err := f.Dot(ctx, rows[i:i+1], rows[i:i+1], linalg.Vector(norms[i:i+1]...)); err != nil {
			return nil, err
		}
	}
	return norms, nil
}
