package stages

import (
	"context"

	"example.com/runpipe/internal/linalg"
)

// Part is a run of columns that one projection of a join made, and its share in the join.
type Part struct {
	First, End int
	Weight     float64
}

// WithParts records that f is a join of the given parts. Call it before sharing f. It returns f.
func (f *Features) WithParts(parts []Part) *Features {
	f.parts = parts
	return f
}

// Parts returns the parts of a join, from left to right. Other features are a single part.
func (f *Features) Parts() []Part {
	if f.parts != nil {
		return f.parts
	}
	_, cols := f.Shape()
	return []Part{{End: cols, Weight: 1}}
}

// Columns returns a view of f's columns from first up to end. If the rows are images, that must be all of them.
func (f *Features) Columns(first, end int) *Features {
	switch rows, cols := f.Shape(); {
	case first == 0 && end == cols:
		return f
	case f.reader == nil:
		return &Features{matrix: f.matrix.Slice(0, rows, first, end), whole: f}
	}
	return FromReader(columnRange{f.reader, first, end})
}

// Within reports whether every row is known to be finite and no longer than length, so that there is no need to look.
// The many [Features.Columns] of one matrix measure it only once between them.
func (f *Features) Within(ctx context.Context, length float64) bool {
	if f.whole == nil {
		return f.images != nil && length*length >= float64(f.images.Size().Pixels()) // pixels lie in [0, 1]
	}
	squares, err := f.whole.squares.Get(ctx, func() (sum float64, _ error) {
		for i := range f.whole.matrix.Rows {
			sum += linalg.Dot(f.whole.matrix.Row(i), f.whole.matrix.Row(i))
		}
		return sum, nil
	})
	return err == nil && squares <= length*length
}

type columnRange struct {
	source     RowReader
	first, end int
}

func (c columnRange) Shape() (rows, cols int) {
	rows, _ = c.source.Shape()
	return rows, c.end - c.first
}

func (c columnRange) ReadRow(row, first int, dst []float64) error {
	return c.source.ReadRow(row, c.first+first, dst)
}
