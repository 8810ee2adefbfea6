package table

import (
	"encoding/binary"
	"math"

	"example.com/runpipe/internal/linalg"
)

// ReadMatrix returns the features of an Arrow table that a [FeatureWriter] wrote.
// It goes straight to the numbers, where the library would copy them twice on the way.
func ReadMatrix(data []byte) (_ linalg.Matrix, err error) {
	defer recoverDamage(&err)
	footer := footerOf(data)
	rows, cols := 0, 0
	for _, field := range footer.child(footerSchema).children(schemaFields) {
		if field.GetByteSlot(slot(fieldType), 0) == floatingPoint {
			cols++
		}
	}
	batches := messages(data, footer, footerBatches)
	for _, batch := range batches {
		if rows += batch.rows(); batch.rows() < 0 || rows < 0 || rows > len(data)/8/max(cols, 1) {
			return linalg.Matrix{}, errDamaged
		}
	}
	m, top := linalg.Borrow(rows, cols), 0
	for _, batch := range batches {
		batch.copyLastColumns(m.RowRange(top, top+batch.rows()))
		top += batch.rows()
	}
	return m, nil
}

func (m message) rows() int { return int(m.header.GetInt64Slot(slot(batchLength), 0)) }

// copyLastColumns fills dst from a batch's last columns, which are uncompressed float64s.
func (m message) copyLastColumns(dst linalg.Matrix) {
	const columnSize = 2 * 16 // a buffer of nulls and one of values, each an offset and a length
	const band = 64           // rows filled together, so that they stay in the cache
	buffers := m.header.vector(batchBuffers, 16)
	buffers = buffers[len(buffers)-dst.Cols*columnSize:]
	for top := 0; top < dst.Rows; top += band {
		for j := range dst.Cols {
			column := m.body[binary.LittleEndian.Uint64(buffers[j*columnSize+16:]):][8*top : 8*min(top+band, dst.Rows)]
			for at := top*dst.Stride + j; len(column) >= 8; at, column = at+dst.Stride, column[8:] {
				dst.Data[at] = math.Float64frombits(binary.LittleEndian.Uint64(column))
			}
		}
	}
}
