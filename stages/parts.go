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

// Columns returns a view of f's columns from first up to end.
func (f *Features) Columns(first, end int) *Features {
	rows, cols := f.Shape()
	if first == 0 && end == cols {
		return f
	}
	view := FromReader(columnRange{f.reader, first, end})
	if f.images != nil {
		view = FromReader(columnRange{pixelRows{f.images}, first, end})
	} else if f.reader == nil {
		view = FromMatrix(f.matrix.Slice(0, rows, first, end))
	}
	if f.zero != nil {
		view.zero = f.zero[first:end]
	}
	return view
}

// pixelRows reads images as rows that are no longer images.
type pixelRows struct{ images Images }

func (p pixelRows) Shape() (rows, cols int) { return p.images.Len(), p.images.Size().Pixels() }

func (p pixelRows) ReadRow(row, first int, dst []float64) error {
	image, err := p.images.Read(row, new([]byte))
	if err == nil {
		image.run(first, first+len(dst)).Values(dst)
	}
	return err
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
