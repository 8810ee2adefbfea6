package texture

import (
	"context"
	"math"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// HOG describes an image by its histograms of oriented gradients (after Dalal and Triggs, CVPR 2005).
//
// A pixel's gradient is its right neighbour minus its left, and the one below minus the one above. Direction k
// has the angle pi k / Angles, and the gradient is written as the sum of two vectors along the directions on
// either side of it. Their lengths go to those directions' bins. Opposite directions share a bin unless Signed
// is set. Each bin is averaged in each cell, and the square roots have their contrast evened out as [Gabor]'s do.
type HOG struct {
	Angles int // at least 2
	Signed bool
	Region
	Grid
}

// Region is the part of an image that a grid covers. Each field is the share of the image that is left out at
// that edge. The left and the right lose the same, so that the region of a mirror image is the region's mirror image.
type Region struct{ Top, Bottom, Sides float64 }

// span returns the first of n pixels that remains when shares are cut from both ends, and how many do: at least one.
func span(n int, before, after float64) (first, count int) {
	first = min(int(math.Round(before*float64(n))), n-1)
	return first, max(n-first-int(math.Round(after*float64(n))), 1)
}

func (h HOG) bins() int {
	if h.Signed {
		return 2 * h.Angles
	}
	return h.Angles
}

// Columns returns the number of features.
func (h HOG) Columns() int { return h.cells() * h.bins() }

// Extractor returns the function that computes the features of images of the given size.
func (h HOG) Extractor(size stages.Size) Extractor {
	left, width := span(size.Width, h.Sides, h.Sides)
	top, height := span(size.Height, h.Top, h.Bottom)
	bins, directions := h.bins(), newCompass(h.Angles)
	across, down := tents(width, h.Across), newFilter(height, tents(height, h.Down))
	plane, padded := linalg.New(size.Height, size.Width), linalg.New(size.Height+2, size.Width+2)
	votes := make([]vote, width)
	lines := linalg.New(height, h.Across*bins) // row y holds the histograms of the region's row y
	columns := linalg.New(lines.Cols, height)
	twin := make([]int, bins)
	for k := range twin {
		twin[k] = (h.Angles - k + bins) % bins
	}
	return func(ctx context.Context, features []float64, g stages.Gray) {
		g.Values(plane.Data)
		pad(padded, plane)
		clear(lines.Data)
		for y := range height {
			above, row, below := padded.Row(top + y)[left+1:], padded.Row(top + y + 1)[left:], padded.Row(top + y + 2)[left+1:]
			for x := range votes {
				votes[x] = directions.split(row[x+2]-row[x], below[x]-above[x], bins)
			}
			for cell, w := range across {
				histogram := lines.Row(y)[cell*bins:][:bins]
				for i, v := range votes[w.first:][:len(w.weights)] {
					histogram[v.bin] += w.weights[i] * v.length
					histogram[v.nextBin] += w.weights[i] * v.nextLength
				}
			}
		}
		lines.TransposeInto(columns)
		down.apply(ctx, linalg.Wrap(h.Down, lines.Cols, features), columns)
		squareRoots(features)
		evenContrast(linalg.Wrap(h.cells(), bins, features))
		h.blendMirror(features, twin)
	}
}

// vote is one gradient, shared between two neighbouring bins.
type vote struct {
	bin, nextBin       int
	length, nextLength float64
}

// compass holds evenly spaced directions from 0 to pi, both included. Each is divided by the sine of the
// angle between neighbours, so that a cross product with one is a length along the next.
type compass []struct{ x, y float64 }

func newCompass(angles int) compass {
	c, step := make(compass, angles+1), math.Pi/float64(angles)
	for k := range c {
		sin, cos := math.Sincos(step * float64(k))
		c[k].x, c[k].y = cos/math.Sin(step), sin/math.Sin(step)
	}
	return c
}

// split shares the gradient (x, y) between the directions on either side of it. It has no
// branch that depends on the gradient, because the processor could not predict one.
func (c compass) split(x, y float64, bins int) vote {
	angles := len(c) - 1
	upwards := int(math.Float64bits(y) >> 63)
	x, y = x*float64(1-2*upwards), math.Abs(y)
	k := 0
	for _, d := range c[1:angles] {
		k += int(bit(d.x*y > d.y*x))
	}
	v := vote{bin: k + upwards*(bins-angles), length: x*c[k+1].y - y*c[k+1].x, nextLength: c[k].x*y - c[k].y*x}
	v.nextBin = (v.bin + 1) * int(bit(v.bin+1 < bins))
	return v
}
