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
	if err := a.source.readRow(row, first, dst, nil); err != nil {
		return err
	}
	return a.adjust(row, first, dst)
}

// Replacing returns a view of f in which row rows[i] is row i of others. Either both are images, or neither is.
func (f *Features) Replacing(rows []int, others *Features) *Features {
	n, _ := f.Shape()
	places := slices.Repeat([]int{-1}, n)
	for i, row := range rows {
		places[row] = i
	}
	return spliced{f, n, func(row int) (*Features, int) {
		if places[row] >= 0 {
			return others, places[row]
		}
		return f, row
	}}.features()
}

// Stack returns a view of the rows of each of the features in turn. Either all are images, or none is.
// It has the last one's parts and zero.
func Stack(all ...*Features) *Features {
	starts := []int{0}
	for i, f := range all {
		n, _ := f.Shape()
		starts = append(starts, starts[i]+n)
	}
	return spliced{all[len(all)-1], starts[len(all)], func(row int) (*Features, int) {
		next, _ := slices.BinarySearch(starts, row+1)
		return all[next-1], row - starts[next-1]
	}}.features()
}

// spliced is rows that are taken from several features.
type spliced struct {
	like *Features // one of them, which gives the kind and the width of a row
	rows int
	find func(row int) (source *Features, place int)
}

func (s spliced) features() *Features {
	if s.like.images != nil {
		return FromImages(s)
	}
	return FromReader(s).WithParts(s.like.parts).WithZero(s.like.zero)
}

func (s spliced) Shape() (rows, cols int) {
	_, cols = s.like.Shape()
	return s.rows, cols
}

func (s spliced) ReadRow(row, first int, dst []float64) error {
	source, row := s.find(row)
	return source.readRow(row, first, dst, nil)
}

func (s spliced) Len() int   { return s.rows }
func (s spliced) Size() Size { return s.like.images.Size() }

func (s spliced) Read(row int, buf *[]byte) (Gray, error) {
	source, row := s.find(row)
	return source.images.Read(row, buf)
}
