package kernel

import (
	"math"
	"sync"
)

// Level rounds a score to float32, and renumbers it so that levels sort as their scores do.
func Level(score float64) int32 {
	bits := int32(math.Float32bits(float32(score)))
	sign := bits >> 31
	return (bits&math.MaxInt32 ^ sign) - sign // from sign and magnitude to two's complement
}

// Levels sets dst[i] to the [Level] of scores[i], of which there is at least one. It returns the bits in which any two levels differ.
func Levels(dst []int32, scores []float64) (differing int32) {
	dst = dst[:len(scores):len(dst)]
	whole, first := len(scores)&^7, Level(scores[0])
	return levels(dst, scores[:whole], first) | levelsGo(dst[whole:], scores[whole:], first)
}

func levelsGo(dst []int32, scores []float64, first int32) (differing int32) {
	for i, score := range scores {
		dst[i] = Level(score)
		differing |= dst[i] ^ first
	}
	return differing
}

// Rivals counts the scores that are above own, and those that equal it.
func Rivals(scores []float64, own float64) (above, equal int) {
	whole := len(scores) &^ 7
	above, equal = rivals(scores[:whole], own)
	moreAbove, moreEqual := rivalsGo(scores[whole:], own)
	return above + moreAbove, equal + moreEqual
}

func rivalsGo(scores []float64, own float64) (above, equal int) {
	for _, score := range scores {
		above, equal = above+Count(score > own), equal+Count(score == own)
	}
	return above, equal
}

// Count returns 1 or 0. Adding it costs less than a branch that the CPU cannot predict.
func Count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// Partition moves the values below cut to the front, and counts them. Room is scratch space for as many values.
func Partition(values, room []int32, cut int32) (below int) {
	room = room[:len(values):len(room)]
	whole := len(values) &^ 7
	below = partition(values[:whole], room, cut, keptLanes())
	below = partitionFrom(whole, below, values, room, cut)
	copy(values[below:], room)
	return below
}

// partitionGo leaves the values below cut at the front, and the others in room.
func partitionGo(values, room []int32, cut int32, _ *[256][8]byte) int {
	return partitionFrom(0, 0, values, room, cut)
}

// partitionFrom goes on from where done values have been sorted out, so many of them below cut.
func partitionFrom(done, below int, values, room []int32, cut int32) int {
	others := done - below
	for _, v := range values[done:] {
		values[below], room[others] = v, v
		below, others = below+Count(v < cut), others+Count(v >= cut)
	}
	return below
}

// keptLanes lists, for each byte, the places of its zero bits.
var keptLanes = sync.OnceValue(func() *[256][8]byte {
	var table [256][8]byte
	for dropped := range table {
		kept := table[dropped][:0]
		for lane := range byte(8) {
			if dropped>>lane&1 == 0 {
				kept = append(kept, lane)
			}
		}
	}
	return &table
})

// Highest returns the greatest score that is a number, or -Inf if there is none.
func Highest(scores []float64) float64 {
	whole := len(scores) &^ 15
	return highestGo(scores[whole:], highest(scores[:whole], math.Inf(-1)))
}

func highestGo(scores []float64, top float64) float64 {
	for _, score := range scores {
		if score > top {
			top = score
		}
	}
	return top
}

// FirstWithin returns the place of the first score from low to high, both included, or len(scores) if there is none.
func FirstWithin(scores []float64, low, high float64) int {
	at := skipOutside(scores, low, high)
	for at < len(scores) && !(low <= scores[at] && scores[at] <= high) {
		at++
	}
	return at
}

func skipOutsideGo([]float64, float64, float64) int { return 0 }
