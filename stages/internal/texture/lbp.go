package texture

import (
	"context"
	"math"
	"math/bits"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// LBP describes an image by its local binary patterns (Ojala, Pietikäinen and Mäenpää, IEEE Trans. PAMI 24(7), 2002).
//
// Bit k of a pixel's pattern is set if the image, read bilinearly at Radius pixels and k eighths of a turn
// anticlockwise from the right, is at least as bright as the pixel. Each of the 58 uniform patterns, whose
// ones form one arc, has a bin, in rising order; the rest share the last. A cell's features are the
// square roots of its bins' shares, divided by the root of the number of cells.
type LBP struct {
	Radius int
	Grid
}

const lbpBins = 59

// Columns returns the number of features.
func (l LBP) Columns() int { return l.cells() * lbpBins }

// uniformBins returns each pattern's bin, and the bin that each bin becomes in a mirror.
func uniformBins() (bins [256]uint8, twin []int) {
	var uniform []uint8
	for p := range bins {
		pattern := uint8(p)
		bins[p] = lbpBins - 1
		if bits.OnesCount8(pattern^bits.RotateLeft8(pattern, 1)) <= 2 {
			bins[p] = uint8(len(uniform))
			uniform = append(uniform, pattern)
		}
	}
	for _, pattern := range uniform {
		twin = append(twin, int(bins[bits.RotateLeft8(bits.Reverse8(pattern), 5)])) // bit k becomes bit 4-k
	}
	return bins, append(twin, lbpBins-1)
}

// Extractor returns the function that computes the features of images of the given size.
func (l LBP) Extractor(size stages.Size) Extractor {
	bins, twin := uniformBins()
	across, down := tents(size.Width, l.Across), newFilter(size.Height, tents(size.Height, l.Down))
	plane, padded := linalg.New(size.Height, size.Width), linalg.New(size.Height+2*l.Radius, size.Width+2*l.Radius)
	patterns := make([]uint8, size.Width)
	lines := linalg.New(l.Across*lbpBins, size.Height) // column y holds the histograms of the image's row y
	return func(ctx context.Context, features []float64, g stages.Gray) {
		g.Values(plane.Data)
		pad(padded, plane)
		clear(lines.Data)
		for y := range size.Height {
			findPatterns(patterns, padded.RowRange(y, y+2*l.Radius+1))
			for cell, w := range across {
				histogram := lines.Data[cell*lbpBins*size.Height+y:]
				for i, pattern := range patterns[w.first:][:len(w.weights)] {
					histogram[int(bins[pattern])*size.Height] += w.weights[i]
				}
			}
		}
		down.apply(ctx, linalg.Wrap(l.Down, lines.Rows, features), lines)
		squareRoots(features)
		floats.Scale(1/math.Sqrt(float64(l.cells())), features)
		l.blendMirror(features, twin)
	}
}

// findPatterns gives the patterns along the middle row of a padded strip that is 2 radius + 1 rows high.
func findPatterns(patterns []uint8, strip linalg.Matrix) {
	radius := strip.Rows / 2
	shifted := func(dx, dy int) []float64 { return strip.Row(radius + dy)[radius+dx:][:len(patterns)] }
	whole, far := math.Modf(float64(radius) / math.Sqrt2)
	in, near := int(whole), 1-far
	centre := shifted(0, 0)
	clear(patterns)
	// Each quarter turn has a neighbour on a pixel, then a diagonal one among four pixels.
	for quarter, d := range [4]struct{ x, y int }{{1, 0}, {0, -1}, {-1, 0}, {0, 1}} {
		straight := shifted(radius*d.x, radius*d.y)
		dx, dy := d.x+d.y, d.y-d.x
		inner, outer := shifted(in*dx, in*dy), shifted((in+1)*dx, (in+1)*dy)
		side1, side2 := shifted((in+1)*dx, in*dy), shifted(in*dx, (in+1)*dy)
		for x, v := range centre {
			diagonal := near*near*inner[x] + near*far*(side1[x]+side2[x]) + far*far*outer[x]
			patterns[x] |= (bit(straight[x] >= v) | bit(diagonal >= v-negligible)<<1) << (2 * quarter & 7)
		}
	}
}
