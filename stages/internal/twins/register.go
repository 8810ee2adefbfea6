package twins

import (
	"math"

	"example.com/runpipe/internal/linalg"
)

// A warp is an affine map from the points of one image to those of another: x' = w0 x + w1 y + w2, and y' = w3 x + w4 y + w5.
type warp [6]float64

// unmoved returns the warp that only flips, or does nothing.
func unmoved(flipped bool) warp {
	if flipped {
		return warp{-1, 0, 0, 0, 1, 0}
	}
	return warp{1, 0, 0, 0, 1, 0}
}

func (w warp) apply(p point) point {
	return point{w[0]*p.x + w[1]*p.y + w[2], w[3]*p.x + w[4]*p.y + w[5]}
}

func (w warp) inverse() warp {
	det := w[0]*w[4] - w[1]*w[3]
	back := warp{w[4] / det, -w[1] / det, 0, -w[3] / det, w[0] / det, 0}
	shift := back.apply(point{w[2], w[5]})
	back[2], back[5] = -shift.x, -shift.y
	return back
}

// distance returns the farthest apart that two warps put any point, along either axis.
func (w warp) distance(other warp) float64 {
	gap := func(i int) float64 { return math.Abs(w[i] - other[i]) }
	return max(gap(0)/2+gap(1)/2+gap(2), gap(3)/2+gap(4)/2+gap(5))
}

// motion returns the farthest that w moves a point, apart from any flip.
func (w warp) motion() float64 { return w.distance(unmoved(w[0] < 0)) }

// mostMotion leaves room for a trim and a turn at once. A warp that goes farther has lost its way.
const mostMotion = 0.35

// An overlap is a lattice of one image, laid over another image.
type overlap struct {
	fixed  lattice
	moving linalg.Matrix
	warp   warp
	// Points are left out within margin pixels of either image's edges, where its blur lacks what the other shows.
	// If turned is set, so are the corners that a turn of 10 degrees fills in, whatever it filled them with.
	margin float64
	turned bool
}

// each visits the points that both images show, with their places in the lattice, in its image, and in the moving one.
func (o *overlap) each(visit func(x, y int, from, to point)) {
	width, height := float64(o.fixed.size.Width), float64(o.fixed.size.Height)
	var leanX, leanY float64
	if o.turned {
		const tan10 = 0.176
		leanX, leanY = tan10*height/width, tan10*width/height
	}
	mostX, mostY := 0.5-o.margin/width, 0.5-o.margin/height
	shown := func(p point) bool {
		x, y := math.Abs(p.x), math.Abs(p.y)
		return x+leanX*y <= mostX && y+leanY*x <= mostY
	}
	for y := range o.fixed.values.Rows {
		for x := range o.fixed.values.Cols {
			from := o.fixed.at(x, y)
			if to := o.warp.apply(from); shown(from) && shown(to) {
				visit(x, y, from, to)
			}
		}
	}
}

// register improves the warp by Gauss-Newton steps, until one gains little or moves no point by a tenth of a pixel.
// It returns the share of the lattice's variance that is left unexplained, which is 1 if the images do not match at all.
// Each step is a linear regression, with m the moving image:
//
//	fixed = offset + gain (m + m_x (d0 x + d1 y + d2) + m_y (d3 x + d4 y + d5))
func (o *overlap) register(steps int) (unexplained float64) {
	const offset, gain, firstChange, fixed = 0, 1, 2, 8
	terms := linalg.New(fixed+1, len(o.fixed.values.Data))
	unexplained = 1
	for range steps {
		n := 0
		o.each(func(x, y int, from, to point) {
			m, mx, my := interpolate(o.moving, to)
			for i, v := range [...]float64{1, m, mx * from.x, mx * from.y, mx, my * from.x, my * from.y, my, o.fixed.values.At(y, x)} {
				terms.Data[i*terms.Stride+n] = v
			}
			n++
		})
		if n < 4*fixed {
			return 1
		}
		// Gram-Schmidt leaves the residual in the last row, and a triangle from which the coefficients follow.
		shares := orthogonalise(terms.Slice(0, terms.Rows, 0, n))
		var coefficients [fixed]float64
		for i := fixed - 1; i > offset; i-- {
			coefficients[i] = shares.At(i, fixed) - linalg.Dot(shares.Row(i)[i+1:fixed], coefficients[i+1:])
		}
		variance := 0.0
		for i := gain; i <= fixed; i++ {
			variance += shares.At(i, fixed) * shares.At(i, fixed) * linalg.Dot(terms.Row(i)[:n], terms.Row(i)[:n])
		}
		left := linalg.Dot(terms.Row(fixed)[:n], terms.Row(fixed)[:n]) / variance
		stuck := left > 0.95*unexplained
		unexplained = left

		before := o.warp
		for i := range o.warp {
			o.warp[i] += coefficients[firstChange+i] / coefficients[gain]
		}
		if matches := coefficients[gain] > 0 && o.warp.motion() < mostMotion; !matches {
			return 1
		}
		if stuck || o.warp.distance(before) < 0.1/float64(o.fixed.size.Width) {
			break
		}
	}
	return unexplained
}

// orthogonalise takes from each row of m its parts along the earlier rows, by modified Gram-Schmidt.
// Afterwards the former row j is the sum over i of shares[i, j] times row i.
func orthogonalise(m linalg.Matrix) (shares linalg.Matrix) {
	shares = linalg.New(m.Rows, m.Rows)
	for i := range m.Rows {
		shares.Set(i, i, 1)
		length := linalg.Dot(m.Row(i), m.Row(i))
		for j := i + 1; j < m.Rows && length > 1e-12; j++ {
			shares.Set(i, j, linalg.Dot(m.Row(i), m.Row(j))/length)
			linalg.Axpy(-shares.At(i, j), m.Row(i), m.Row(j))
		}
	}
	return shares
}

// registerThumbnails returns the warp from a to b, and the share of a's variance that it leaves unexplained.
func registerThumbnails(a, b *thumbnail, flipped bool) (warp, float64) {
	plane := func(t *thumbnail) linalg.Matrix { return smoothed(t.image(), t.image().Size, 0.7) }
	o := overlap{fixed: latticeOf(plane(a), 1), moving: plane(b), warp: unmoved(flipped), margin: 1.5, turned: true}
	unexplained := o.register(12)
	return o.warp, unexplained
}
