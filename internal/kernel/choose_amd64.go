//go:build !purego

package kernel

import (
	"math"
	"sync"

	"github.com/klauspost/cpuid/v2"
	"golang.org/x/sys/cpu"
)

func best() Set {
	switch x := &cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA:
		return Portable
	case x.HasAVX512F && x.HasAVX512BW && x.HasAVX512DQ && x.HasAVX512VL && x.HasAVX512VNNI:
		return AVX512
	default:
		return AVX2
	}
}

// These are switches, not a table of functions, because a call through a table would move its arguments to the heap.

func mul(t *Tile) {
	switch active {
	case AVX512:
		mulAVX512(t)
	case AVX2:
		mulAVX2(t)
	default:
		mulGo(t, t.B)
	}
}

func mulBytes(t *Tile) {
	switch active {
	case AVX512:
		mulBytesAVX512(t)
	case AVX2:
		mulBytesAVX2(t)
	default:
		mulGo(t, t.Bytes)
	}
}

func mulWords(t *Tile) {
	switch active {
	case AVX512:
		mulWordsAVX512(t)
	case AVX2:
		mulWordsAVX2(t)
	default:
		mulWordsGo(t)
	}
}

func nearest(s *Search) {
	switch active {
	case AVX512:
		nearestAVX512(s)
	case AVX2:
		nearestAVX2(s)
	default:
		nearestGo(s)
	}
}

func reaches(s *Search, low, high []float64) bool {
	switch active {
	case AVX512:
		return reachesAVX512(s, low, high)
	case AVX2:
		return reachesAVX2(s, low, high)
	default:
		return reachesGo(s, low, high)
	}
}

func dot(a, b []float64) float64 {
	switch active {
	case AVX512:
		return dotAVX512(a, b)
	case AVX2:
		return dotAVX2(a, b)
	default:
		return dotGo(a, b)
	}
}

func addDifference(sum, a, b []float64) float64 {
	switch active {
	case AVX512:
		return addDifferenceAVX512(sum, a, b)
	case AVX2:
		return addDifferenceAVX2(sum, a, b)
	default:
		return addDifferenceGo(sum, a, b)
	}
}

func axpy(alpha float64, x, y []float64) {
	switch active {
	case AVX512:
		axpyAVX512(alpha, x, y)
	case AVX2:
		axpyAVX2(alpha, x, y)
	default:
		axpyGo(alpha, x, y)
	}
}

func minusSqrt(x []float64) {
	switch active {
	case AVX512:
		minusSqrtAVX512(x)
	case AVX2:
		minusSqrtAVX2(x)
	default:
		minusSqrtGo(x)
	}
}

func addBytes(sums []uint32, pix []byte) {
	switch active {
	case AVX512:
		addBytesAVX512(sums, pix)
	case AVX2:
		addBytesAVX2(sums, pix)
	default:
		addBytesGo(sums, pix)
	}
}

func dotBytes(a, b []byte) uint32 {
	switch active {
	case AVX512:
		return dotBytesAVX512(a, b)
	case AVX2:
		return dotBytesAVX2(a, b)
	default:
		return dotBytesGo(a, b)
	}
}

func transpose(dst []float64, dstRow int, src []float64, srcRow, rows, cols int) {
	if active == Portable || rows < 4 || cols < 4 {
		transposeGo(dst, dstRow, src, srcRow, rows, cols)
		return
	}
	transposeAVX2(dst, dstRow, src, srcRow, rows, cols)
}

func addRows(dst, coef, rows []float64, step int) {
	switch active {
	case AVX512:
		addRowsAVX512(dst, coef, rows, step)
	case AVX2:
		addRowsAVX2(dst, coef, rows, step)
	default:
		addRowsGo(dst, coef, rows, step)
	}
}

func extremes(values, at, lower, upper []float64) (highest, lowest int, high, low float64) {
	switch active {
	case AVX512:
		return extremesAVX512(values, at, lower, upper, &placeTable)
	case AVX2:
		return extremesAVX2(values, at, lower, upper, &placeTable)
	default:
		return extremesGo(values, at, lower, upper)
	}
}

func vote(leads, wins, least []float64, first, rows, step int) {
	switch active {
	case AVX512:
		voteAVX512(leads, wins, least, first, rows, step, 1)
	case AVX2:
		voteAVX2(leads, wins, least, first, rows, step, 1)
	default:
		voteGo(leads, wins, least, first, rows, step)
	}
}

func gaussian(dots, norms []float64, norm, factor float64) {
	switch active {
	case AVX512:
		gaussianAVX512(dots, norms, norm, factor, &expTable)
	case AVX2:
		gaussianAVX2(dots, norms, norm, factor, &expTable)
	default:
		gaussianGo(dots, norms, norm, factor)
	}
}

// placeTable numbers the lanes, and ends with the two infinities.
var placeTable = [11]float64{0, 1, 2, 3, 4, 5, 6, 7, 8, math.Inf(-1), math.Inf(1)}

// expTable holds the least exponent, 1/ln 2, the number whose addition rounds
// to a whole one, ln 2 in two parts, and the Taylor coefficients of exp.
var expTable = [19]float64{
	leastExponent, math.Log2E, 3 << 51, ln2High, math.Ln2 - ln2High,
	1, 1, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040, 1. / 40320, 1. / 362880,
	1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800,
}

