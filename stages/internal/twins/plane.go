package twins

import (
	"math"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// smoothed returns g at another size, blurred by a Gaussian whose deviation is sigma of the new pixels.
// The blur hides how g was resized before, so copies of different sizes come out alike.
func smoothed(g stages.Gray, size stages.Size, sigma float64) linalg.Matrix {
	values, rowBytes := make([]float64, g.Width), g.Bytes()/g.Height
	down := blurDown(g.Size, size.Height, sigma, func(y int) []float64 {
		stages.Gray{Size: stages.Size{Width: g.Width, Height: 1}, Max: g.Max, Pix: g.Pix[y*rowBytes:][:rowBytes]}.Values(values)
		return values
	})
	return blurDown(sizeOf(down), size.Width, sigma, down.Row)
}

// blurDown resamples the rows of an image to another height, under a Gaussian. It returns the transpose, so two calls treat both axes.
func blurDown(size stages.Size, height int, sigma float64, row func(y int) []float64) linalg.Matrix {
	sums, totals := linalg.New(height, size.Width), make([]float64, height)
	scale := float64(height) / float64(size.Height)
	reach, narrowing := max(3*sigma, scale), math.Exp(-1/(sigma*sigma))
	for y := range size.Height {
		values, centre := row(y), (float64(y)+0.5)*scale-0.5
		first := max(int(math.Ceil(centre-reach)), 0)
		// Each weight follows from the one before, which spares an exponential for each.
		d := float64(first) - centre
		weight, ratio := math.Exp(-d*d/(2*sigma*sigma)), math.Exp(-(d+0.5)/(sigma*sigma))
		for i := first; i < height && float64(i) <= centre+reach; i++ {
			linalg.Axpy(weight, values, sums.Row(i))
			totals[i] += weight
			weight *= ratio
			ratio *= narrowing
		}
	}
	for i, total := range totals {
		linalg.Scale(sums.Row(i), 1/total)
	}
	return sums.Transposed()
}

func blurred(m linalg.Matrix, sigma float64) linalg.Matrix {
	down := blurDown(sizeOf(m), m.Rows, sigma, m.Row)
	return blurDown(sizeOf(down), m.Cols, sigma, down.Row)
}

// bandPassed returns g's fine detail at a size: the difference of its blurs by 1 and by 2 pixels.
func bandPassed(g stages.Gray, size stages.Size) linalg.Matrix {
	fine := smoothed(g, size, 1)
	linalg.Axpy(-1, blurred(fine, math.Sqrt(3)).Data, fine.Data) // variances add
	return fine
}

func sizeOf(m linalg.Matrix) stages.Size { return stages.Size{Width: m.Cols, Height: m.Rows} }

// A point is a place in an image of any size. The centre is 0, and the edges lie at -1/2 and 1/2.
type point struct{ x, y float64 }

// interpolate returns m's value at p, and its slopes across and down for a whole image's length.
func interpolate(m linalg.Matrix, p point) (value, across, down float64) {
	width, height := float64(m.Cols), float64(m.Rows)
	x, y := (p.x+0.5)*width-0.5, (p.y+0.5)*height-0.5
	left, top := min(max(int(x), 0), m.Cols-2), min(max(int(y), 0), m.Rows-2)
	x, y = x-float64(left), y-float64(top)
	above, below := m.Data[top*m.Stride+left:], m.Data[(top+1)*m.Stride+left:]
	upper, lower := above[0]+x*(above[1]-above[0]), below[0]+x*(below[1]-below[0])
	return upper + y*(lower-upper), width * ((1-y)*(above[1]-above[0]) + y*(below[1]-below[0])), height * (lower - upper)
}

// A lattice is an image's values at every step-th pixel, across and down.
type lattice struct {
	size   stages.Size // of the image
	step   int
	values linalg.Matrix
}

func emptyLattice(size stages.Size, step int) lattice {
	return lattice{size, step, linalg.New(size.Height/step, size.Width/step)}
}

func latticeOf(m linalg.Matrix, step int) lattice {
	l := emptyLattice(sizeOf(m), step)
	for y := range l.values.Rows {
		for x := range l.values.Cols {
			l.values.Set(y, x, m.At(y*step+step/2, x*step+step/2))
		}
	}
	return l
}

// at returns the place of a value.
func (l lattice) at(x, y int) point {
	along := func(i, length int) float64 { return (float64(i*l.step+l.step/2)+0.5)/float64(length) - 0.5 }
	return point{along(x, l.size.Width), along(y, l.size.Height)}
}
