//go:build !amd64 || purego

package kernel

func best() Set { return Portable }

func mul(t *Tile)                        { mulGo(t, t.B) }
func mulBytes(t *Tile)                   { mulGo(t, t.Bytes) }
func mulWords(t *Tile)                   { mulWordsGo(t) }
func nearest(s *Search)                  { nearestGo(s) }
func dot(a, b []float64) float64         { return dotGo(a, b) }
func axpy(alpha float64, x, y []float64) { axpyGo(alpha, x, y) }
func minusSqrt(x []float64)              { minusSqrtGo(x) }
func addBytes(sums []uint32, pix []byte) { addBytesGo(sums, pix) }
func dotBytes(a, b []byte) uint32        { return dotBytesGo(a, b) }

func transpose(dst []float64, dstRow int, src []float64, srcRow, rows, cols int) {
	transposeGo(dst, dstRow, src, srcRow, rows, cols)
}

func addRows(dst, coef, rows []float64, step int) { addRowsGo(dst, coef, rows, step) }
func extremes(values, at, lower, upper []float64) (highest, lowest int, high, low float64) {
	return extremesGo(values, at, lower, upper)
}
func vote(leads, wins, least []float64, first, rows, step int) {
	voteGo(leads, wins, least, first, rows, step)
}
func gaussian(dots, norms []float64, norm, factor float64) { gaussianGo(dots, norms, norm, factor) }

func mulVector(a *Block, dst, x []float64)    { mulVectorGo(a, dst, x) }
func subOuter(a *Block, weights, x []float64) { subOuterGo(a, weights, x) }
func addSymmetric(a *Block, y, x []float64)   { addSymmetricGo(a, y, x, 0, a.Rows&^(StripRows-1)) }

func poleSums(poles, weights []float64, origin, x float64) (sum, slope float64) {
	return poleSumsGo(poles, weights, origin, x)
}

func countBelow(counts []int64, shifts, q, e []float64, floor, ceiling float64) {
	countBelowGo(counts, shifts, q, e, floor, ceiling)
}

func copyRows(dst []float64, dstRow int, src []float64, srcRow, rows, cols int) {
	copyRowsGo(dst, dstRow, src, srcRow, rows, cols)
}

func levels(dst []int32, scores []float64, first int32) int32  { return levelsGo(dst, scores, first) }
func rivals(scores []float64, own float64) (above, equal int)  { return rivalsGo(scores, own) }
func partitionVectors(_, _ []int32, _ int32) (below, done int) { return 0, 0 }

func screen(s *Screen)                   { screenGo(s) }
func divide(x []float64, by float64)     { divideGo(x, by) }
func widen(dst []float64, src []float32) { widenGo(dst, src) }
func spread(dst []float64, dstRow int, src []float32, factor float64) {
	spreadGo(dst, dstRow, src, factor)
}
func round(dst []int16, x []float64, factor, limit float64) float64 {
	return roundGo(dst, x, factor, limit)
}
func dotShorts(a, b []int16) int32                    { return dotShortsGo(a, b) }
func squaredDistance(a, b []float64) float64          { return squaredDistanceGo(a, b) }
func highest(scores []float64, floor float64) float64 { return highestGo(scores, floor) }
func skipOutside([]float64, float64, float64) int     { return 0 }
func scale(x []float64, by float64)                   { scaleGo(x, by) }
func addDifference(sum, a, b []float64) float64       { return addDifferenceGo(sum, a, b) }
func reaches(s *Search, low, high []float64) bool     { return reachesGo(s, low, high) }
func chiSquared(a, b []float64, tiny float64) float64 { return chiSquaredGo(a, b, tiny) }
