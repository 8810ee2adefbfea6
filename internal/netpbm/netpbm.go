// Package netpbm reads PBM, PGM and PPM files (P1 to P6), and refuses those that it could only misread.
package netpbm

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
)

// Header describes a file's first image.
type Header struct {
	Width, Height int
	Max           int // the sample that means white: 1 for a bitmap
	Channels      int // 1, or 3 for red, green and blue

	plain, bitmap bool
	end           int // the offset just past the header's last digit
}

// Is reports whether data starts as a Netpbm file does. A text that opens with "P1 is" does not.
func Is(data []byte) bool {
	if len(data) < 3 || data[0] != 'P' || data[1] < '1' || data[1] > '6' {
		return false
	}
	rest := skipBlank(data[2:])
	return len(rest) < len(data)-2 && (len(rest) == 0 || isDigit(rest[0]))
}

// ReadHeader parses the header at the start of a file.
func ReadHeader(data []byte) (Header, error) {
	if !Is(data) {
		return Header{}, errors.New("the file does not start with P1 to P6")
	}
	kind := data[1] - '1'
	h := Header{Max: 1, Channels: 1, plain: kind < 3, bitmap: kind%3 == 0}
	if kind%3 == 2 {
		h.Channels = 3
	}
	rest := data[2:]
	if h.Width, rest = number(rest); h.Width < 1 {
		return Header{}, errors.New("the header has no valid width")
	}
	if h.Height, rest = number(rest); h.Height < 1 {
		return Header{}, errors.New("the header has no valid height")
	}
	if !h.bitmap {
		if h.Max, rest = number(rest); h.Max < 1 || h.Max > 65535 {
			return Header{}, errors.New("the header has no maxval from 1 to 65535")
		}
	}
	h.end = len(data) - len(rest)
	return h, nil
}

// Samples returns the samples of the file that h was read from, row by row: a byte each, or two
// (little-endian) if Max is over 255. For a binary file of one-byte samples they are a view of data.
// It allocates at most eight times the file's length.
func (h Header) Samples(data []byte) ([]byte, error) {
	if h.plain {
		return h.plainSamples(data[h.end:])
	}
	size := h.count() * int64(h.sampleBytes())
	if h.bitmap {
		size = int64(h.Width+7) / 8 * int64(h.Height)
	}
	raster, err := findRaster(data[:h.end], data[h.end:], size)
	switch {
	case err != nil:
		return nil, err
	case h.bitmap:
		return h.unpack(raster), nil
	case h.Max == 255:
		return raster, nil
	case h.Max < 255:
		for _, v := range raster {
			if int(v) > h.Max {
				return nil, h.tooBright(int(v))
			}
		}
		return raster, nil
	}
	samples := make([]byte, 0, len(raster))
	for i := 0; i < len(raster); i += 2 {
		v := binary.BigEndian.Uint16(raster[i:])
		if int(v) > h.Max {
			return nil, h.tooBright(int(v))
		}
		samples = binary.LittleEndian.AppendUint16(samples, v)
	}
	return samples, nil
}

func (h Header) count() int64 { return int64(h.Width) * int64(h.Height) * int64(h.Channels) }

func (h Header) sampleBytes() int {
	if h.Max > 255 {
		return 2
	}
	return 1
}

func (h Header) tooBright(v int) error {
	return fmt.Errorf("a sample is %d, above the header's maxval of %d", v, h.Max)
}

// unpack gives each bit a byte. In a bitmap 1 is black.
func (h Header) unpack(raster []byte) []byte {
	samples := make([]byte, 0, h.count())
	for stride := (h.Width + 7) / 8; len(raster) > 0; raster = raster[stride:] {
		for x := range h.Width {
			samples = append(samples, ^raster[x/8]>>(7-x%8)&1)
		}
	}
	return samples
}

func (h Header) plainSamples(text []byte) ([]byte, error) {
	samples := make([]byte, 0, int(min(h.count(), int64(len(text))))*h.sampleBytes())
	for i := range h.count() {
		if text = skipBlank(text); len(text) == 0 {
			return nil, fmt.Errorf("the file is cut short: it has %d of %d samples", i, h.count())
		}
		var v int
		if h.bitmap { // bits need no space between them
			v, text = '1'-int(text[0]), text[1:]
		} else {
			v, text = number(text)
		}
		switch {
		case v < 0 || h.bitmap && v > 1:
			return nil, fmt.Errorf("sample %d is not a number from 0 to %d", i+1, h.Max)
		case v > h.Max:
			return nil, h.tooBright(v)
		case h.Max > 255:
			samples = binary.LittleEndian.AppendUint16(samples, uint16(v))
		default:
			samples = append(samples, byte(v))
		}
	}
	if text = skipBlank(text); len(text) > 0 && isDigit(text[0]) {
		return nil, fmt.Errorf("the file has more than the %d samples that its header gives", h.count())
	}
	return samples, nil
}

// number reads the next decimal number. It returns -1 if there is none, or if it is absurdly large.
func number(text []byte) (value int, rest []byte) {
	const limit = 200_000_000 // keeps every product of the header's fields within an int64
	text = skipBlank(text)
	n := 0
	for ; n < len(text) && isDigit(text[n]); n++ {
		value = 10*value + int(text[n]-'0')
		if value > limit {
			return -1, text
		}
	}
	if n == 0 {
		return -1, text
	}
	return value, text[n:]
}

// skipBlank drops leading white space and comments.
func skipBlank(text []byte) []byte {
	for len(text) > 0 {
		switch {
		case isSpace(text[0]):
			text = text[1:]
		case text[0] == '#':
			text = skipComment(text)
		default:
			return text
		}
	}
	return text
}

// skipComment returns text from the end of its first line.
func skipComment(text []byte) []byte {
	if end := bytes.IndexAny(text, "\r\n"); end >= 0 {
		return text[end:]
	}
	return nil
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }
