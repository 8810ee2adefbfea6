package stages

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

// Columns returns a view of f's columns from first up to end. Unless it has them all, its rows are no longer images.
func (f *Features) Columns(first, end int) *Features {
	rows, cols := f.Shape()
	if first == 0 && end == cols {
		return f
	}
	view := FromReader(columnRange{f, first, end})
	if f.images == nil && f.reader == nil {
		view = FromMatrix(f.matrix.Slice(0, rows, first, end))
	}
	if f.zero != nil {
		view.zero = f.zero[first:end]
	}
	return view
}

type columnRange struct {
	source     *Features
	first, end int
}

func (c columnRange) Shape() (rows, cols int) {
	rows, _ = c.source.Shape()
	return rows, c.end - c.first
}

func (c columnRange) ReadRow(row, first int, dst []float64) error {
	return c.source.readRow(row, c.first+first, dst, nil)
}
