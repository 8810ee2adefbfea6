// Package linalg is the dense linear algebra that the stages need, at the machine's speed: products, decompositions,
// and three searches for the nearest row. [NearestInGroups] is the plain one. For large galleries there is a [Screen],
// or in few dimensions [NearestInTrees]. Other packages reach the kernels through this one.
//
// Functions that take a context split their work among its workers, and their results never
// depend on how many there are. Once the context is done they return early with unspecified
// values, so a caller checks ctx.Err() before it keeps a result.
package linalg

import (
	"math"

	"example.com/runpipe/internal/kernel"
)

// Matrix is a row-major view of float64s: element (i, j) is Data[i*Stride+j].
// It converts to gonum's blas64.General, and unlike mat.Dense it may be empty.
type Matrix struct {
	Rows, Cols int
	Data       []float64
	Stride     int
}

// New returns a rows x cols matrix of zeros.
func New(rows, cols int) Matrix { return Wrap(rows, cols, make([]float64, rows*cols)) }

// Wrap views the first rows*cols values of data as a matrix.
func Wrap(rows, cols int, data []float64) Matrix {
	return Matrix{Rows: rows, Cols: cols, Data: data[:rows*cols], Stride: cols}
}

// Vector views data as a matrix of one row.
func Vector(data ...float64) Matrix { return Wrap(1, len(data), data) }

// Reuse returns a rows x cols matrix of unspecified values, in m's storage if that is large enough.
func (m Matrix) Reuse(rows, cols int) Matrix {
	if cap(m.Data) < rows*cols {
		return New(rows, cols)
	}
	return Wrap(rows, cols, m.Data)
}

// At returns element (i, j).
func (m Matrix) At(i, j int) float64 { return m.Data[i*m.Stride+j] }

// Set stores v as element (i, j).
func (m Matrix) Set(i, j int, v float64) { m.Data[i*m.Stride+j] = v }

// Row returns row i, sharing m's storage.
func (m Matrix) Row(i int) []float64 { return m.Data[i*m.Stride:][:m.Cols:m.Cols] }

// Slice returns rows [top, bottom) of columns [left, right), sharing m's storage.
func (m Matrix) Slice(top, bottom, left, right int) Matrix {
	if bottom == top || right == left {
		return Wrap(bottom-top, right-left, nil)
	}
	data := m.Data[top*m.Stride+left : (bottom-1)*m.Stride+right]
	return Matrix{Rows: bottom - top, Cols: right - left, Data: data, Stride: m.Stride}
}

// RowRange returns rows [top, bottom), sharing m's storage.
func (m Matrix) RowRange(top, bottom int) Matrix { return m.Slice(top, bottom, 0, m.Cols) }

// CopyFrom overwrites m with src, which has the same shape.
func (m Matrix) CopyFrom(src Matrix) {
	for i := range m.Rows {
		copy(m.Row(i), src.Row(i))
	}
}

// Clone returns a copy of m with no gaps between its rows.
func (m Matrix) Clone() Matrix {
	c := New(m.Rows, m.Cols)
	c.CopyFrom(m)
	return c
}

// Transposed returns a copy of m's transpose.
func (m Matrix) Transposed() Matrix {
	t := New(m.Cols, m.Rows)
	m.TransposeInto(t)
	return t
}

// TransposeInto overwrites dst, which is m.Cols x m.Rows, with m's transpose.
func (m Matrix) TransposeInto(dst Matrix) {
	kernel.Transpose(dst.Data, dst.Stride, m.Data, m.Stride, m.Rows, m.Cols)
}

// Trace returns the sum of a square matrix's diagonal.
func (m Matrix) Trace() (sum float64) {
	for i := range m.Rows {
		sum += m.At(i, i)
	}
	return sum
}

// Finite reports whether m is free of NaN and Inf.
func (m Matrix) Finite() bool {
	for i := range m.Rows {
		row := m.Row(i)
		if Dot(row, row) <= math.MaxFloat64 { // which is quick to find, and all but always so
			continue
		}
		for _, v := range row {
			if !(math.Abs(v) <= math.MaxFloat64) {
				return false
			}
		}
	}
	return true
}
