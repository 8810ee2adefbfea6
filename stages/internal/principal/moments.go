package principal

import (
	"context"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// Mean returns the mean of x's rows train, of which there is at least one. A constant column's mean is exact.
func Mean(ctx context.Context, x *stages.Features, train []int) ([]float64, error) {
	first, err := x.Gather(ctx, train[:1])
	if err != nil {
		return nil, err
	}
	sum := make([]float64, first.Cols)
	err = eachBatch(ctx, x, train, first.Data, func(batch linalg.Matrix) {
		for i := range batch.Rows {
			linalg.Axpy(1, batch.Row(i), sum)
		}
	})
	linalg.Axpy(1/float64(len(train)), sum, first.Data)
	return first.Data, err
}

// Variance returns the sum of the columns' variances over x's rows train, of which there is at least one.
func Variance(ctx context.Context, x *stages.Features, train []int) (float64, error) {
	center, err := Mean(ctx, x, train)
	if err != nil {
		return 0, err
	}
	sum := 0.0
	err = eachBatch(ctx, x, train, center, func(batch linalg.Matrix) { sum += linalg.Dot(batch.Data, batch.Data) })
	return sum / float64(len(train)), err
}

// eachBatch visits the listed rows of x in order, a batch at a time, with origin subtracted from each.
func eachBatch(ctx context.Context, x *stages.Features, rows []int, origin []float64, visit func(batch linalg.Matrix)) error {
	const mostRows, mostValues = 512, 1 << 21
	size := max(1, min(mostRows, mostValues/max(len(origin), 1)))
	var batch linalg.Matrix
	for lo := 0; lo < len(rows); lo += size {
		hi := min(len(rows), lo+size)
		batch = batch.Reuse(hi-lo, len(origin))
		if err := x.Rows(ctx, rows[lo:hi], batch); err != nil {
			return err
		}
		subtract(batch, origin)
		visit(batch)
	}
	return ctx.Err()
}

func subtract(rows linalg.Matrix, origin []float64) {
	for i := range rows.Rows {
		linalg.Axpy(-1, origin, rows.Row(i))
	}
}
