package pngfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/zlib"
)

// Row is Count pixels of row Y: those in the columns X, X+Step, X+2 Step and so on.
type Row struct {
	X, Y, Step, Count int
	Samples           []byte // packed, the highest bits first
}

// pass is a grid of pixels: where it starts, and its steps.
type pass struct{ x, y, dx, dy int }

var (
	whole = []pass{{0, 0, 1, 1}}
	adam7 = []pass{{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4}, {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}}
)

// Rows gives each pixel to take once, in samples that last until it returns. The caller must have checked the size.
func (f *File) Rows(take func(Row)) error {
	z := inflaters.Get().(*inflater)
	defer inflaters.Put(z)
	if err := z.start(f.stream); err != nil {
		return err
	}
	passes, bits := whole, f.Depth*f.Channels
	if f.interlaced {
		passes = adam7
	}
	for _, p := range passes {
		count := (f.Width - p.x + p.dx - 1) / p.dx
		length := 1 + (count*bits+7)/8 // a row starts with its filter
		z.rows = slices.Grow(z.rows[:0], 2*length)
		row, above := z.rows[:length], z.rows[length:2*length]
		clear(above)
		for y := p.y; y < f.Height && count > 0; y += p.dy {
			if _, err := io.ReadFull(z.out, row); err != nil {
				return err
			}
			if err := unfilter(row[0], row[1:], above[1:], (bits+7)/8); err != nil {
				return err
			}
			take(Row{p.x, y, p.dx, count, row[1:]})
			row, above = above, row
		}
	}
	if _, err := io.ReadFull(z.out, z.rows[:1]); !errors.Is(err, io.EOF) { // at its end, the stream checks its sum
		return cmp.Or(err, errors.New("it has more pixels than its header gives"))
	}
	return nil
}

// inflater is a decompressor and its buffers, which serve file after file.
type inflater struct {
	in   bytes.Buffer
	out  io.Reader
	rows []byte
}

var inflaters = sync.Pool{New: func() any { return new(inflater) }}

func (z *inflater) start(stream [][]byte) (err error) {
	z.in.Reset()
	for _, part := range stream {
		z.in.Write(part)
	}
	if used, ok := z.out.(zlib.Resetter); ok {
		return used.Reset(&z.in, nil)
	}
	z.out, err = zlib.NewReader(&z.in)
	return err
}

// unfilter adds to each byte its prediction from the bytes of the pixels to its left, above it, and above left.
// A pixel takes size bytes, and those outside the image are 0.
func unfilter(filter byte, row, above []byte, size int) error {
	const none, sub, up, average, paeth = 0, 1, 2, 3, 4
	above = above[:len(row)]
	switch filter {
	case none:
	case sub:
		for i := size; i < len(row); i++ {
			row[i] += row[i-size]
		}
	case up:
		for i, b := range above {
			row[i] += b
		}
	case average:
		for channel := range size {
			for i, a := channel, 0; i < len(row); i += size {
				row[i] += byte((a + int(above[i])) >> 1)
				a = int(row[i])
			}
		}
	case paeth:
		for channel := range size {
			for i, a, c := channel, 0, 0; i < len(row); i += size {
				b := int(above[i])
				row[i] += byte(nearest(a, b, c))
				a, c = int(row[i]), b
			}
		}
	default:
		return fmt.Errorf("a row has the unknown filter %d", filter)
	}
	return nil
}

// nearest returns the first of a, b and c that is nearest to a + b - c. The choice is as good as random,
// so it is the minimum of (distance, place, value) packed in a word, which takes no branch.
func nearest(a, b, c int) int {
	abs := func(v int) int { return max(v, -v) }
	return min(abs(b-c)<<10|a, abs(a-c)<<10|1<<8|b, abs(a+b-2*c)<<10|2<<8|c) & 0xff
}
