package kernel

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

// randomScreen has so many rows, in blocks of three, and coordinates whose products nearly fill an int32.
func randomScreen(rows, depth int) *Screen {
	shorts := func(n int) []int16 {
		x, most := make([]int16, n), int(math.Sqrt(float64(math.MaxInt32/(2*depth))))
		for i := range x {
			x[i] = int16([]int{most, -most, rng.IntN(most)}[rng.IntN(3)])
		}
		return x
	}
	width, step := Sizes().ScreenProbes, 2*depth+2
	s := &Screen{Depth: depth, Probes: shorts(2 * depth * width), Gallery: shorts(rows * step), GalleryRow: step, Blocks: rows / 3}
	s.Out = make([]float32, s.Blocks*width+1)
	for j := range width {
		s.Scale[j], s.Norm[j], s.Least[j] = rng.Float32(), 1e9*rng.Float32(), float32(math.Inf(1))
	}
	for i := range int32(rows) {
		s.Rows = append(s.Rows, ScreenRow{Factor: -rng.Float32(), Norm: 1e8 * rng.Float32(), Closes: []int32{-1, -1, i / 3}[i%3]})
	}
	return s
}

func TestScreenFollowsItsDefinition(t *testing.T) {
	Each(t, func(t *testing.T) {
		for depth := 1; depth < 8; depth++ {
			s, width := randomScreen(2*ScreenRows, depth), Sizes().ScreenProbes
			s.Root = depth%2 == 0
			want := append(slices.Repeat([]float32{math.MaxFloat32}, s.Blocks*width), 0)
			for j := range width {
				for i, row := range s.Rows {
					var product int32
					for p := range 2 * depth {
						product += int32(s.Probes[2*(p/2*width+j)+p%2]) * int32(s.Gallery[i*s.GalleryRow+p])
					}
					distance := max(float32(float32(product)*s.Scale[j]*row.Factor)+row.Norm+s.Norm[j], 0)
					if s.Root {
						distance = float32(math.Sqrt(float64(distance)))
					}
					at := (j/SpreadLanes*s.Blocks+i/3)*SpreadLanes + j%SpreadLanes
					want[at] = min(want[at], distance)
				}
			}
			s.Run()
			requireEqual(t, s.Out, want, "depth", depth)
		}
	})
}

func BenchmarkScreen(b *testing.B) {
	for _, depth := range []int{24, 256} {
		benchEach(b, fmt.Sprint(2*depth), func(b *testing.B) {
			s := randomScreen(6*ScreenRows, depth)
			for b.Loop() {
				s.Run()
			}
			report(b, 4*depth*len(s.Rows)*Sizes().ScreenProbes)
		})
	}
}

func TestConversions(t *testing.T) {
	Each(t, func(t *testing.T) {
		for n := range 40 {
			x := numbers(n)
			got, want := make([]int16, n+1), make([]int16, n+1)
			limit := []int16{math.MaxInt16, 999}[n%2]
			requireEqual(t, []float64{Round(got, x, 400.25, limit)}, []float64{roundGo(want, x, 400.25, float64(limit))},
				"Round's changes", n)
			requireEqual(t, got, want, "Round", n)

			narrow, wide := make([]float32, 8*n+3), make([]float64, 8*n+4)
			for i := range narrow {
				narrow[i] = float32(i + 1)
			}
			Widen(wide, narrow)
			Divide(wide[:len(narrow)], 3)
			Scale(wide[:len(narrow)], 7)
			spreadOut := make([]float64, SpreadLanes*n+1)
			Spread(spreadOut, narrow[:8*n], -2)
			for i, v := range narrow {
				if wide[i] != float64(v)/3*7 || i < 8*n && spreadOut[i%8*n+i/8] != -2*float64(v) {
					t.Fatalf("value %d of %d was not widened, divided or spread", i, len(narrow))
				}
			}
			requireEqual(t, []float64{wide[len(narrow)], spreadOut[SpreadLanes*n]}, []float64{0, 0}, "the margins", n)
		}
	})
}

func TestFindingScores(t *testing.T) {
	Each(t, func(t *testing.T) {
		for n := 2; n < 90; n++ {
			scores, low := numbers(n), numbers(1)[0]
			scores[rng.IntN(n)] = math.NaN()
			want := slices.IndexFunc(append(scores, low), func(v float64) bool { return low <= v && v <= low+3 })
			requireEqual(t, []int{FirstWithin(scores, low, low+3)}, []int{want}, "FirstWithin", n)
			requireEqual(t, []float64{Highest(scores)}, []float64{highestGo(scores, math.Inf(-1))}, "Highest", n)
		}
	})
}

func TestChiSquared(t *testing.T) {
	Each(t, func(t *testing.T) {
		for n := range 80 {
			a, b, want := make([]float64, n), make([]float64, n), 0.0
			for i := range a { // each term is 0, 1 or 4, so that the order of the sum has no effect
				kind := rng.IntN(3)
				a[i], b[i], want = []float64{0, 3, 0}[kind], []float64{0, 1, 4}[kind], want+[]float64{0, 1, 4}[kind]
			}
			requireEqual(t, []float64{ChiSquared(a, append(b, 9))}, []float64{want}, "ChiSquared", n)
		}
	})
}
