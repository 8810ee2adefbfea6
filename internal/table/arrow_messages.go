package table

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// This file looks at an Arrow file's own bookkeeping, which the Arrow library keeps private and believes blindly.
// A read out of bounds panics, so callers go through [survive].

// The places of fields in the tables of Arrow's File.fbs, Schema.fbs and Message.fbs.
const (
	footerSchema, footerDictionaries, footerBatches = 1, 2, 3
	schemaFields, schemaMetadata                    = 1, 2
	fieldType, fieldDictionary                      = 2, 4
	fieldChildren, fieldMetadata                    = 5, 6
	messageKind, messageHeader, messageBodyLength   = 1, 2, 3
	dictionaryID, dictionaryData                    = 0, 1
	batchLength, batchBuffers                       = 0, 2
	batchCompression, batchVariadicCounts           = 3, 4
	compressionCodec                                = 0
)

// Members of the unions MessageHeader, Type and CompressionType.
const (
	schemaMessage, dictionaryMessage, batchMessage = 1, 2, 3
	binaryView, stringView                         = 23, 24
	zstdCodec                                      = 1
)

// continuation stands before the length of a message.
const continuation = 0xffffffff

var le = binary.LittleEndian

// node is a table in a flatbuffer.
type node struct{ *flatbuffers.Table }

func rootOf(b []byte) node {
	return node{&flatbuffers.Table{Bytes: slices.Clip(b), Pos: flatbuffers.GetUOffsetT(b)}}
}

func slot(field int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*field) }

func (n node) offset(field int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(n.Offset(slot(field)))
}

func (n node) follow(at flatbuffers.UOffsetT) node {
	return node{&flatbuffers.Table{Bytes: n.Bytes, Pos: n.Indirect(at)}}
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

// message is a schema, a dictionary or a batch of rows: a flatbuffer that describes it, and its arrays' buffers.
type message struct{ metadata, body []byte }

func (m message) kind() byte   { return rootOf(m.metadata).GetByteSlot(slot(messageKind), 0) }
func (m message) header() node { return rootOf(m.metadata).child(messageHeader) }

func (m message) rows() int {
	if m.kind() != batchMessage {
		return 0
	}
	return int(m.header().GetInt64Slot(slot(batchLength), 0))
}

// takeMessage returns the message at the start of data, and what follows. At the end of a stream its metadata is empty.
func takeMessage(data []byte) (m message, rest []byte) {
	data = slices.Clip(data)
	if le.Uint32(data) == continuation {
		data = data[4:]
	}
	size := int64(le.Uint32(data))
	m.metadata, rest = slices.Clip(data[4:4+size]), data[4+size:]
	if size == 0 {
		return m, rest
	}
	size = rootOf(m.metadata).GetInt64Slot(slot(messageBodyLength), 0)
	m.body = rest[:size:size]
	return m, rest[size:]
}

// streamMessages insists on the mark that ends a stream: without it, a file that was cut between two batches would seem whole.
func streamMessages(data []byte) (messages []message) {
	for len(data) > 0 {
		var m message
		m, data = takeMessage(data)
		switch {
		case len(m.metadata) > 0:
			messages = append(messages, m)
		case len(data) > 0:
			panic("more follows the end of the stream")
		default:
			return messages
		}
	}
	panic("the stream has no end mark; close its writer")
}

// fileMessages goes by the footer, which its length and the magic bytes follow.
func fileMessages(data []byte) []message {
	const blockSize = 24
	if !bytes.HasSuffix(data, ipc.Magic) {
		panic("no footer")
	}
	end := len(data) - len(ipc.Magic) - 4
	footer := rootOf(data[end-int(le.Uint32(data[end:])) : end])
	messages := []message{schemaOf(footer)}
	blocks := slices.Concat(footer.vector(footerDictionaries, blockSize), footer.vector(footerBatches, blockSize))
	for block := range slices.Chunk(blocks, blockSize) {
		m, _ := takeMessage(data[le.Uint64(block):])
		messages = append(messages, m)
	}
	return messages
}

// schemaOf makes a message of the footer's schema, because the one at the start of the file is not
// sound from every writer. Offsets in a flatbuffer are relative, so a new root can stand before the footer's bytes.
func schemaOf(footer node) message {
	const headerAt, version5 = 20, 4
	root := []byte{
		16, 0, 0, 0, // where the root table is
		10, 0, 12, 0, 8, 0, 10, 0, 4, 0, 0, 0, // its vtable: two sizes, then where the version, the kind and the header are
		12, 0, 0, 0, 0, 0, 0, 0, version5, 0, schemaMessage, 0, 0, 0, 0, 0, // the table
	}
	le.PutUint32(root[headerAt:], uint32(len(root)-headerAt)+uint32(footer.child(footerSchema).Pos))
	return message{metadata: append(root, footer.Bytes...)}
}

// bufferSize is the bytes that describe one buffer of a batch: its offset in the body, and its length.
const bufferSize = 16

// notCompressed stands in a compressed batch in place of the length that a buffer unpacks to.
const notCompressed = ^uint64(0)

func (m message) isCompressedBatch() bool {
	return m.kind() == batchMessage && m.header().offset(batchCompression) != 0
}

func (m message) buffer(place []byte) []byte { return m.body[le.Uint64(place):][:le.Uint64(place[8:])] }

func (m message) unpackedSize() int64 {
	if !m.isCompressedBatch() {
		return int64(len(m.body))
	}
	var size uint64
	for place := range slices.Chunk(m.header().vector(batchBuffers, bufferSize), bufferSize) {
		if b := m.buffer(place); len(b) > 0 && le.Uint64(b) == notCompressed {
			size += uint64(len(b))
		} else if len(b) > 0 {
			size += min(le.Uint64(b), 1<<40)
		}
	}
	return int64(size)
}

// unpackToFile returns a compressed batch with every buffer unpacked, in a mapped scratch file which the caller unmaps.
// The library would unpack it in memory, and polars writes a whole table as one batch.
func (m message) unpackToFile(folder string, forgetFile func()) (message, error) {
	file, err := newScratchFile(folder)
	if err != nil {
		return message{}, err
	}
	defer file.Close()
	zstdReader, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1)) // only a bad option fails
	defer zstdReader.Close()
	lz4Reader, packed := lz4.NewReader(nil), m
	m.metadata = bytes.Clone(m.metadata)
	var end int64
	for place := range slices.Chunk(m.header().vector(batchBuffers, bufferSize), bufferSize) {
		b := packed.buffer(place)
		if len(b) == 0 {
			continue
		}
		size, source := int64(le.Uint64(b)), io.Reader(bytes.NewReader(b[8:]))
		switch {
		case le.Uint64(b) == notCompressed:
			size = int64(len(b) - 8)
		case m.header().child(batchCompression).GetByteSlot(slot(compressionCodec), 0) == zstdCodec:
			_ = zstdReader.Reset(source) // it fails only once closed
			source = zstdReader
		default:
			lz4Reader.Reset(source)
			source = lz4Reader
		}
		source = io.MultiReader(bytes.NewReader(le.AppendUint64(nil, notCompressed)), source)
		for done := int64(0); done < 8+size; done += bandBytes {
			if _, err := io.CopyN(io.NewOffsetWriter(file, end+done), source, min(bandBytes, 8+size-done)); err != nil {
				return message{}, err
			}
			forgetFile()
		}
		le.PutUint64(place, uint64(end))
		le.PutUint64(place[8:], uint64(8+size))
		end += (8 + size + 7) &^ 7
	}
	m.body, err = mapFile(file.File.File)
	return m, err
}

