package table

import (
	"encoding/binary"
	"fmt"
	"io"
	"strings"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/raw"
)

// NpyWriter writes a matrix in NumPy's format 1.0, some rows at a time.
type NpyWriter struct {
	out        *sink
	left, cols int
	singles    []float32 // a row on its way out; nil if the values stay float64s
}

// NewNpyWriter starts a rows x cols matrix in w, whose values are of type Float64 or Float32.
func NewNpyWriter(w io.Writer, rows, cols int, values Type) *NpyWriter {
	const magic, align = "\x93NUMPY\x01\x00", 64
	n, descr := &NpyWriter{out: newSink(w), left: rows, cols: cols}, "<f8"
	if values == Float32 {
		n.singles, descr = make([]float32, cols), "<f4"
	}
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%d, %d), }", descr, rows, cols)
	header += strings.Repeat(" ", align-1-(len(magic)+2+len(header))%align) + "\n"
	_, _ = n.out.Write(append(binary.LittleEndian.AppendUint16([]byte(magic), uint16(len(header))), header...))
	return n
}

// Write adds the rows of m.
func (n *NpyWriter) Write(m linalg.Matrix) error {
	if m.Cols != n.cols || m.Rows > n.left {
		return fmt.Errorf("%d x %d values do not fit the %d x %d that the matrix still lacks", m.Rows, m.Cols, n.left, n.cols)
	}
	for i := range m.Rows {
		row := raw.Bytes(m.Row(i))
		if n.singles != nil {
			if err := toSingles(n.singles, m.Row(i)); err != nil {
				return err
			}
			row = raw.Bytes(n.singles)
		}
		_, _ = n.out.Write(row)
	}
	n.left -= m.Rows
	return n.out.err
}

// Close finishes the matrix. It does not close the underlying writer.
func (n *NpyWriter) Close() error {
	if err := n.out.finish(); err != nil || n.left == 0 {
		return err
	}
	return fmt.Errorf("the matrix lacks its last %d rows", n.left)
}
