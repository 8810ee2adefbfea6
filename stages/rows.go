package stages

import (
	"context"

	"example.com/runpipe/internal/linalg"
)

// EachRow calls visit with row idx[0], then idx[1], and so on, copying none that is already in
// memory. Visit must neither change a row nor keep it.
func (f *Features) EachRow(ctx context.Context, idx []int, visit func(i int, row []float64)) error {
	if f.images == nil && f.reader == nil {
		for i, row := range idx {
			visit(i, f.matrix.Row(row))
		}
		return ctx.Err()
	}
	var buf []byte
	_, cols := f.Shape()
	values := make([]float64, cols)
	for i := 0; i < len(idx) && ctx.Err() == nil; i++ {
		if err := f.wholeRow(idx[i], values, &buf); err != nil {
			return err
		}
		visit(i, values)
	}
	return ctx.Err()
}

// wholeRow fills dst with one row. An image that is not in memory is read into buf on its way.
func (f *Features) wholeRow(row int, dst []float64, buf *[]byte) error {
	if f.images == nil {
		return f.readRow(row, 0, dst)
	}
	image, err := f.images.Read(row, buf)
	if err == nil {
		image.Values(dst)
	}
	return err
}

// Points returns the rows idx, to be read one at a time.
func (f *Features) Points(idx []int) linalg.Points {
	_, cols := f.Shape()
	return linalg.Points{Rows: len(idx), Cols: cols, Read: func(i int, dst []float64) error {
		if f.images == nil {
			return f.readRow(idx[i], 0, dst)
		}
		return f.wholeRow(idx[i], dst, new([]byte))
	}}
}
