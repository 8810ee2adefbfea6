package stages

import "slices"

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

// Replacing returns a view of f in which row rows[i] is row i of others. Either both are images, or neither is.
func (f *Features) Replacing(rows []int, others *Features) *Features {
	n, _ := f.Shape()
	r := replaced{f, others, slices.Repeat([]int{-1}, n)}
	for i, row := range rows {
		r.places[row] = i
	}
	if f.images != nil {
		return FromImages(r)
	}
	return FromReader(r).WithParts(f.parts)
}

type replaced struct {
	*Features
	others *Features
	places []int // for each row, its place in others, or -1
}

func (r replaced) find(row int) (*Features, int) {
	if place := r.places[row]; place >= 0 {
		return r.others, place
	}
	return r.Features, row
}

func (r replaced) ReadRow(row, first int, dst []float64) error {
	source, row := r.find(row)
	return source.readRow(row, first, dst)
}

func (r replaced) Len() int   { return len(r.places) }
func (r replaced) Size() Size { return r.images.Size() }

func (r replaced) Read(row int, buf *[]byte) (Gray, error) {
	source, row := r.find(row)
	return source.images.Read(row, buf)
}