const ln2High = 0x1.62e42fep-1

func mulVector(a *Block, dst, x []float64) {
	switch active {
	case AVX512:
		mulVectorAVX512(a, dst, x)
	case AVX2:
		mulVectorAVX2(a, dst, x)
	default:
		mulVectorGo(a, dst, x)
	}
}

func subOuter(a *Block, weights, x []float64) {
	switch active {
	case AVX512:
		subOuterAVX512(a, weights, x)
	case AVX2:
		subOuterAVX2(a, weights, x)
	default:
		subOuterGo(a, weights, x)
	}
}

func addSymmetric(a *Block, y, x []float64) {
	switch active {
	case AVX512:
		addSymmetricAVX512(a, y, x)
	case AVX2:
		addSymmetricAVX2(a, y, x)
	default:
		addSymmetricGo(a, y, x, 0, a.Rows&^(StripRows-1))
	}
}

func poleSums(poles, weights []float64, origin, x float64) (sum, slope float64) {
	if active == Portable {
		return poleSumsGo(poles, weights, origin, x)
	}
	return poleSumsAVX2(poles, weights, origin, x)
}

func countBelow(counts []int64, shifts, q, e []float64, floor, ceiling float64) {
	switch active {
	case AVX512:
		countBelowAVX512(counts, shifts, q, e, floor, ceiling)
	case AVX2:
		countBelowAVX2(counts, shifts, q, e, floor, ceiling)
	default:
		countBelowGo(counts, shifts, q, e, floor, ceiling)
	}
}

func copyRows(dst []float64, dstRow int, src []float64, srcRow, rows, cols int) {
	if active == Portable || cols < 4 {
		copyRowsGo(dst, dstRow, src, srcRow, rows, cols)
		return
	}
	copyRowsAVX2(dst, dstRow, src, srcRow, rows, cols)
}

func levels(dst []int32, scores []float64, first int32) int32 {
	if active == Portable {
		return levelsGo(dst, scores, first)
	}
	return levelsAVX2(dst, scores, first)
}

func rivals(scores []float64, own float64) (above, equal int) {
	if active == Portable {
		return rivalsGo(scores, own)
	}
	return rivalsAVX2(scores, own)
}

// partitionVectors starts the work of [Partition]. Of the first done values, it leaves those below cut at the front of values, and the others in room.
func partitionVectors(values, room []int32, cut int32) (below, done int) {
	if active == Portable {
		return 0, 0
	}
	return partitionAVX2(values, room, cut, keptLanes()), len(values) &^ 7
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

// hasSpareAdders says that the CPU can add twice as many vectors of integers at once as it can multiply.
var hasSpareAdders = cpuid.CPU.VendorID == cpuid.AMD

func screen(s *Screen) {
	switch {
	case active == AVX512 && s.Folded && hasSpareAdders:
		screenFoldedAVX512(s)
	case active == AVX512:
		screenAVX512(s)
	case active == AVX2:
		screenAVX2(s)
	default:
		screenGo(s)
	}
}

func divide(x []float64, by float64) {
	switch active {
	case AVX512:
		divideAVX512(x, by)
	case AVX2:
		divideAVX2(x, by)
	default:
		divideGo(x, by)
	}
}

func widen(dst []float64, src []float32) {
	switch active {
	case AVX512:
		widenAVX512(dst, src)
	case AVX2:
		widenAVX2(dst, src)
	default:
		widenGo(dst, src)
	}
}

func spread(dst []float64, dstRow int, src []float32, factor float64) {
	if active == Portable {
		spreadGo(dst, dstRow, src, factor)
		return
	}
	spreadAVX2(dst, dstRow, src, factor)
}

func round(dst []int16, x []float64, factor, limit float64) float64 {
	if active == Portable {
		return roundGo(dst, x, factor, limit)
	}
	return roundAVX2(dst, x, factor, limit)
}

func dotShorts(a, b []int16) int32 {
	if active == Portable {
		return dotShortsGo(a, b)
	}
	return dotShortsAVX2(a, b)
}

func squaredDistance(a, b []float64) float64 {
	if active == Portable {
		return squaredDistanceGo(a, b)
	}
	return squaredDistanceAVX2(a, b)
}

func highest(scores []float64, floor float64) float64 {
	if active == Portable {
		return highestGo(scores, floor)
	}
	return highestAVX2(scores, floor)
}

func skipOutside(scores []float64, low, high float64) int {
	if active == Portable {
		return 0
	}
	return skipOutsideAVX2(scores, low, high)
}

func scale(x []float64, by float64) {
	switch active {
	case AVX512:
		scaleAVX512(x, by)
	case AVX2:
		scaleAVX2(x, by)
	default:
		scaleGo(x, by)
	}
}

func chiSquared(a, b []float64, tiny float64) float64 {
	switch active {
	case AVX512:
		return chiSquaredAVX512(a, b, tiny)
	case AVX2:
		return chiSquaredAVX2(a, b, tiny)
	default:
		return chiSquaredGo(a, b, tiny)
	}
}
