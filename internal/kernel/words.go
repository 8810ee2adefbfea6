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
	const pair = 0xff<<32 | 0xff
	for i := range t.Rows {
		for j := range t.Cols {
			var sum uint64
			for p := range t.Depth {
				a := math.Float64bits(t.A[i*t.ARow+p*t.AStep])
				b := bits.RotateLeft64(math.Float64bits(t.B[p*t.BStep+j]), 32)
				sum += (a&pair)*(b&pair) + (a>>8&pair)*(b>>8&pair) + (a>>16&pair)*(b>>16&pair) + (a>>24&pair)*(b>>24&pair)
			}
			t.store(i, j, float64(sum>>32))
		}
	}
}
