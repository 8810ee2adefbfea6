package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow/go/v15/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"

	"example.com/runpipe/internal/linalg"
)

// This file looks at an Arrow file's own bookkeeping, which the Arrow library keeps private and believes blindly.
// A read out of bounds panics, so callers defer [recoverDamage].

var errDamaged = errors.New("the table is damaged or cut short; write or copy it again")

func recoverDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%w (%v)", errDamaged, cause)
	}
}

// The places of fields in the tables of Arrow's File.fbs, Schema.fbs and Message.fbs.
const (
	footerSchema, footerDictionaries, footerBatches = 1, 2, 3
	schemaFields, schemaMetadata                    = 1, 2
	fieldType, fieldChildren, fieldMetadata         = 2, 5, 6
	messageHeader                                   = 2
	dictionaryData                                  = 1
	batchLength, batchBuffers, batchVariadicCounts  = 0, 2, 4
)

// node is a table in a flatbuffer.
type node struct{ flatbuffers.Table }

func rootOf(b []byte) node {
	return node{flatbuffers.Table{Bytes: b[:len(b):len(b)], Pos: flatbuffers.GetUOffsetT(b)}}
}

func slot(field int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*field) }

func (n node) offset(field int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(n.Offset(slot(field)))
}

func (n node) follow(at flatbuffers.UOffsetT) node {
	return node{flatbuffers.Table{Bytes: n.Bytes, Pos: n.Indirect(at)}}
}

func (n node) child(field int) node { return n.follow(n.Pos + n.offset(field)) }

// vector returns the bytes of a vector whose elements have the given size.
func (n node) vector(field, size int) []byte {
	at := n.offset(field)
	if at == 0 {
		return nil
	}
	return n.Bytes[n.Vector(at):][:n.VectorLen(at)*size]
}

func (n node) children(field int) []node {
	nodes := make([]node, len(n.vector(field, 4))/4)
	for i := range nodes {
		nodes[i] = n.follow(n.Vector(n.offset(field)) + flatbuffers.UOffsetT(4*i))
	}
	return nodes
}

// footerOf finds the footer, which its length and the magic bytes follow.
func footerOf(data []byte) node {
	if !bytes.HasSuffix(data, ipc.Magic) {
		panic("no footer")
	}
	end := len(data) - len(ipc.Magic) - 4
	return rootOf(data[end-int(binary.LittleEndian.Uint32(data[end:])) : end])
}

// message is a record batch or a dictionary.
type message struct {
	header node
	body   []byte
}

func messages(data []byte, footer node, field int) []message {
	const blockSize, continuation = 24, 0xffffffff
	var all []message
	for blocks := footer.vector(field, blockSize); len(blocks) > 0; blocks = blocks[blockSize:] {
		rest := data[binary.LittleEndian.Uint64(blocks):len(data):len(data)]
		metadataSize, bodySize := binary.LittleEndian.Uint32(blocks[8:]), binary.LittleEndian.Uint64(blocks[16:])
		metadata := rest[:metadataSize]
		if binary.LittleEndian.Uint32(metadata) == continuation {
			metadata = metadata[4:]
		}
		all = append(all, message{rootOf(metadata[4:]).child(messageHeader), rest[metadataSize:][:bodySize:bodySize]})
	}
	return all
}

// checkCounts panics unless the file has room for every count from which the library sizes a slice.
// One flipped bit in such a count would ask for more memory than there is, which no program survives.
func checkCounts(data []byte) {
	footer := footerOf(data)
	schema := footer.child(footerSchema)
	schema.vector(schemaMetadata, 4)
	room := len(footer.Bytes) / 4
	var checkFields func(fields []node, depth int)
	checkFields = func(fields []node, depth int) {
		const maxDepth = 64
		for _, field := range fields {
			if room -= 1 + len(field.vector(fieldMetadata, 4))/4; room < 0 || depth > maxDepth {
				panic("too many columns")
			}
			checkFields(field.children(fieldChildren), depth+1)
		}
	}
	checkFields(schema.children(schemaFields), 0)

	checkBatch := func(batch node) {
		buffers := uint64(len(batch.vector(batchBuffers, 16)) / 16)
		for counts := batch.vector(batchVariadicCounts, 8); len(counts) > 0; counts = counts[8:] {
			if binary.LittleEndian.Uint64(counts) > buffers {
				panic("too many buffers")
			}
		}
	}
	for _, m := range messages(data, footer, footerDictionaries) {
		checkBatch(m.header.child(dictionaryData))
	}
	for _, m := range messages(data, footer, footerBatches) {
		checkBatch(m.header)
	}
}

// ReadMatrix returns the features of an Arrow table that a [FeatureWriter] wrote.
// It goes straight to the numbers, where the library would copy them twice on the way.
func ReadMatrix(data []byte) (_ linalg.Matrix, err error) {
	defer recoverDamage(&err)
	const floatingPoint = 3 // in Schema.fbs's union Type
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
	m, top := linalg.New(rows, cols), 0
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
