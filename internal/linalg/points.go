package linalg

import (
	"context"

	"example.com/runpipe/internal/parallel"
)

// Points is rows of coordinates that may be made on demand. Many goroutines may read them at once.
type Points struct {
	Rows, Cols int
	// Read fills dst, which has Cols values, with row i.
	Read func(i int, dst []float64) error

	held Matrix // the rows, if they are in memory
}

// Points returns m's rows.
func (m Matrix) Points() Points {
	return Points{Rows: m.Rows, Cols: m.Cols, held: m, Read: func(i int, dst []float64) error {
		copy(dst, m.Row(i))
		return nil
	}}
}

// Leading returns the first cols coordinates of points that came from a matrix, or all those of any points.
func (p Points) Leading(cols int) Points {
	if cols == p.Cols {
		return p
	}
	return p.held.Slice(0, p.Rows, 0, cols).Points()
}

// Range returns rows [lo, hi) as a matrix, which the caller must not change. Unless they are in memory already, it reads them into storage.
func (p Points) Range(ctx context.Context, lo, hi int, storage *Matrix) (Matrix, error) {
	if p.held.Rows > 0 {
		return p.held.RowRange(lo, hi), nil
	}
	m := storage.Reuse(hi-lo, p.Cols)
	*storage = m
	return m, parallel.Ranges(ctx, m.Rows, 8*galleryRun/max(p.Cols, 1), func(top, bottom int) (err error) {
		for i := top; i < bottom && err == nil; i++ {
			err = p.Read(lo+i, m.Row(i))
		}
		return err
	})
}
