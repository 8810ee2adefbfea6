package twins

import (
	"math"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// detailSide is the most pixels along an axis at which fine detail is compared.
const detailSide = 96

// detailGrid returns the size at which an image's detail is taken, and the step of a lattice with at most so many points along an axis.
func detailGrid(size stages.Size, points int) (_ stages.Size, step int) {
	if longer := max(size.Width, size.Height); longer > detailSide {
		size = stages.Size{Width: max(size.Width*detailSide/longer, side), Height: max(size.Height*detailSide/longer, side)}
	}
	return size, (max(size.Width, size.Height) + points - 1) / points
}

// detailOf returns g's fine detail, as far as an image of the other size can show it too.
func detailOf(g stages.Gray, other stages.Size, points int) lattice {
	size, step := detailGrid(stages.Size{Width: min(g.Width, other.Width), Height: min(g.Height, other.Height)}, points)
	return latticeOf(bandPassed(g, size), step)
}

// A mismatch sums up how far two images' detail differs.
type mismatch struct {
	worst, typical float64 // the greatest and the mean of the windows
	gain           float64 // how many times stronger the second image's detail is
}

var unrelated = mismatch{worst: 1, typical: 1, gain: 1}

// mismatchOf lays one image's detail over g, near where the warp puts it, and returns their [overlap.mismatch].
// Unless the warp is exact, it is first improved.
func mismatchOf(detail lattice, g stages.Gray, w warp, exact bool) mismatch {
	// At this size g's pixels are as large as the other's, so that both pass the same band.
	size := stages.Size{
		Width:  int(math.Round(float64(detail.size.Width) / math.Abs(w[0]))),
		Height: int(math.Round(float64(detail.size.Height) / w[4])),
	}
	o := overlap{fixed: detail, moving: bandPassed(g, size), warp: w, margin: 1}
	if w.motion() > 0 {
		o.margin, o.turned = min(float64(min(size.Width, size.Height))/10, 4), true
	}
	if !exact && o.register(6) == 1 {
		return unrelated
	}
	return o.mismatch()
}

// mismatch compares the shapes of the two images in a Gaussian window round each point.
// With aa, bb and ab the windows' sums of products, it is
//
//	2 (sqrt(aa bb) - max(ab, 0)) / (aa + bb + half the mean of aa + bb)
//
// That is 0 where b is a multiple of a, so a tone curve hardly shows. The mean keeps the noise of plain parts from counting.
func (o *overlap) mismatch() mismatch {
	rows, cols := o.fixed.values.Rows, o.fixed.values.Cols
	aa, bb, ab := linalg.New(rows, cols), linalg.New(rows, cols), linalg.New(rows, cols)
	var shown []int
	var meanA, meanB float64
	o.each(func(x, y int, _, to point) {
		a := o.fixed.values.At(y, x)
		b, _, _ := interpolate(o.moving, to)
		i := y*cols + x
		aa.Data[i], bb.Data[i], ab.Data[i] = a*a, b*b, a*b
		meanA += a * a
		meanB += b * b
		shown = append(shown, i)
	})
	if meanA == 0 || meanB == 0 {
		return unrelated
	}
	meanA, meanB = meanA/float64(len(shown)), meanB/float64(len(shown))
	window := max(4/float64(o.fixed.step), 1)
	aa, bb, ab = blurred(aa, window), blurred(bb, window), blurred(ab, window)
	m := mismatch{gain: math.Sqrt(meanB / meanA)}
	for _, i := range shown {
		a, b, both := aa.Data[i]/meanA, bb.Data[i]/meanB, ab.Data[i]/math.Sqrt(meanA*meanB)
		here := 2 * (math.Sqrt(a*b) - max(both, 0)) / (a + b + 1)
		m.worst = max(m.worst, here)
		m.typical += here / float64(len(shown))
	}
	return m
}
