package load

import (
	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// Resize returns g at another size: each new pixel is the exact average of the area that it covers, rounded half
// up to g's depth. The zero size keeps g's own. A result whose values are all exactly 8-bit has Max 255.
// Where nothing changes, the result shares g's pixels.
func Resize(g stages.Gray, size stages.Size) stages.Gray {
	if g.Pixels() == 0 { // what Decode gives for a bad file
		return g
	}
	if size != (stages.Size{}) && size != g.Size {
		g = areaAverage(g, size)
	}
	if g.Max != 255 && 255%(g.Max/commonFactor(g)) == 0 {
		g = rescale(g, 255)
	}
	return g
}

// edge is where one new pixel ends and the next begins, along an axis: after whole old pixels and a part of the next.
// A part counts in units of which an old pixel has as many as there are new pixels, so it is a whole number.
type edge struct {
	whole int
	part  uint64
}

// edges returns the to+1 edges on an axis of from old pixels. The last takes all of the last pixel as its part.
func edges(from, to int) []edge {
	all := make([]edge, to+1)
	for i := range to {
		at := uint64(i) * uint64(from)
		all[i] = edge{int(at / uint64(to)), at % uint64(to)}
	}
	all[to] = edge{from - 1, uint64(to)}
	return all
}

// areaAverage sums the band of rows under each new row, and takes a new pixel as the difference of the band's running
// total at its two edges. The weights of a new pixel add up to g's pixel count, so nothing is rounded until the one division.
func areaAverage(g stages.Gray, size stages.Size) stages.Gray {
	out := stages.NewGray(size, g.Max)
	across, down := edges(g.Width, size.Width), edges(g.Height, size.Height)
	b := band{g: g, rowParts: uint64(size.Height), sums: make([]uint32, g.Bytes()/g.Height), totals: make([]uint64, g.Width+1)}
	area, deep := uint64(g.Pixels()), g.Deep()
	for y := range size.Height {
		totals, left := b.between(down[y], down[y+1]), uint64(0)
		for x, e := range across[1:] {
			right := (uint64(size.Width)-e.part)*totals[e.whole] + e.part*totals[e.whole+1]
			at, v := y*size.Width+x, (right-left+area/2)/area
			if deep {
				out.SetSample(at, int(v))
			} else {
				out.Pix[at] = byte(v)
			}
			left = right
		}
	}
	return out
}

// band sums a stretch of an image's rows.
type band struct {
	g        stages.Gray
	rowParts uint64
	sums     []uint32 // one for each byte of a row; they hold the 2^24 rows that a file may have
	totals   []uint64
}

// between returns, for each x from 0 to the width, the sum of the first x columns between two edges, in parts of a row.
func (b *band) between(top, bottom edge) []uint64 {
	n := len(b.sums)
	sums, totals, whole := b.sums, b.totals[1:], b.rowParts
	clear(sums)
	for y := top.whole; y < bottom.whole; y++ {
		linalg.AddBytes(sums, b.g.Pix[y*n:][:n])
	}
	first, last := b.g.Pix[top.whole*n:][:n], b.g.Pix[bottom.whole*n:][:n]
	column := func(i int) uint64 {
		return whole*uint64(sums[i]) - top.part*uint64(first[i]) + bottom.part*uint64(last[i])
	}
	var total uint64
	if b.g.Deep() {
		for x := range totals {
			total += column(2*x) + column(2*x+1)<<8
			totals[x] = total
		}
		return b.totals
	}
	for x := range totals[:n] {
		total += column(x)
		totals[x] = total
	}
	return b.totals
}
