package kernel

import (
	"encoding/binary"
	"math"
	"math/bits"

	"example.com/runpipe/internal/raw"
)

// A word is several 8-bit pixels in the bits of one float64. Words are moved and transposed as floats are,
// so the integer product shares the float product's blocking, packing and tile shape.

// maxWordDepth keeps a tile's sums within 32 bits.
const maxWordDepth = 8192

// Words returns the number of words that hold n pixels.
func Words(n int) int {
	if active == AVX2 {
		return (n + 3) / 4 // VPMADDWD takes 16 bits a pixel
	}
	return (n + 7) / 8
}

// PackWords writes pix into the first Words(len(pix)) values of dst, padded with black.
func PackWords(dst []float64, pix []byte) {
	out := raw.Bytes(dst[:Words(len(pix))])
	if active != AVX2 {
		clear(out[copy(out, pix):])
		return
	}
	for ; len(pix) >= 4; pix, out = pix[4:], out[8:] {
		word := uint64(binary.LittleEndian.Uint32(pix))
		word = (word | word<<16) & 0x0000ffff0000ffff
		binary.LittleEndian.PutUint64(out, (word|word<<8)&0x00ff00ff00ff00ff)
	}
	clear(out)
	for i, v := range pix {
		out[2*i] = v
	}
}

// MulWords computes the tile exactly, where A and B hold words and the product of two words is the
// inner product of their pixels. B's rows must be padded to whole vectors.
//
// VPDPBUSD wants one side signed, so a set may take a constant off each of B's pixels. That shifts
// a row of C by the row's product with black, which the caller subtracts.
func (t *Tile) MulWords() {
	t.check(len(t.B), Sizes().Padded(t.Cols))
	if t.Depth > maxWordDepth {
		panic("kernel: tile too deep for 32-bit sums")
	}
	mulWords(t)
}

// mulWordsGo takes two pixels to a multiplication: (a0 + a1<<32)(b1 + b0<<32) has a0 b0 + a1 b1 in its upper half.
func mulWordsGo(t *Tile) {
	var sums [portableRows][portableCols]int64
	var a [octet]int64
	var b [portableCols][octet]int64
	for p := 0; p < t.Depth; p += 2 {
		next := min(p+1, t.Depth-1)
		for j := range t.Cols {
			unpack(&b[j], bits.RotateLeft64(word(t.B, p*t.BStep+j), 32), bits.RotateLeft64(word(t.B, next*t.BStep+j), 32))
		}
		for i := range t.Rows {
			unpack(&a, word(t.A, i*t.ARow+p*t.AStep), word(t.A, i*t.ARow+next*t.AStep)*uint64(next-p)) // black, past the last word
			addOctets(&sums[i], &a, b[:t.Cols])
		}
	}
	for i := range t.Rows {
		for j, sum := range sums[i][:t.Cols] {
			t.store(i, j, float64(uint64(sum)>>32))
		}
	}
}

func word(x []float64, at int) uint64 { return math.Float64bits(x[at]) }

// unpack puts two words' pixels in o, two to a value and 32 bits apart.
func unpack(o *[octet]int64, first, second uint64) {
	const pair = 0xff<<32 | 0xff
	x, y := int64(first), int64(second)
	o[0], o[1], o[2], o[3] = x&pair, x>>8&pair, x>>16&pair, x>>24&pair
	o[4], o[5], o[6], o[7] = y&pair, y>>8&pair, y>>16&pair, y>>24&pair
}
