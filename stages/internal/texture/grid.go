package texture

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
)

// Grid lays equal cells over an image, whatever its size. A cell averages with weights that fall
// linearly from its own centre to its neighbours', so a small shift of the face changes little.
// Features are listed cell by cell, and the cells row by row.
type Grid struct {
	Across, Down int
	// Mirror is the share of the mirror image's features that is blended in, from 0 to 1/2.
	// It keeps what a face's two sides have in common, and scales their difference by 1 - 2 Mirror.
	Mirror float64
}

func (g Grid) cells() int { return g.Across * g.Down }

// halved returns the grid with half the cells each way, rounded up.
func (g Grid) halved() Grid {
	g.Across, g.Down = (g.Across+1)/2, (g.Down+1)/2
	return g
}

// tents returns the cells' windows on a line of n samples. They stay within the line, and each sums to 1.
// A cell narrower than a sample still reaches one sample each way.
func tents(n, cells int) []window {
	width := float64(n) / float64(cells)
	reach := max(width, 1)
	windows := make([]window, cells)
	for c := range windows {
		centre := (float64(c)+0.5)*width - 0.5
		w := window{first: max(0, int(math.Ceil(centre-reach)))}
		for i := w.first; i < n && float64(i) < centre+reach; i++ {
			w.weights = append(w.weights, max(0, 1-math.Abs(float64(i)-centre)/reach))
		}
		floats.Scale(1/floats.Sum(w.weights), w.weights)
		windows[c] = w
	}
	return windows
}

// blendMirror blends in the mirror image's features without computing them. They are the same
// values: cell x from the left becomes cell x from the right, and channel c becomes twin[c].
func (g Grid) blendMirror(features []float64, twin []int) {
	cells := linalg.Wrap(g.cells(), len(twin), features)
	for y := range g.Down {
		for x := range (g.Across + 1) / 2 {
			left, right := cells.Row(y*g.Across+x), cells.Row((y+1)*g.Across-1-x)
			isMiddle := 2*x+1 == g.Across
			for c, t := range twin {
				if isMiddle && t < c {
					continue // done from the other side
				}
				step := g.Mirror * (right[t] - left[c])
				left[c] += step
				right[t] -= step
			}
		}
	}
}

// squareRoots replaces each value by its square root.
func squareRoots(values []float64) {
	for i, v := range values {
		if v < negligible {
			v = 0
		}
		values[i] = math.Sqrt(v)
	}
}

// evenContrast divides each row v by (|v| + contrastFloor mean |v|) sqrt(rows).
func evenContrast(cells linalg.Matrix) {
	length := func(i int) float64 { return math.Sqrt(linalg.Dot(cells.Row(i), cells.Row(i))) }
	var floor float64
	for i := range cells.Rows {
		floor += contrastFloor * length(i) / float64(cells.Rows)
	}
	if floor == 0 {
		return
	}
	for i := range cells.Rows {
		floats.Scale(1/((length(i)+floor)*math.Sqrt(float64(cells.Rows))), cells.Row(i))
	}
}
