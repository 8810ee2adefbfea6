package stages

// Adjusted returns a view of f's first cols columns, in which adjust changes the values whenever they are read.
// It is given a row's values from column first on. The rows of f must not be images.
func (f *Features) Adjusted(cols int, adjust func(row, first int, values []float64) error) *Features {
	return FromReader(adjusted{f, cols, adjust})
}

type adjusted struct {
	source *Features
	cols   int
	adjust func(row, first int, values []float64) error
}

func (a adjusted) Shape() (rows, cols int) {
	rows, _ = a.source.Shape()
	return rows, a.cols
}

func (a adjusted) ReadRow(row, first int, dst []float64) error {
	if err := a.source.readRow(row, first, dst); err != nil {
		return err
	}
	return a.adjust(row, first, dst)
}
