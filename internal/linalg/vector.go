package linalg

// Dot returns the inner product of a and b, which is at least as long.
func Dot(a, b []float64) float64 {
	var sum float64
	for i, v := range b[:len(a)] {
		sum += a[i] * v
	}
	return sum
}

// Axpy adds alpha x to y, which is at least as long.
func Axpy(alpha float64, x, y []float64) {
	for i := range y[:len(x)] {
		y[i] += alpha * x[i]
	}
}

// AddBytes adds pix[i] to sums[i].
func AddBytes(sums []uint32, pix []byte) {
	for i, v := range pix {
		sums[i] += uint32(v)
	}
}

// MulBytes sets dst (k x w) to a (k x h) times the h x w image pix.
func MulBytes(dst, a Matrix, pix []byte) {
	for i := range dst.Rows {
		out := dst.Row(i)
		clear(out)
		for y, weight := range a.Row(i) {
			for x, v := range pix[y*len(out):][:len(out)] {
				out[x] += weight * float64(v)
			}
		}
	}
}
