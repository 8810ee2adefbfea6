package stages

import (
	"context"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
)

// Features is a row of numbers for each image: either a matrix in memory, or a view of the
// images' own pixels, which are never all held as floats. Many goroutines may use it at once.
type Features struct {
	matrix Matrix
	images Images // nil unless the rows are pixels

	total parallel.Lazy[*pixelSums] // of all the images

	gramBudget int64
	gram       parallel.Lazy[Matrix]
}

// FromMatrix returns the features that m holds, a row for each image. They share m's storage.
func FromMatrix(m Matrix) *Features { return &Features{matrix: m} }

// FromImages returns features whose rows are the images' pixel values.
func FromImages(images Images) *Features { return &Features{images: images} }

// KeepGram lets [Features.Dot] compute all the inner products once and keep them, if they fit
// in the given bytes. It changes no value. Call it before sharing f. It returns f.
func (f *Features) KeepGram(bytes int64) *Features {
	f.gramBudget = bytes
	return f
}

// Shape returns the number of rows and of columns.
func (f *Features) Shape() (rows, cols int) {
	if f.images != nil {
		return f.images.Len(), f.images.Size().Pixels()
	}
	return f.matrix.Rows, f.matrix.Cols
}

// Images returns the images whose pixels the rows are, or nil if f holds a matrix.
func (f *Features) Images() Images { return f.images }

// Rows copies row idx[i] into row i of dst.
func (f *Features) Rows(ctx context.Context, idx []int, dst Matrix) error {
	const valuesPerTask = 1 << 17
	return parallel.Ranges(ctx, len(idx), valuesPerTask/max(dst.Cols, 1), func(lo, hi int) error {
		var buf []byte
		for i := lo; i < hi; i++ {
			if f.images == nil {
				copy(dst.Row(i), f.matrix.Row(idx[i]))
				continue
			}
			image, err := f.images.Read(idx[i], &buf)
			if err != nil {
				return err
			}
			image.Values(dst.Row(i))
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
