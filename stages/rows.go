package stages

import (
	"context"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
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
		if err := f.readRow(idx[i], 0, values, &buf); err != nil {
			return err
		}
		visit(i, values)
	}
	return ctx.Err()
}

// readRow is [RowReader.ReadRow] for any features. An image that is not in memory passes through buf, which may be nil.
func (f *Features) readRow(row, first int, dst []float64, buf *[]byte) error {
	switch {
	case f.reader != nil:
		return f.reader.ReadRow(row, first, dst)
	case f.images == nil:
		copy(dst, f.matrix.Row(row)[first:])
		return nil
	case buf == nil:
		buf = new([]byte)
	}
	image, err := f.images.Read(row, buf)
	if err == nil {
		image.run(first, min(first+len(dst), image.Pixels())).Values(dst)
	}
	return err
}

// Points returns the rows idx, to be read one at a time.
func (f *Features) Points(idx []int) linalg.Points {
	_, cols := f.Shape()
	return linalg.Points{Rows: len(idx), Cols: cols, Read: func(i int, dst []float64) error {
		return f.readRow(idx[i], 0, dst, nil)
	}}
}

// Rows copies row idx[i] into row i of dst.
func (f *Features) Rows(ctx context.Context, idx []int, dst Matrix) error {
	return parallel.Ranges(ctx, len(idx), taskValues/max(dst.Cols, 1), func(lo, hi int) error {
		var buf []byte
		for i := lo; i < hi; i++ {
			if err := f.readRow(idx[i], 0, dst.Row(i), &buf); err != nil {
				return err
			}
		}
		return nil
	})
}

// Gather returns the rows idx as a new matrix.
func (f *Features) Gather(ctx context.Context, idx []int) (Matrix, error) {
	_, cols := f.Shape()
	m := linalg.New(len(idx), cols)
	return m, f.Rows(ctx, idx, m)
}
