package texture

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// awkwardSizes are tiny, odd, thin, and long enough to need several of a filter's blocks.
var awkwardSizes = []stages.Size{
	{Width: 1, Height: 1}, {Width: 1, Height: 6}, {Width: 3, Height: 2}, {Width: 12, Height: 16},
	{Width: 17, Height: 13}, {Width: 101, Height: 4}, {Width: 5, Height: 110},
}

func draw(size stages.Size, white int, sample func(x, y int) int) stages.Gray {
	g := stages.NewGray(size, white)
	for i := range size.Pixels() {
		g.SetSample(i, sample(i%size.Width, i/size.Width))
	}
	return g
}

func noise(size stages.Size, white int) stages.Gray {
	random := rand.New(rand.NewPCG(1, uint64(size.Pixels())))
	return draw(size, white, func(int, int) int { return random.IntN(white + 1) })
}

// eachNoise runs test on an image of each awkward size, with few levels (and so many ties), 8 bits and 16.
func eachNoise(t *testing.T, test func(t *testing.T, g stages.Gray)) {
	for _, size := range awkwardSizes {
		for _, white := range []int{3, 255, 65535} {
			t.Run(fmt.Sprint(size, "/", white), func(t *testing.T) { test(t, noise(size, white)) })
		}
	}
}

// sampleAt bounces between the image's edges until it is inside.
func sampleAt(g stages.Gray, x, y int) int {
	bounce := func(i, n int) int {
		for i < 0 || i >= n {
			if i = -1 - i; i < 0 {
				i += 2 * n
			}
		}
		return i
	}
	return g.Sample(bounce(y, g.Height)*g.Width + bounce(x, g.Width))
}

func flipped(g stages.Gray) stages.Gray {
	return draw(g.Size, g.Max, func(x, y int) int { return sampleAt(g, g.Width-1-x, y) })
}

// eachUnderGaussian visits the pixels under a Gaussian at (cx, cy), with their offsets and weights.
func eachUnderGaussian(cx, cy, sigma float64, visit func(x, y int, dx, dy, weight float64)) {
	reach, total := 3*sigma+0.5, 0.0
	each := func(visit func(x, y int, dx, dy, weight float64)) {
		for y := math.Ceil(cy - reach); y <= cy+reach; y++ {
			for x := math.Ceil(cx - reach); x <= cx+reach; x++ {
				dx, dy := x-cx, y-cy
				visit(int(x), int(y), dx, dy, math.Exp(-(dx*dx+dy*dy)/(2*sigma*sigma)))
			}
		}
	}
	each(func(_, _ int, _, _, weight float64) { total += weight })
	each(func(x, y int, dx, dy, weight float64) { visit(x, y, dx, dy, weight/total) })
}

// cellRoots returns the square root of each plane's average in each cell, a row for each cell.
func cellRoots(planes []linalg.Matrix, across, down int) linalg.Matrix {
	tent := func(i, n, cell, cells int) float64 {
		width := float64(n) / float64(cells)
		return max(0, 1-math.Abs(float64(i)+0.5-(float64(cell)+0.5)*width)/max(width, 1))
	}
	roots := linalg.New(across*down, len(planes))
	for cell := range roots.Rows {
		for c, p := range planes {
			var sum, total float64
			for i, v := range p.Data {
				weight := tent(i%p.Cols, p.Cols, cell%across, across) * tent(i/p.Cols, p.Rows, cell/across, down)
				sum, total = sum+weight*v, total+weight
			}
			if sum/total > 1e-12 {
				roots.Set(cell, c, math.Sqrt(sum/total))
			}
		}
	}
	return roots
}

type descriptor interface {
	Columns() int
	Extractor(stages.Size) Extractor
}

// extract returns g's features from an extractor and a row that another image has already used.
func extract(t *testing.T, d descriptor, g stages.Gray) []float64 {
	features, extractor := make([]float64, d.Columns()), d.Extractor(g.Size)
	extractor(t.Context(), features, noise(g.Size, 77))
	extractor(t.Context(), features, g)
	return features
}

func checkClose(t *testing.T, what string, got, want []float64) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-7)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestMirrorBlendsInTheFlippedImage(t *testing.T) {
	for name, on := range map[string]func(Grid) descriptor{
		"lbp":         func(g Grid) descriptor { return LBP{Radius: 2, Grid: g} },
		"even angles": func(g Grid) descriptor { return Gabor{Wavelength: 3, Scales: 2, Angles: 4, Levels: 2, Grid: g} },
		"odd angles":  func(g Grid) descriptor { return Gabor{Wavelength: 4, Scales: 1, Angles: 3, Levels: 1, Grid: g} },
	} {
		t.Run(name, func(t *testing.T) {
			eachNoise(t, func(t *testing.T, g stages.Gray) {
				plain := on(Grid{Across: 3, Down: 2})
				want := extract(t, plain, g)
				for i, v := range extract(t, plain, flipped(g)) {
					want[i] = 0.7*want[i] + 0.3*v
				}
				checkClose(t, "features", extract(t, on(Grid{Across: 3, Down: 2, Mirror: 0.3}), g), want)
			})
		})
	}
}

func TestFeaturesIgnoreBrightnessContrastAndDepth(t *testing.T) {
	g, grid := noise(stages.Size{Width: 20, Height: 23}, 255), Grid{Across: 3, Down: 4}
	washedOut := draw(g.Size, 65535, func(x, y int) int { return 30000 + 7*sampleAt(g, x, y) })
	for _, d := range []descriptor{LBP{Radius: 1, Grid: grid}, Gabor{Wavelength: 3, Scales: 3, Angles: 8, Levels: 1, Grid: grid}} {
		want := extract(t, d, g)
		if slices.Max(want) == 0 {
			t.Fatalf("%T gave only zeros", d)
		}
		checkClose(t, fmt.Sprintf("%T", d), extract(t, d, washedOut), want)
	}
}
