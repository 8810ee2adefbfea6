package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"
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
	fieldType, fieldDictionary                      = 2, 4
	fieldChildren, fieldMetadata                    = 5, 6
	messageHeader                                   = 2
	dictionaryID, dictionaryData                    = 0, 1
	batchLength, batchBuffers, batchVariadicCounts  = 0, 2, 4
)

// Members of Schema.fbs's union Type.
const floatingPoint, binaryView, stringView = 3, 23, 24

// node is a table in a flatbuffer.
type node struct{ flatbuffers.Table }

func rootOf(b []byte) node {
	return node{flatbuffers.Table{Bytes: slices.Clip(b), Pos: flatbuffers.GetUOffsetT(b)}}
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
	c := census{room: len(footer.Bytes) / 4, dictionaryViews: map[int64]int{}}
	views := c.countViews(schema.children(schemaFields), 0)
	for _, m := range messages(data, footer, footerDictionaries) {
		checkViews(m.header.child(dictionaryData), c.dictionaryViews[m.header.GetInt64Slot(slot(dictionaryID), 0)])
	}
	for _, m := range messages(data, footer, footerBatches) {
		checkViews(m.header, views)
	}
}

// census is a walk over a schema's fields.
type census struct {
	room            int           // how many more fields and metadata entries the footer could hold
	dictionaryViews map[int64]int // by dictionary
}

// countViews returns how many arrays of string views a batch holds for some fields.
func (c *census) countViews(fields []node, depth int) (total int) {
	const maxDepth = 64
	for _, field := range fields {
		if c.room -= 1 + len(field.vector(fieldMetadata, 4))/4; c.room < 0 || depth > maxDepth {
			panic("too many columns")
		}
		views := c.countViews(field.children(fieldChildren), depth+1)
		if kind := field.GetByteSlot(slot(fieldType), 0); kind == binaryView || kind == stringView {
			views++
		}
		if field.offset(fieldDictionary) == 0 {
			total += views
			continue
		}
		dictionary := field.child(fieldDictionary)
		id := dictionary.GetInt64Slot(slot(dictionaryID), 0)
		c.dictionaryViews[id] = max(c.dictionaryViews[id], views)
	}
	return total
}

// checkViews panics unless a batch gives a possible number of buffers for each of its arrays of string views.
func checkViews(batch node, views int) {
	buffers, counts := len(batch.vector(batchBuffers, 16))/16, batch.vector(batchVariadicCounts, 8)
	for i := range views {
		if len(counts) < 8*(i+1) || binary.LittleEndian.Uint64(counts[8*i:]) > uint64(buffers) {
			panic("a wrong number of buffers")
		}
	}
}
