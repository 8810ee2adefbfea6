package texture

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// binOf finds a pattern among the arcs of ones, listed in rising order.
var binOf = func() func(pattern int) int {
	var arcs []int
	for length := range 9 {
		for start := range 8 {
			arc := (1<<length - 1) << start
			arcs = append(arcs, (arc|arc>>8)&255)
		}
	}
	slices.Sort(arcs)
	arcs = slices.Compact(arcs)
	return func(pattern int) int {
		if bin := slices.Index(arcs, pattern); bin >= 0 {
			return bin
		}
		return len(arcs)
	}
}()

func patternAt(g stages.Gray, x, y, radius int) (pattern int) {
	for k := range 8 {
		sin, cos := math.Sincos(math.Pi * float64(k) / 4)
		px, py := float64(x)+float64(radius)*cos, float64(y)-float64(radius)*sin
		var neighbour float64
		for _, cy := range []float64{math.Floor(py), math.Floor(py) + 1} {
			for _, cx := range []float64{math.Floor(px), math.Floor(px) + 1} {
				neighbour += (1 - math.Abs(px-cx)) * (1 - math.Abs(py-cy)) * float64(sampleAt(g, int(cx), int(cy)))
			}
		}
		if neighbour >= float64(sampleAt(g, x, y))-1e-8 {
			pattern |= 1 << k
		}
	}
	return pattern
}

func TestLBPMatchesItsDefinition(t *testing.T) {
	eachNoise(t, func(t *testing.T, g stages.Gray) {
		for _, radius := range []int{1, 2, 3, 7} {
			planes := make([]linalg.Matrix, 59)
			for bin := range planes {
				planes[bin] = linalg.New(g.Height, g.Width)
			}
			for i := range g.Pixels() {
				planes[binOf(patternAt(g, i%g.Width, i/g.Width, radius))].Data[i] = 1
			}
			want := cellRoots(planes, 2, 3).Data
			floats.Scale(1/math.Sqrt(6), want)
			checkClose(t, "features", extract(t, LBP{Radius: radius, Grid: Grid{Across: 2, Down: 3}}, g), want)
		}
	})
}

func TestLBPOfKnownPatterns(t *testing.T) {
	for name, c := range map[string]struct {
		sample  func(x, y int) int
		pattern int
	}{
		"flat":              {func(int, int) int { return 77 }, 0b11111111},
		"brighter right":    {func(x, _ int) int { return x }, 0b11000111},
		"brighter below":    {func(_, y int) int { return y }, 0b11110001},
		"brighter up, left": {func(x, y int) int { return 200 - 2*x - y }, 0b00111100},
	} {
		g := draw(stages.Size{Width: 30, Height: 30}, 255, c.sample)
		want := make([]float64, 59)
		want[binOf(c.pattern)] = 1.0 / 3
		middleCell := linalg.Wrap(9, 59, extract(t, LBP{Radius: 2, Grid: Grid{Across: 3, Down: 3}}, g)).Row(4)
		checkClose(t, name, middleCell, want)
	}
}
