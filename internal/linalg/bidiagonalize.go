package linalg

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/parallel"
)

// reduced is a tall matrix as unit Q B P', where B is bidiagonal and Q and P are products of reflectors.
type reduced struct {
	bidiagonal
	unit float64
	// reflectors holds Q's j'th in row j from the diagonal on, and P's in column j below the diagonal. It is borrowed.
	reflectors Matrix
}

// bidiagonalize reduces a, or its transpose if a is wide (Golub and Kahan, 1965). It holds the tall
// matrix's columns as rows, and reflects the rows and the columns of that in turn.
func bidiagonalize(ctx context.Context, a Matrix) (reduced, error) {
	unit, err := unitOf(a)
	if err != nil {
		return reduced{}, err
	}
	n, m := min(a.Rows, a.Cols), max(a.Rows, a.Cols)
	width := (m + lineValues - 1) &^ (lineValues - 1)
	s := sweeper{
		w: Borrow(n, width), v: make([]float64, n), u: make([]float64, width), combination: make([]float64, width),
		partial: New(sweepParts(n, width), width),
	}
	w := s.w.Slice(0, n, 0, m)
	for i := range n {
		clear(s.w.Row(i)[m:])
	}
	if a.Rows < a.Cols {
		w.CopyFrom(a)
	} else {
		a.TransposeInto(w)
	}
	floats.Scale(1/unit, s.w.Data)
	b := bidiagonal{make([]float64, n), make([]float64, n-1)}
	for j := 0; j < n && ctx.Err() == nil; j++ {
		row := s.w.Row(j)[j:]
		Axpy(-s.v[j], s.combination[j:], row)
		b.diagonal[j], _ = makeReflector(row)
		if j < n-1 {
			b.above[j] = s.reflectColumn(ctx, j)
		}
	}
	return reduced{b, unit, w}, ctx.Err()
}

// lineValues is the number of float64s in a cache line.
const lineValues = 8

// sweeper passes over the matrix once for each pair of reflectors. To do so, it keeps the last column
// reflector's update pending: the true matrix is w - v combination'. A pass takes whole cache lines,
// and zeros in u and combination mask the finished columns.
type sweeper struct {
	w           Matrix
	u, v        []float64 // the latest reflectors of a row and of a column
	combination []float64
	partial     Matrix // a row for each part of a sweep
}

// sweepParts returns how many tasks share a sweep. It ignores the number of workers, which therefore changes no sum.
func sweepParts(rows, cols int) int { return max(min(rows*cols>>17, 32, rows), 1) }

// reflectColumn applies row j's reflector to the rows below, and then turns column j below the diagonal
// into a reflector, whose update it leaves pending. It returns the one entry that remains of that column.
func (s *sweeper) reflectColumn(ctx context.Context, j int) float64 {
	n := s.w.Rows
	clear(s.u[:j])
	copy(s.u[j:], s.w.Row(j)[j:])
	s.sweep(j, j+1, j+2, s.partial.Row(0)) // the first row is no part of the sum
	rows := n - j - 2
	parts := sweepParts(rows, s.w.Cols-j)
	if parts == 1 {
		s.sweep(j, j+2, n, s.partial.Row(0))
	} else {
		_ = parallel.For(ctx, parts, func(part int) error {
			s.sweep(j, j+2+rows*part/parts, j+2+rows*(part+1)/parts, s.partial.Row(part))
			return nil
		})
	}

	// Past its first entry the reflector is a multiple of the column, so the sums give all but one term of v'w.
	v := s.v[j+1:]
	beta, scale := makeReflector(v)
	clear(s.combination)
	for part := range parts {
		Axpy(scale, s.partial.Row(part)[j+1:], s.combination[j+1:])
	}
	Axpy(v[0], s.w.Row(j + 1)[j+1:], s.combination[j+1:])
	for i, x := range v {
		s.w.Set(j+1+i, j, x)
	}
	return beta
}

// sweep gives rows [lo, hi) the pending update and the reflector u, and copies their column j into v.
// From column j on, it sets sum to the sum of each row times its entry in that column.
func (s *sweeper) sweep(j, lo, hi int, sum []float64) {
	const cached, mostRows = 1 << 12, 64
	left, right := j&^(lineValues-1), s.w.Cols
	height := min(max(cached/(right-left)&^(stripRows-1), stripRows), mostRows)
	var scratch [mostRows]float64
	clear(sum[left:])
	for top := lo; top < hi; top += height {
		band := s.w.Slice(top, min(hi, top+height), left, right)
		v := s.v[top:][:band.Rows]
		subOuter(band, v, s.combination[left:])
		reflectRows(band, s.u[left:], scratch[:])
		for i := range v {
			v[i] = band.At(i, j-left)
		}
		AddRows(sum[left:], v, band)
	}
}
