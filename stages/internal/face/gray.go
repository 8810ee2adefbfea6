package face

import (
	"slices"

	"example.com/runpipe/stages"
)

// Bytes returns g as the finder wants it, with 255 for white. A dark image, or one of another depth, has its
// brightest pixel made white: a camera that writes 16 bits seldom fills them. The result may share g's pixels.
func Bytes(g stages.Gray) Plane[uint8] {
	if g.Max == 255 && slices.ContainsFunc(g.Pix, func(v byte) bool { return v >= 128 }) {
		return Plane[uint8]{g.Width, g.Height, g.Pix}
	}
	brightest := 1
	for i := range g.Pixels() {
		brightest = max(brightest, g.Sample(i))
	}
	levels := make([]uint8, brightest+1)
	for v := range levels {
		levels[v] = uint8((255*v + brightest/2) / brightest)
	}
	p := Plane[uint8]{g.Width, g.Height, make([]uint8, g.Pixels())}
	for i := range p.Pix {
		p.Pix[i] = levels[g.Sample(i)]
	}
	return p
}
