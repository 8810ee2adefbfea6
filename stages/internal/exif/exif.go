// Package exif reads the few tags that decoding needs from a TIFF file or an EXIF block, which share one
// structure. Damaged metadata is never an error: a tag that cannot be read is absent.
package exif

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// Block is a TIFF structure: a byte order, the number 42, and the offset of a directory of tags.
type Block []byte

// Tag identifies a field of a [Block].
type Tag uint16

// The tags, as the TIFF 6.0 specification numbers them.
const (
	NewSubfileType  Tag = 254
	Compression     Tag = 259
	Photometric     Tag = 262
	FillOrder       Tag = 266
	Orientation     Tag = 274
	SamplesPerPixel Tag = 277
	Planar          Tag = 284
	Predictor       Tag = 317
	ExtraSamples    Tag = 338
	SampleFormat    Tag = 339
)

const prefix = "Exif\x00\x00"

// FromJPEG returns a JPEG file's EXIF block, or nil.
func FromJPEG(file []byte) Block {
	const app1, startOfScan = 0xe1, 0xda
	for rest := from(file, 2); len(rest) >= 4; {
		if rest[0] != 0xff || rest[1] == 0xff || rest[1] == 0 { // decoders pass over padding and stray bytes between segments
			rest = rest[1:]
			continue
		}
		if rest[1] == startOfScan {
			break
		}
		if block, ok := bytes.CutPrefix(rest[4:], []byte(prefix)); ok && rest[1] == app1 {
			return block
		}
		rest = from(rest, 2+uint64(binary.BigEndian.Uint16(rest[2:])))
	}
	return nil
}

// FromPNG returns a PNG file's EXIF block, or nil.
func FromPNG(file []byte) Block {
	for rest := from(file, 8); len(rest) >= 8; rest = from(rest, 12+uint64(binary.BigEndian.Uint32(rest))) {
		if string(rest[4:8]) == "eXIf" {
			return rest[8:]
		}
	}
	return nil
}

// FromWebP returns a WebP file's EXIF block, or nil.
func FromWebP(file []byte) Block {
	for rest := from(file, 12); len(rest) >= 8; {
		if string(rest[:4]) == "EXIF" {
			return rest[8:]
		}
		size := uint64(binary.LittleEndian.Uint32(rest[4:]))
		rest = from(rest, 8+size+size%2)
	}
	return nil
}

// Int returns the first value of a whole-number tag in the first directory, or else fallback.
func (b Block) Int(tag Tag, fallback int) int {
	switch value, order := b.find(tag); len(value) {
	case 2:
		return int(order.Uint16(value))
	case 4:
		return int(order.Uint32(value))
	}
	return fallback
}

// With returns a copy of b in which the tag, if it is there, has another first value.
func (b Block) With(tag Tag, v uint16) Block {
	b = bytes.Clone(b)
	switch value, order := b.find(tag); len(value) {
	case 2:
		order.PutUint16(value, v)
	case 4:
		order.PutUint32(value, uint32(v))
	}
	return b
}

// Trading returns a copy of b in which a new tag, with the value v, takes the room of one that is spare. No offset changes.
func (b Block) Trading(spare, tag Tag, v uint16) Block {
	b = bytes.Clone(b)
	directory, order := b.directory()
	entries := slices.Collect(slices.Chunk(bytes.Clone(directory), entrySize))
	for _, entry := range entries {
		if Tag(order.Uint16(entry)) == spare {
			order.PutUint16(entry, uint16(tag))
			order.PutUint16(entry[2:], short)
			order.PutUint32(entry[4:], 1)
			order.PutUint16(entry[8:], v)
		}
	}
	slices.SortStableFunc(entries, func(x, y []byte) int { return int(order.Uint16(x)) - int(order.Uint16(y)) }) // as the format demands
	copy(directory, slices.Concat(entries...))
	return b
}

// An entry is a tag, a type, a count, and four bytes that hold the values or else their offset.
const entrySize, short, long = 12, 3, 4

// directory returns the whole entries of the first directory, and b's byte order.
func (b Block) directory() ([]byte, binary.ByteOrder) {
	var order binary.ByteOrder
	switch {
	case len(b) < 8:
		return nil, nil
	case string(b[:4]) == "II*\x00":
		order = binary.LittleEndian
	case string(b[:4]) == "MM\x00*":
		order = binary.BigEndian
	default:
		return nil, nil
	}
	directory := from(b, uint64(order.Uint32(b[4:])))
	if len(directory) < 2 {
		return nil, nil
	}
	entries := directory[2:]
	return entries[:entrySize*min(int(order.Uint16(directory)), len(entries)/entrySize)], order
}

// find returns the bytes of a tag's first value, or nil.
func (b Block) find(tag Tag) ([]byte, binary.ByteOrder) {
	b = bytes.TrimPrefix(b, []byte(prefix)) // some writers copy it from a JPEG file
	entries, order := b.directory()
	for entry := range slices.Chunk(entries, entrySize) {
		kind, count, value := order.Uint16(entry[2:]), order.Uint32(entry[4:]), entry[8:]
		if Tag(order.Uint16(entry)) != tag || count == 0 {
			continue
		}
		if count > 2 || count == 2 && kind == long {
			value = from(b, uint64(order.Uint32(value)))
		}
		switch {
		case kind == short && len(value) >= 2:
			return value[:2], order
		case kind == long && len(value) >= 4:
			return value[:4], order
		}
	}
	return nil, nil
}

// from returns data[offset:], or nil if data is too short.
func from(data []byte, offset uint64) []byte {
	if offset > uint64(len(data)) {
		return nil
	}
	return data[offset:]
}
