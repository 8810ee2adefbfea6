package group

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestFirstsFindsEveryRepeatAndNoOther(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{0, 1, 2, 3000} {
		for _, kinds := range []int{1, n + 1, 1 << 40} {
			keys := make([]int, n)
			for i := range keys {
				keys[i] = random.IntN(kinds)
			}
			for place, first := range Firsts(n, func(place int) int { return keys[place] }) {
				if want := slices.Index(keys, keys[place]); first != want {
					t.Fatalf("of %d keys of %d kinds, the first like key %d is %d, not %d", n, kinds, place, want, first)
				}
			}
		}
	}
}
