package texture

import (
	"math"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// Gamma sets the plane dst to g's values raised to the given power.
func Gamma(dst linalg.Matrix, g stages.Gray, power float64) {
	levels := make([]float64, g.Max+1) // filled on demand: an image has far fewer levels than pixels
	for i := range dst.Data {
		v := g.Sample(i)
		if levels[v] == 0 {
			levels[v] = math.Pow(float64(v)/float64(g.Max), power)
		}
		dst.Data[i] = levels[v]
	}
}

// Equalize sets the plane dst to g with its histogram flattened. If C(v) of the n pixels are no
// brighter than v, and c are the darkest, v becomes (C(v) - c) / (n - c). A flat image stays as it is.
func Equalize(dst linalg.Matrix, g stages.Gray) {
	upTo, darkest := make([]int, g.Max+1), g.Max
	for i := range dst.Data {
		upTo[g.Sample(i)]++
		darkest = min(darkest, g.Sample(i))
	}
	for v := range g.Max {
		upTo[v+1] += upTo[v]
	}
	n, c := g.Pixels(), upTo[darkest]
	if c == n {
		g.Values(dst.Data)
		return
	}
	for i := range dst.Data {
		dst.Data[i] = float64(upTo[g.Sample(i)]-c) / float64(n-c)
	}
}

// TanTriggs holds the settings of Tan and Triggs's normalisation ("Enhanced Local Texture Feature Sets
// for Face Recognition Under Difficult Lighting Conditions", IEEE Trans. Image Processing 19(6), 2010).
type TanTriggs struct {
	Gamma        float64
	Inner, Outer float64 // the two Gaussians' standard deviations, in pixels
	Alpha, Tau   float64
}

// Apply sets the plane dst to g, normalised. With x the difference of Gaussians of g^Gamma,
//
//	x = x / mean(|x|^Alpha)^(1/Alpha)
//	x = x / mean(min(Tau, |x|)^Alpha)^(1/Alpha)
//	dst = (1 + tanh(x / Tau)) / 2
//
// The last line is the paper's Tau tanh(x / Tau), moved into [0, 1]. A flat image gives 1/2.
func (t TanTriggs) Apply(dst linalg.Matrix, g stages.Gray) {
	Gamma(dst, g, t.Gamma)
	inner, outer := blur(dst, t.Inner), blur(dst, t.Outer)
	for i := range dst.Data {
		dst.Data[i] = inner.Data[i] - outer.Data[i]
		if math.Abs(dst.Data[i]) < negligible {
			dst.Data[i] = 0
		}
	}
	scale := t.contrast(dst.Data, inner.Data)
	for i, x := range dst.Data {
		if x != 0 {
			x = math.Tanh(x / scale / t.Tau)
		}
		dst.Data[i] = (1 + x) / 2
	}
}

// contrast returns the product of the two divisors of x. It overwrites powers, which is as long as x.
func (t TanTriggs) contrast(x, powers []float64) float64 {
	var mean, clippedMean float64
	for i, v := range x {
		powers[i] = math.Exp(t.Alpha * math.Log(math.Abs(v)))
		mean += powers[i] / float64(len(x))
	}
	limit := mean * math.Pow(t.Tau, t.Alpha)
	for _, p := range powers {
		clippedMean += min(p, limit) / float64(len(x))
	}
	return math.Pow(clippedMean, 1/t.Alpha)
}

// blur returns the plane smoothed by a Gaussian.
func blur(plane linalg.Matrix, sigma float64) linalg.Matrix {
	bell := gaussian(0, sigma)
	for range 2 { // down the columns, then down the transpose's
		smooth := linalg.New(plane.Rows, plane.Cols)
		for y := range plane.Rows {
			for i, weight := range bell.weights {
				linalg.Axpy(weight, plane.Row(reflect(y+bell.first+i, plane.Rows)), smooth.Row(y))
			}
		}
		plane = smooth.Transposed()
	}
	return plane
}
