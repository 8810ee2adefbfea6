package imagefile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/zlib"

	"example.com/runpipe/stages"
)

// inflater is what one small PNG leaves to the next. Package png allocates some 40 KB afresh
// for each file, which for a thumbnail costs more than its decoding.
type inflater struct {
	packed bytes.Reader
	zlib   io.Reader
	lines  []byte
}

var inflaters = sync.Pool{New: func() any { return new(inflater) }}

// decodeSmallPNG decodes the plainest kind of PNG: 8-bit grey, not interlaced, with one chunk of pixels and no other
// data. It reports false for any other kind and for a damaged file, both of which are left to package png.
func decodeSmallPNG(data []byte) (stages.Gray, bool) {
	const signatureBytes, mostPixels = 8, 1 << 16
	header, rest := pngChunk(data[signatureBytes:], "IHDR")
	pixels, rest := pngChunk(rest, "IDAT")
	end, _ := pngChunk(rest, "IEND")
	if end == nil || len(end) > 0 || len(header) != 13 || string(header[8:]) != "\x08\x00\x00\x00\x00" {
		return stages.Gray{}, false
	}
	width, height := uint64(binary.BigEndian.Uint32(header)), uint64(binary.BigEndian.Uint32(header[4:]))
	if width*height == 0 || width*height > mostPixels {
		return stages.Gray{}, false
	}
	f := inflaters.Get().(*inflater)
	defer inflaters.Put(f)
	if !f.inflate(pixels, int((width+1)*height)) {
		return stages.Gray{}, false
	}
	g := stages.NewGray(stages.Size{Width: int(width), Height: int(height)}, 255)
	above := make([]byte, g.Width)
	for y := range g.Height {
		line, stored := g.Pix[y*g.Width:][:g.Width], f.lines[y*(g.Width+1):]
		if !unfilter(line, stored[1:], above, stored[0]) {
			return stages.Gray{}, false
		}
		above = line
	}
	return g, true
}

// pngChunk returns the content of the chunk that data starts with, and what follows it. Both are nil unless it is a sound chunk of that name.
func pngChunk(data []byte, name string) (content, rest []byte) {
	if len(data) < 12 || string(data[4:8]) != name || uint64(binary.BigEndian.Uint32(data)) > uint64(len(data)-12) {
		return nil, nil
	}
	end := 8 + int(binary.BigEndian.Uint32(data))
	if crc32.ChecksumIEEE(data[4:end]) != binary.BigEndian.Uint32(data[end:]) {
		return nil, nil
	}
	return data[8:end], data[end+4:]
}

// inflate fills f.lines, and reports whether packed is a sound stream of exactly that length.
func (f *inflater) inflate(packed []byte, length int) bool {
	var err error
	f.packed.Reset(packed)
	defer f.packed.Reset(nil)
	if used, ok := f.zlib.(zlib.Resetter); ok {
		err = used.Reset(&f.packed, nil)
	} else {
		f.zlib, err = zlib.NewReader(&f.packed)
	}
	if err != nil {
		return false
	}
	f.lines = slices.Grow(f.lines[:0], length+1)[:length+1]
	if _, err := io.ReadFull(f.zlib, f.lines[:length]); err != nil {
		return false
	}
	more, err := f.zlib.Read(f.lines[length:]) // the checksum is tested at the end
	return more == 0 && errors.Is(err, io.EOF) && f.packed.Len() == 0
}

// unfilter adds to each stored byte its prediction from the pixels to its left and above, and reports whether the filter exists.
func unfilter(line, stored, above []byte, filter byte) bool {
	const none, fromLeft, fromAbove, average, paeth = 0, 1, 2, 3, 4
	left, corner := 0, 0
	for x := range line {
		up, guess := int(above[x]), 0
		switch filter {
		case none:
		case fromLeft:
			guess = left
		case fromAbove:
			guess = up
		case average:
			guess = (left + up) / 2
		case paeth: // whichever of the three is nearest to left + up - corner; a tie goes to the earlier
			offLeft, offUp, offCorner := max(up-corner, corner-up), max(left-corner, corner-left), max(left+up-2*corner, 2*corner-left-up)
			guess = corner
			if offUp <= offCorner {
				guess = up
			}
			if offLeft <= min(offUp, offCorner) {
				guess = left
			}
		default:
			return false
		}
		line[x] = stored[x] + byte(guess)
		left, corner = int(line[x]), up
	}
	return true
}
