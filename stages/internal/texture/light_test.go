package texture

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

func strip(white int, samples ...int) stages.Gray {
	return draw(stages.Size{Width: len(samples), Height: 1}, white, func(x, _ int) int { return samples[x] })
}

func values(apply func(linalg.Matrix, stages.Gray), g stages.Gray) []float64 {
	dst := linalg.New(g.Height, g.Width)
	apply(dst, g)
	return dst.Data
}

func TestGamma(t *testing.T) {
	root := func(dst linalg.Matrix, g stages.Gray) { Gamma(dst, g, 0.5) }
	checkClose(t, "8 bits", values(root, strip(100, 0, 25, 100, 25, 4)), []float64{0, 0.5, 1, 0.5, 0.2})
	checkClose(t, "16 bits", values(root, strip(40000, 0, 10000, 40000, 4)), []float64{0, 0.5, 1, 0.01})
}

func TestEqualize(t *testing.T) {
	want := []float64{0.75, 0, 0, 0.25, 1, 0.75}
	checkClose(t, "8 bits", values(Equalize, strip(255, 50, 9, 9, 10, 51, 50)), want)
	checkClose(t, "16 bits in the same order", values(Equalize, strip(65535, 301, 0, 0, 300, 65535, 301)), want)
	checkClose(t, "flat", values(Equalize, strip(255, 51, 51)), []float64{0.2, 0.2})
}

func TestTanTriggsMatchesItsDefinition(t *testing.T) {
	eachNoise(t, func(t *testing.T, g stages.Gray) {
		if g.Pixels() == 1 {
			return // flat
		}
		for _, s := range []TanTriggs{{0.2, 1, 2, 0.1, 10}, {0.5, 0.4, 1.3, 1, 1.5}} {
			x := make([]float64, g.Pixels())
			for i := range x {
				for sigma, sign := range map[float64]float64{s.Inner: 1, s.Outer: -1} {
					eachUnderGaussian(float64(i%g.Width), float64(i/g.Width), sigma, func(px, py int, _, _, weight float64) {
						x[i] += sign * weight * math.Pow(float64(sampleAt(g, px, py))/float64(g.Max), s.Gamma)
					})
				}
			}
			for _, limit := range []float64{math.Inf(1), s.Tau} {
				var mean float64
				for _, v := range x {
					mean += math.Pow(min(limit, math.Abs(v)), s.Alpha) / float64(len(x))
				}
				floats.Scale(1/math.Pow(mean, 1/s.Alpha), x)
			}
			for i := range x {
				x[i] = (1 + math.Tanh(x[i]/s.Tau)) / 2
			}
			checkClose(t, "values", values(s.Apply, g), x)
		}
	})
}

func TestTanTriggsLeavesFlatRegionsGrey(t *testing.T) {
	for _, alpha := range []float64{0.01, 0.1, 2} {
		apply := TanTriggs{Gamma: 0.2, Inner: 1, Outer: 2, Alpha: alpha, Tau: 10}.Apply
		for _, level := range []int{0, 77, 255} {
			samples := slices.Repeat([]int{level}, 50000)
			checkClose(t, "one pixel", values(apply, strip(255, level)), []float64{0.5})
			checkClose(t, "a flat image", values(apply, strip(255, samples[:9]...)), slices.Repeat([]float64{0.5}, 9))
			samples[0] = 100 // so little contrast that its measure can underflow
			got := values(apply, strip(255, samples...))
			if !linalg.Vector(got...).Finite() || got[0] == 0.5 || got[100] != 0.5 {
				t.Errorf("alpha %g, one spot on level %d: got %g at the spot and %g far from it", alpha, level, got[0], got[100])
			}
		}
	}
}
