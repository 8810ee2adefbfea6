package texture

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// gradientPlanes returns a plane for each bin, by the sine rule, of a window on g.
func gradientPlanes(g stages.Gray, h HOG, left, top, width, height int) []linalg.Matrix {
	planes := make([]linalg.Matrix, h.bins())
	for k := range planes {
		planes[k] = linalg.New(height, width)
	}
	step := math.Pi / float64(h.Angles)
	for i := range width * height {
		x, y := left+i%width, top+i/width
		dx, dy := float64(sampleAt(g, x+1, y)-sampleAt(g, x-1, y)), float64(sampleAt(g, x, y+1)-sampleAt(g, x, y-1))
		k, past := math.Modf((math.Atan2(dy, dx) + 2*math.Pi) / step)
		length := math.Hypot(dx, dy) / float64(g.Max) / math.Sin(step)
		planes[int(k)%len(planes)].Data[i] += length * math.Sin((1-past)*step)
		planes[int(k+1)%len(planes)].Data[i] += length * math.Sin(past*step)
	}
	return planes
}

func evenedRoots(planes []linalg.Matrix, grid Grid) []float64 {
	cells := cellRoots(planes, grid.Across, grid.Down)
	lengths, n := make([]float64, cells.Rows), float64(cells.Rows)
	for i := range lengths {
		lengths[i] = floats.Norm(cells.Row(i), 2)
	}
	for i, v := range cells.Data {
		if v > 0 {
			cells.Data[i] /= (lengths[i/cells.Cols] + 0.3*floats.Sum(lengths)/n) * math.Sqrt(n)
		}
	}
	return cells.Data
}

func TestHOGMatchesItsDefinition(t *testing.T) {
	eachNoise(t, func(t *testing.T, g stages.Gray) {
		for _, h := range []HOG{{Angles: 2}, {Angles: 9}, {Angles: 4, Signed: true}, {Angles: 7, Signed: true}} {
			h.Grid = Grid{Across: 3, Down: 4}
			checkClose(t, "features", extract(t, h, g), evenedRoots(gradientPlanes(g, h, 0, 0, g.Width, g.Height), h.Grid))
		}
	})
}

func TestHOGOfARegion(t *testing.T) {
	g := noise(stages.Size{Width: 20, Height: 30}, 255)
	h := HOG{Angles: 6, Region: Region{Top: 0.2, Bottom: 0.5, Sides: 0.1}, Grid: Grid{Across: 4, Down: 2}}
	checkClose(t, "features", extract(t, h, g), evenedRoots(gradientPlanes(g, h, 2, 6, 16, 9), h.Grid))
}

func TestHOGBlendsInItsMirrorImage(t *testing.T) {
	g := noise(stages.Size{Width: 21, Height: 18}, 255)
	for _, signed := range []bool{false, true} {
		h := HOG{Angles: 5, Signed: signed, Region: Region{Top: 0.1, Sides: 0.2}, Grid: Grid{Across: 3, Down: 2}}
		want := extract(t, h, g)
		floats.Scale(0.7, want)
		floats.AddScaled(want, 0.3, extract(t, h, flipped(g)))
		h.Mirror = 0.3
		checkClose(t, "features", extract(t, h, g), want)
	}
}
