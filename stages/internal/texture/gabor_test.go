package texture

import (
	"math"
	"math/cmplx"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// convolve returns the magnitudes of one filter's response, by the two-dimensional sum that defines it.
func convolve(g stages.Gray, wavelength, angle float64) linalg.Matrix {
	m := linalg.New((g.Height+1)/2, (g.Width+1)/2)
	for i := range m.Data {
		cx, cy := float64(2*(i%m.Cols))+0.5*float64(1-g.Width%2), float64(2*(i/m.Cols))+0.5*float64(1-g.Height%2)
		var response, constant, mean complex128
		eachUnderGaussian(cx, cy, wavelength/2, func(x, y int, dx, dy, weight float64) {
			tap := cmplx.Rect(weight, 2*math.Pi*(dx*math.Cos(angle)+dy*math.Sin(angle))/wavelength)
			v := complex(float64(sampleAt(g, x, y))/float64(g.Max), 0)
			response, constant, mean = response+tap*v, constant+tap, mean+complex(weight, 0)*v
		})
		m.Data[i] = cmplx.Abs(response-constant*mean) / wavelength
	}
	return m
}

func TestGaborMatchesItsDefinition(t *testing.T) {
	eachNoise(t, func(t *testing.T, g stages.Gray) {
		for _, angles := range []int{1, 3, 4} {
			var planes []linalg.Matrix
			for _, wavelength := range []float64{3, 4.5} {
				for a := range angles {
					planes = append(planes, convolve(g, wavelength, math.Pi*float64(a)/float64(angles)))
				}
			}
			var want []float64
			for _, cells := range []linalg.Matrix{cellRoots(planes, 3, 4), cellRoots(planes, 2, 2)} {
				lengths, n := make([]float64, cells.Rows), float64(cells.Rows)
				for i := range lengths {
					lengths[i] = floats.Norm(cells.Row(i), 2)
				}
				for i, v := range cells.Data {
					if v > 0 {
						v /= (lengths[i/cells.Cols] + 0.3*floats.Sum(lengths)/n) * math.Sqrt(n)
					}
					want = append(want, v)
				}
			}
			gabor := Gabor{Wavelength: 3, Scales: 2, Angles: angles, Levels: 2, Grid: Grid{Across: 3, Down: 4}}
			checkClose(t, "features", extract(t, gabor, g), want)
		}
	})
}

func TestStripesExciteTheirOwnChannel(t *testing.T) {
	gabor := Gabor{Wavelength: 4, Scales: 3, Angles: 8, Levels: 1, Grid: Grid{Across: 3, Down: 3}}
	for channel := range 24 {
		wavelength := []float64{4, 6, 9}[channel/8]
		sin, cos := math.Sincos(math.Pi * float64(channel%8) / 8)
		stripes := draw(stages.Size{Width: 48, Height: 48}, 255, func(x, y int) int {
			return int(128 + 100*math.Sin(2*math.Pi*(float64(x)*cos+float64(y)*sin)/wavelength))
		})
		middleCell := linalg.Wrap(9, 24, extract(t, gabor, stripes)).Row(4)
		if got := floats.MaxIdx(middleCell); got != channel {
			t.Errorf("stripes for channel %d excite channel %d most", channel, got)
		}
	}
}

func TestGaborOfFlatImageIsZero(t *testing.T) {
	gabor := Gabor{Wavelength: 3, Scales: 5, Angles: 8, Levels: 2, Grid: Grid{Across: 4, Down: 4}}
	for _, level := range []int{0, 77, 255} {
		flat := draw(stages.Size{Width: 15, Height: 18}, 255, func(int, int) int { return level })
		checkClose(t, "features", extract(t, gabor, flat), make([]float64, 40*(16+4)))
	}
}

func BenchmarkExtract(b *testing.B) {
	g := noise(stages.Size{Width: 64, Height: 80}, 65535)
	for name, d := range map[string]descriptor{
		"gabor": Gabor{Wavelength: 3, Scales: 5, Angles: 8, Levels: 1, Grid: Grid{Across: 12, Down: 15, Mirror: 0.3}},
		"lbp":   LBP{Radius: 3, Grid: Grid{Across: 6, Down: 8, Mirror: 0.3}},
	} {
		b.Run(name, func(b *testing.B) {
			features, extractor := make([]float64, d.Columns()), d.Extractor(g.Size)
			for b.Loop() {
				extractor(b.Context(), features, g)
			}
		})
	}
}
