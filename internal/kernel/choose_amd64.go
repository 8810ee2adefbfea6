//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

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

func sqrt(x []float64) {
	switch active {
	case AVX512:
		sqrtAVX512(x)
	case AVX2:
		sqrtAVX2(x)
	default:
		sqrtGo(x)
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
