package kernel

import (
	"math"
	"slices"
	"testing"
)

// The screen itself is held against the exact search, and each set against the others, in package linalg.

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
