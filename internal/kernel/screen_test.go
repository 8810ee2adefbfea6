package kernel

import (
	"math"
	"slices"
	"testing"
)

// The screen itself is held against the exact search, and each set against the others, in package linalg.

func TestConversions(t *testing.T) {
	eachSet(t, func(t *testing.T) {
		for n := range 40 {
			x := numbers(n)
			got, want := make([]int16, n+1), make([]int16, n+1)
			requireEqual(t, []float64{Round(got, x, 400.25)}, []float64{roundGo(want, x, 400.25)}, "Round's changes", n)
			requireEqual(t, got, want, "Round", n)

			narrow, wide := make([]float32, 9*n), make([]float64, 9*n+1)
			for i := range narrow {
				narrow[i] = float32(i + 1)
			}
			Widen(wide, narrow)
			Divide(wide[:9*n], 3)
			spreadOut := make([]float64, SpreadLanes*n+1)
			Spread(spreadOut, narrow, 9, n, -2)
			for i, v := range narrow {
				if wide[i] != float64(v)/3 || i%9 < SpreadLanes && spreadOut[i%9*n+i/9] != -2*float64(v) {
					t.Fatalf("value %d of %d was not widened, divided or spread", i, len(narrow))
				}
			}
			requireEqual(t, []float64{wide[9*n], spreadOut[SpreadLanes*n]}, []float64{0, 0}, "the margins", n)
		}
	})
}

func TestFindingScores(t *testing.T) {
	eachSet(t, func(t *testing.T) {
		for n := 2; n < 90; n++ {
			scores, low := numbers(n), numbers(1)[0]
			scores[rng.IntN(n)] = math.NaN()
			want := slices.IndexFunc(append(scores, low), func(v float64) bool { return low <= v && v <= low+3 })
			requireEqual(t, []int{FirstWithin(scores, low, low+3)}, []int{want}, "FirstWithin", n)
			requireEqual(t, []float64{Highest(scores)}, []float64{highestGo(scores, math.Inf(-1))}, "Highest", n)
		}
	})
}
