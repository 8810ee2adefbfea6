package kernel

import (
	"cmp"
	"math"
	"slices"
	"testing"
)

func TestOrder(t *testing.T) {
	odd := []float64{math.Inf(-1), -1e300, -1e-44, -1e-300, math.Copysign(0, -1), 0, 1e-44, 1 + 1e-9, 1, 1e300}
	Each(t, func(t *testing.T) {
		for n := 1; n < 70; n++ {
			scores := numbers(n)
			for range n / 2 {
				scores[rng.IntN(n)] = odd[rng.IntN(len(odd))]
			}
			got, own := make([]int32, n+1), scores[rng.IntN(n)]
			if n%3 == 0 { // so that the levels share their upper bits
				Scale(scores, 1e-5)
				Axpy(1, slices.Repeat([]float64{3}, n), scores)
			}
			differing := Levels(got, scores)
			var either, both int32 = 0, -1
			for _, level := range got[:n] {
				either, both = either|level, both&level
			}
			requireEqual(t, []int32{differing}, []int32{either ^ both}, "the differing bits", n)
			var above, equal int
			var lower, upper []int32
			for i, score := range scores {
				if got[i] != Level(score) || cmp.Compare(got[i], Level(own)) != cmp.Compare(float32(score), float32(own)) {
					t.Fatalf("%g has level %d, and %g level %d", score, got[i], own, Level(own))
				}
				above, equal = above+Count(score > own), equal+Count(score == own)
				if float32(score) >= float32(own) {
					upper = append(upper, got[i])
				} else {
					lower = append(lower, got[i])
				}
			}
			gotAbove, gotEqual := Rivals(scores, own)
			room := slices.Repeat([]int32{7}, n+1)
			requireEqual(t, got[:Partition(got[:n], room, Level(own))], lower, "Partition's front", n)
			requireEqual(t, got[len(lower):n], upper, "Partition's back", n)
			requireEqual(t, []int{gotAbove, gotEqual, int(got[n]), int(room[n])}, []int{above, equal, 0, 7}, "Rivals, and the margins", n)
		}
	})
}
