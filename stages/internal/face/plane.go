package face

import (
	"encoding/binary"
	"math"
	"slices"

	"example.com/runpipe/internal/slice"
)

// Plane is a grey picture, row by row. Beyond its edges the nearest pixel is repeated.
type Plane[T uint8 | uint16] struct {
	Width, Height int
	Pix           []T
}

// Resize gives p another shape and unspecified pixels, in its old storage if that is large enough.
func (p *Plane[T]) Resize(width, height int) {
	*p = Plane[T]{width, height, slice.Resize(p.Pix, width*height)}
}

// halve sets p to the averages of src's squares of four pixels. An odd last row or column is dropped.
func (p *Plane[T]) halve(src Plane[T]) {
	p.Resize(src.Width/2, src.Height/2)
	for y := range p.Height {
		upper, lower := src.Pix[2*y*src.Width:][:2*p.Width], src.Pix[(2*y+1)*src.Width:][:2*p.Width]
		out := p.Pix[y*p.Width:][:p.Width]
		done := 0
		if bytes, ok := any(out).([]uint8); ok {
			done = halveBytes(bytes, any(upper).([]uint8), any(lower).([]uint8))
		}
		for x := 2*done + 1; x < len(upper); x += 2 {
			out[x/2] = T((uint32(upper[x-1]) + uint32(upper[x]) + uint32(lower[x-1]) + uint32(lower[x]) + 2) / 4)
		}
	}
}

// halveBytes does most of a row for [Plane.halve], four pixels to a word, and returns how many it did.
// For a large photograph this is most of the finder's work.
func halveBytes(out, upper, lower []uint8) (done int) {
	const everyOther = 0x00ff_00ff_00ff_00ff
	for ; len(out) >= 4 && len(upper) >= 8 && len(lower) >= 8; out, upper, lower = out[4:], upper[8:], lower[8:] {
		a, b := binary.LittleEndian.Uint64(upper), binary.LittleEndian.Uint64(lower)
		means := (a&everyOther + a>>8&everyOther + b&everyOther + b>>8&everyOther + 0x0002_0002_0002_0002) >> 2 & everyOther
		means |= means >> 8
		binary.LittleEndian.PutUint32(out, uint32(means&0xffff|means>>16&0xffff_0000))
		done += 4
	}
	return done
}

// Pyramid is a picture together with its copies at a half of the size, a quarter and so on, which
// are made when they are first needed. Sampling the right copy keeps fine detail from aliasing.
type Pyramid[T uint8 | uint16] struct {
	Plane[T]
	halves []Plane[T] // those beyond the length keep their storage for the next picture
}

// Reset makes p the pyramid of another picture, whose pixels it shares.
func (p *Pyramid[T]) Reset(picture Plane[T]) { p.Plane, p.halves = picture, p.halves[:0] }

// level returns the copy whose pixels are nearest in size to step, and their size in the picture's own.
func (p *Pyramid[T]) level(step float64) (level Plane[T], pixel float64) {
	level, pixel = p.Plane, 1
	for i := 0; step >= 1.5*pixel && min(level.Width, level.Height) >= 2; i++ {
		if i == len(p.halves) {
			p.halves = slices.Grow(p.halves, 1)[:i+1]
			p.halves[i].halve(level)
		}
		level, pixel = p.halves[i], 2*pixel
	}
	return level, pixel
}

// Warp fills dst with a part of the picture, read bilinearly. The pose is that of one pixel in the middle of dst.
func (p *Pyramid[T]) Warp(dst Plane[T], pose Pose) {
	src, pixel := p.level(pose.Size())
	cornerX, cornerY := pose.At(float64(1-dst.Width)/2, float64(1-dst.Height)/2)
	left, top := fixed(cornerX/pixel)-half, fixed(cornerY/pixel)-half
	dx, dy := fixed(pose.A/pixel), fixed(pose.B/pixel)
	for row := range int64(dst.Height) {
		src.line(dst.Pix[int(row)*dst.Width:][:dst.Width], left-row*dy, top+row*dx, dx, dy)
	}
}

// fixed returns a length in 65,536ths of a pixel.
func fixed(pixels float64) int64 { return int64(math.RoundToEven(pixels * (1 << 16))) }

// half is half a pixel, which is how far the middle of the first lies from the picture's edge.
const half = 1 << 15

// line reads evenly spaced points into out, from (x, y) in steps of (dx, dy), all counted in 65,536ths of a pixel.
func (p Plane[T]) line(out []T, x, y, dx, dy int64) {
	lastX, lastY := max(int64(p.Width-1)<<16-1, 0), max(int64(p.Height-1)<<16-1, 0)
	pix, width := p.Pix, int64(p.Width)
	right, down := min(width-1, 1), min(int64(p.Height-1), 1)*width
	for i := range out {
		inX, inY := min(max(x, 0), lastX), min(max(y, 0), lastY)
		at, partX, partY := inY>>16*width+inX>>16, inX&0xffff, inY&0xffff
		a, b, c, d := int64(pix[at]), int64(pix[at+right]), int64(pix[at+down]), int64(pix[at+down+right])
		upper, lower := a<<16+(b-a)*partX, c<<16+(d-c)*partX
		out[i] = T((upper<<16 + (lower-upper)*partY + 1<<31) >> 32)
		x, y = x+dx, y+dy
	}
}
