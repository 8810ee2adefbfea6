package stages

import "context"

// EachRow calls visit with row idx[0], then idx[1], and so on, copying none that is already in
// memory. Visit must neither change a row nor keep it.
func (f *Features) EachRow(ctx context.Context, idx []int, visit func(i int, row []float64)) error {
	if f.images == nil {
		for i, row := range idx {
			visit(i, f.matrix.Row(row))
		}
		return ctx.Err()
	}
	var buf []byte
	values := make([]float64, f.images.Size().Pixels())
	for i := 0; i < len(idx) && ctx.Err() == nil; i++ {
		image, err := f.images.Read(idx[i], &buf)
		if err != nil {
			return err
		}
		image.Values(values)
		visit(i, values)
	}
	return ctx.Err()
}
