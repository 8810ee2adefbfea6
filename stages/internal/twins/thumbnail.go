package twins

import (
	"encoding/binary"
	"math"
	"math/bits"

	"example.com/runpipe/stages"
)

const (
	side  = 16
	cells = side * side

	// longestSide bounds the memory that the weights of one axis take.
	longestSide = 1 << 16
)

// A thumbnail is an image at side x side, in the form in which it is stored:
//
//	256 bytes  the cells, row by row, stretched so that the darkest is 0 and the lightest 255
//	2 uint32   the image's width and height
//	2 float32  the grey that a cell of 0 stands for, and the grey of one step; white is 1
//
// An image that is too small or too plain to be known by its cells has a width of 0, and a digest in their place.
type thumbnail [thumbnailBytes]byte

const thumbnailBytes = cells + 16

func (t *thumbnail) word(i int) uint32 { return binary.LittleEndian.Uint32(t[cells+4*i:]) }

func (t *thumbnail) isDigest() bool { return t.word(0) == 0 }

func (t *thumbnail) size() stages.Size {
	return stages.Size{Width: int(t.word(0)), Height: int(t.word(1))}
}

// hasFineDetail reports whether the image has enough pixels to show much more than its thumbnail does.
func (t *thumbnail) hasFineDetail() bool { return t.size().Pixels() >= 30*30 }

// grey returns the grey that a cell's value stands for.
func (t *thumbnail) grey(value float64) float64 {
	return float64(math.Float32frombits(t.word(2))) + value*float64(math.Float32frombits(t.word(3)))
}

// draw fills in t from g, and reports whether it has enough detail to know g by.
func (t *thumbnail) draw(g stages.Gray) bool {
	if min(g.Width, g.Height) < side || max(g.Width, g.Height) > longestSide {
		return false
	}
	s := shrinkers.Get().(*shrinker)
	defer shrinkers.Put(s)
	values := s.shrink(g)
	// No value is negative, so their bits are in the same order, and whole numbers compare without a branch.
	least, most := uint64(math.MaxUint64), uint64(0)
	for _, v := range values {
		least, most = min(least, math.Float64bits(v)), max(most, math.Float64bits(v))
	}
	darkest, span := math.Float64frombits(least), math.Float64frombits(most)-math.Float64frombits(least)
	if span < 1 { // less than one of g's own levels
		return false
	}
	stretch := 255 / span
	for i, v := range values {
		t[i] = byte((v-darkest)*stretch + 0.5)
	}
	grey := func(sample float64) uint32 { return math.Float32bits(float32(sample / float64(g.Max))) }
	for i, word := range [...]uint32{uint32(g.Width), uint32(g.Height), grey(darkest), grey(span / 255)} {
		binary.LittleEndian.PutUint32(t[cells+4*i:], word)
	}
	return t.isDetailed()
}

// isDetailed reports whether the thumbnail varies along both axes at once, in an eighth of its cells.
// Ramps, stripes and single spots do not, and unrelated images of that kind differ only as copies do.
func (t *thumbnail) isDetailed() bool {
	const beyondRounding, enough = 3, cells / 8
	found := 0
	for i := 0; i < cells-side && found < enough; i++ {
		if i%side == side-1 {
			continue
		}
		if twist := int(t[i]) - int(t[i+1]) - int(t[i+side]) + int(t[i+side+1]); max(twist, -twist) >= beyondRounding {
			found++
		}
	}
	return found == enough
}

// flipped returns t with left and right exchanged.
func (t *thumbnail) flipped() thumbnail {
	out := *t
	for row := 0; row < cells; row += side {
		binary.LittleEndian.PutUint64(out[row:], bits.ReverseBytes64(binary.LittleEndian.Uint64(t[row+8:])))
		binary.LittleEndian.PutUint64(out[row+8:], bits.ReverseBytes64(binary.LittleEndian.Uint64(t[row:])))
	}
	return out
}

// image returns the cells as an image.
func (t *thumbnail) image() stages.Gray {
	return stages.Gray{Size: stages.Size{Width: side, Height: side}, Max: 255, Pix: t[:cells]}
}
