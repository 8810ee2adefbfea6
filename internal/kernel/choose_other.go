//go:build !amd64 || purego

package kernel

func best() Set { return Portable }

func mul(t *Tile)                        { mulGo(t, t.B) }
func mulBytes(t *Tile)                   { mulGo(t, t.Bytes) }
func mulWords(t *Tile)                   { mulWordsGo(t) }
func nearest(s *Search)                  { nearestGo(s) }
func dot(a, b []float64) float64         { return dotGo(a, b) }
func axpy(alpha float64, x, y []float64) { axpyGo(alpha, x, y) }
func sqrt(x []float64)                   { sqrtGo(x) }
func addBytes(sums []uint32, pix []byte) { addBytesGo(sums, pix) }
func dotBytes(a, b []byte) uint32        { return dotBytesGo(a, b) }

func transpose(dst []float64, dstRow int, src []float64, srcRow, rows, cols int) {
	transposeGo(dst, dstRow, src, srcRow, rows, cols)
}
