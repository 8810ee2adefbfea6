package load

import (
	"encoding/binary"
	"iter"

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

// areaAverage sums whole numbers, first down the columns and then along the row. The weights of a new pixel
// add up to g's pixel count, so nothing is rounded until the one division.
func areaAverage(g stages.Gray, size stages.Size) stages.Gray {
	out := stages.NewGray(size, g.Max)
	area := uint64(g.Pixels())
	columns := make([]uint64, g.Width)
	for y := range size.Height {
		clear(columns)
		for row, weight := range overlaps(y, g.Height, size.Height) {
			addRow(columns, g, row, weight)
		}
		for x := range size.Width {
			var sum uint64
			for column, weight := range overlaps(x, g.Width, size.Width) {
				sum += weight * columns[column]
			}
			out.SetSample(y*size.Width+x, int((2*sum+area)/(2*area)))
		}
	}
	return out
}

// overlaps yields the old pixels that new pixel i covers along one axis, and by how much.
// The axis is from x to units long: an old pixel takes to of them, and a new one from.
func overlaps(i, from, to int) iter.Seq2[int, uint64] {
	return func(yield func(int, uint64) bool) {
		start, step := uint64(i)*uint64(from), uint64(to)
		end := start + uint64(from)
		for old := start / step; start < end; old++ {
			next := min((old+1)*step, end)
			if !yield(int(old), next-start) {
				return
			}
			start = next
		}
	}
}

func addRow(sums []uint64, g stages.Gray, row int, weight uint64) {
	if g.Deep() {
		pix := g.Pix[2*row*g.Width:]
		for x := range sums {
			sums[x] += weight * uint64(binary.LittleEndian.Uint16(pix[2*x:]))
		}
		return
	}
	for x, v := range g.Pix[row*g.Width:][:len(sums)] {
		sums[x] += weight * uint64(v)
	}
}
