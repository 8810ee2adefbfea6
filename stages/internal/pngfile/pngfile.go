// Package pngfile takes a PNG file apart into rows of samples.
//
// It stands in for image/png, which builds a new decompressor for every file: on small images that, and
// collecting it, take longer than the decoding. Package imagefile tests that the two agree.
package pngfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
)

// File is a PNG file whose chunks are whole.
type File struct {
	Width, Height int
	Depth         int    // bits to a sample: 1, 2, 4, 8 or 16
	Channels      int    // grey or an index, grey and alpha, RGB, or RGBA
	Palette       []byte // RGB triples, if the samples are indexes
	EXIF          []byte

	indexed, interlaced bool
	stream              [][]byte // the parts of one zlib stream
}

const signature = "\x89PNG\r\n\x1a\n"

// Parse checks every chunk's sum, and keeps those that the pixels depend on. The File is a view of data.
// For a file that is cut short, the error is [io.ErrUnexpectedEOF].
func Parse(data []byte) (f File, err error) {
	rest, ok := bytes.CutPrefix(data, []byte(signature))
	if !ok && len(data) >= len(signature) {
		return f, errors.New("its signature is damaged, as by a text-mode transfer")
	}
	var palette []byte
	for first := true; ; first = false {
		// A chunk is its body's length, a name, the body, and the sum of the name and the body.
		if len(rest) < 12 || uint64(len(rest)-12) < uint64(binary.BigEndian.Uint32(rest)) {
			return f, io.ErrUnexpectedEOF
		}
		end := 8 + int(binary.BigEndian.Uint32(rest))
		name, body := rest[4:8], rest[8:end]
		if crc32.ChecksumIEEE(rest[4:end]) != binary.BigEndian.Uint32(rest[end:]) {
			return f, fmt.Errorf("its %q chunk fails its checksum", name)
		}
		if first != (string(name) == "IHDR") {
			return f, errors.New("its chunks are out of order")
		}
		switch rest = rest[end+4:]; string(name) {
		case "IHDR":
			if err := f.readHeader(body); err != nil {
				return f, err
			}
		case "PLTE":
			palette = body
		case "eXIf":
			f.EXIF = body
		case "IDAT":
			f.stream = append(f.stream, body)
		case "IEND":
			if f.indexed {
				if f.Palette = palette; len(palette) == 0 || len(palette)%3 != 0 || len(palette) > 3*256 {
					return f, errors.New("it has no valid palette")
				}
			}
			return f, nil
		}
	}
}

func (f *File) readHeader(body []byte) error {
	if len(body) != 13 || body[10] != 0 || body[11] != 0 || body[12] > 1 {
		return errors.New("its header names an unknown way to compress, filter or interlace")
	}
	f.Width, f.Height = int(int32(binary.BigEndian.Uint32(body))), int(int32(binary.BigEndian.Uint32(body[4:])))
	const grey, rgb, indexed, greyAlpha, rgba = 0, 2, 3, 4, 6
	kind, depths := body[9], []int{8, 16}
	f.Depth, f.indexed, f.interlaced = int(body[8]), kind == indexed, body[12] == 1
	switch kind {
	case grey:
		f.Channels, depths = 1, []int{1, 2, 4, 8, 16}
	case indexed:
		f.Channels, depths = 1, []int{1, 2, 4, 8}
	case greyAlpha:
		f.Channels = 2
	case rgb:
		f.Channels = 3
	case rgba:
		f.Channels = 4
	}
	if f.Channels == 0 || !slices.Contains(depths, f.Depth) {
		return fmt.Errorf("there is no colour type %d of %d bits", kind, f.Depth)
	}
	return nil
}
