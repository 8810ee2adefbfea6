package stages

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/raw"
)

// Weights is all that a basis or a model has learned, as named matrices.
// Because it is plain data, no method needs code of its own to be cached or saved.
type Weights map[string]Matrix

// Finite reports whether w is free of NaN and Inf.
func (w Weights) Finite() bool {
	for _, m := range w {
		if !m.Finite() {
			return false
		}
	}
	return true
}

// WriteTo writes the matrices in order of name. Each is three little-endian uint64s (the
// name's length, rows, columns), the name, and the values row by row as little-endian float64s.
func (w Weights) WriteTo(out io.Writer) (size int64, err error) {
	write := func(data []byte) {
		if err == nil {
			_, err = out.Write(data)
			size += int64(len(data))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(w)) {
		m := w[name]
		write(raw.Bytes([]uint64{uint64(len(name)), uint64(m.Rows), uint64(m.Cols)}))
		write([]byte(name))
		for i := range m.Rows {
			write(raw.Bytes(m.Row(i)))
		}
	}
	return size, err
}

// AppendBinary appends what [Weights.WriteTo] writes.
func (w Weights) AppendBinary(b []byte) ([]byte, error) {
	size := 0
	for name, m := range w {
		size += 24 + len(name) + 8*m.Rows*m.Cols
	}
	buffer := bytes.NewBuffer(slices.Grow(b, size))
	_, err := w.WriteTo(buffer)
	return buffer.Bytes(), err
}

var errShortWeights = errors.New("the weights are cut short")

// UnmarshalBinary reads what [Weights.AppendBinary] wrote.
func (w *Weights) UnmarshalBinary(data []byte) error {
	*w = Weights{}
	for rest := bytes.NewBuffer(data); rest.Len() > 0; {
		var header [3]uint64
		if binary.Read(rest, binary.LittleEndian, header[:]) != nil {
			return errShortWeights
		}
		nameLen, rows, cols := header[0], header[1], header[2]
		if max(nameLen, rows, cols) >= 1<<30 || nameLen+8*rows*cols > uint64(rest.Len()) {
			return errShortWeights
		}
		name, m := string(rest.Next(int(nameLen))), linalg.New(int(rows), int(cols))
		copy(raw.Bytes(m.Data), rest.Next(8*len(m.Data)))
		(*w)[name] = m
	}
	return nil
}