// checkCounts panics unless the file has room for every count from which the library sizes a slice.
// One flipped bit in such a count would ask for more memory than there is, which no program survives.
func checkCounts(messages []message) {
	schema := messages[0].header()
	schema.vector(schemaMetadata, 4)
	c := census{room: len(schema.Bytes) / 4, dictionaryViews: map[int64]int{}}
	views := c.countViews(schema.children(schemaFields), 0)
	for _, m := range messages[1:] {
		header := m.header()
		if m.kind() == batchMessage {
			checkViews(header, views)
		} else if m.kind() == dictionaryMessage {
			checkViews(header.child(dictionaryData), c.dictionaryViews[header.GetInt64Slot(slot(dictionaryID), 0)])
		} else {
			panic("a message of an unknown kind")
		}
	}
}

// census is a walk over a schema's fields.
type census struct {
	room            int           // how many more fields and metadata entries the schema could hold
	dictionaryViews map[int64]int // by dictionary
}

// countViews returns how many arrays of string views a batch holds for some fields.
func (c *census) countViews(fields []node, depth int) (total int) {
	const maxDepth = 64
	for _, field := range fields {
		c.room -= 1 + len(field.vector(fieldMetadata, 4))/4
		if c.room < 0 || depth > maxDepth {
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
	buffers, counts := len(batch.vector(batchBuffers, bufferSize))/bufferSize, batch.vector(batchVariadicCounts, 8)
	for i := range views {
		if len(counts) < 8*(i+1) || le.Uint64(counts[8*i:]) > uint64(buffers) {
			panic("a wrong number of buffers")
		}
	}
}
