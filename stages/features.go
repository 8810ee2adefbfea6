package stages

import (
	"example.com/runpipe/internal/parallel"
)

// Features is a row of numbers for each image: a matrix in memory, a view of the images' own
// pixels, or rows that are read on demand. Many goroutines may use it at once.
type Features struct {
	matrix Matrix
	images Images    // nil unless the rows are pixels
	reader RowReader // nil unless the rows are read on demand
	parts  []Part    // nil unless the rows are a join
	finite bool      // see [Features.Finite]
	zero   []float64 // see [Features.Zero]

	gramBudget int64
	gram       parallel.Lazy[Matrix]
}

// FromMatrix returns the features that m holds, a row for each image. They share m's storage.
func FromMatrix(m Matrix) *Features { return &Features{matrix: m} }

// FromImages returns features whose rows are the images' pixel values.
func FromImages(images Images) *Features { return &Features{images: images} }

// RowReader is rows of features that are not held as one matrix of float64s, because they
// lie in a file, are stored as float32s, or are made from other rows. Many goroutines may read it at once.
type RowReader interface {
	Shape() (rows, cols int)
	// ReadRow fills dst with the given row's values from column first on.
	ReadRow(row, first int, dst []float64) error
}

// FromReader returns the features that r reads.
func FromReader(r RowReader) *Features { return &Features{reader: r} }

// FromFiniteReader is [FromReader] for rows that are known to hold no NaN or Inf.
func FromFiniteReader(r RowReader) *Features { return &Features{reader: r, finite: true} }

// Finite reports whether the rows are known to hold no NaN or Inf, so that there is no need to look.
func (f *Features) Finite() bool { return f.finite || f.images != nil }

// WithZero records the value that stands for zero in each of f's columns, which have been shifted. Call it before sharing f. It returns f.
func (f *Features) WithZero(zero []float64) *Features {
	f.zero = zero
	return f
}

// Zero returns the row that was all zeros before the columns were shifted, or nil if they have not been.
// A shift changes no distance, but whatever is measured from zero must be measured from here.
func (f *Features) Zero() []float64 { return f.zero }

// KeepGram lets [Features.Dot] compute all the inner products once and keep them, if they fit
// in the given bytes. It changes no value. Call it before sharing f. It returns f.
func (f *Features) KeepGram(bytes int64) *Features {
	f.gramBudget = bytes
	return f
}

// Shape returns the number of rows and of columns.
func (f *Features) Shape() (rows, cols int) {
	switch {
	case f.images != nil:
		return f.images.Len(), f.images.Size().Pixels()
	case f.reader != nil:
		return f.reader.Shape()
	}
	return f.matrix.Rows, f.matrix.Cols
}

// Images returns the images whose pixels the rows are, or nil if they are not pixels.
func (f *Features) Images() Images { return f.images }
