package kernel

// Transpose sets dst[j*dstRow+i] to src[i*srcRow+j], for a source of rows x cols. The two must not overlap.
func Transpose(dst []float64, dstRow int, src []float64, srcRow, rows, cols int) {
	if rows <= 0 || cols <= 0 {
		return
	}
	if dstRow|srcRow < 0 || (cols-1)*dstRow+rows > len(dst) || (rows-1)*srcRow+cols > len(src) {
		panic("kernel: transposition out of range")
	}
	if rows < 4 || cols < 4 { // the assembly moves blocks of 4 x 4
		transposeGo(dst, dstRow, src, srcRow, rows, cols)
		return
	}
	const band = 8 // rows read together, so that each write fills a cache line
	for top := 0; top < rows; top += band {
		top := min(top, rows-4) // a short last band overlaps the one before
		transpose(dst[top:], dstRow, src[top*srcRow:], srcRow, min(band, rows-top), cols)
	}
}

func transposeGo(dst []float64, dstRow int, src []float64, srcRow, rows, cols int) {
	for j := range cols {
		out := dst[j*dstRow:][:rows]
		for i := range out {
			out[i] = src[i*srcRow+j]
		}
	}
}
