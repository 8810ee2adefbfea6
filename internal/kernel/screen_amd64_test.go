//go:build !purego

package kernel

import (
	"math"
	"slices"
	"testing"
)

// Only some CPUs choose Winograd's form, so it is called by name here.
func TestFoldedScreenGivesThePlainOnesBits(t *testing.T) {
	if best() != AVX512 {
		t.Skip("only the AVX-512 kernels have that form, and this CPU cannot run them")
	}
	const width, rows = MaxScreenProbes, 2 * ScreenRows
	point := func(depth int) []int16 { // the extremes make the sums wrap round
		p := make([]int16, 2*depth)
		for i := range p {
			p[i] = []int16{FoldLimit, -FoldLimit, int16(rng.IntN(2001) - 1000)}[rng.IntN(3)]
		}
		return p
	}
	for _, depth := range []int{2, 6, 16, 34, 258} {
		s := Screen{
			Depth: depth, Folded: true, Probes: make([]int16, 2*depth*width), GalleryRow: 2 * depth,
			Blocks: rows, Out: make([]float32, rows*width),
		}
		for j := range width {
			probe := point(depth)
			s.Scale[j], s.Norm[j], s.Cross[j], s.Least[j] = 1, 1e10, Cross(probe), float32(math.Inf(1))
			for p := range depth {
				copy(s.Probes[2*(p*width+j):], probe[2*p:][:2])
			}
		}
		for i := range int32(rows) {
			row := point(depth)
			s.Gallery, s.Rows = append(s.Gallery, row...), append(s.Rows, ScreenRow{Factor: -2, Closes: i, Cross: Cross(row)})
		}
		plain := s
		plain.Out = slices.Clone(s.Out)
		screenFoldedAVX512(&s)
		screenAVX512(&plain)
		requireEqual(t, s.Out, plain.Out, "depth", depth)
	}
}
