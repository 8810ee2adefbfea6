package kernel

import "math"

// Dot returns the inner product of a and b, which is at least as long.
func Dot(a, b []float64) float64 { return dot(a, b[:len(a):len(b)]) }

func dotGo(a, b []float64) float64 {
	var s0, s1, s2, s3 float64
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0, s1, s2, s3 = s0+a[0]*b[0], s1+a[1]*b[1], s2+a[2]*b[2], s3+a[3]*b[3]
	}
	for i, v := range a {
		s0 += v * b[i]
	}
	return (s0 + s1) + (s2 + s3)
}

// AddDifference adds a - b to sum, and returns the [Dot] of that difference with itself. Neither b nor sum is shorter than a.
func AddDifference(sum, a, b []float64) float64 {
	return addDifference(sum[:len(a):len(sum)], a, b[:len(a):len(b)])
}

func addDifferenceGo(sum, a, b []float64) float64 {
	var squares [4]float64
	for i, v := range a {
		lane := i % 4 * Count(i < len(a)&^3)
		squares[lane] += (v - b[i]) * (v - b[i])
		sum[i] += v - b[i]
	}
	return (squares[0] + squares[1]) + (squares[2] + squares[3])
}

// ChiSquared returns the sum of (a - b)^2 / (a + b) over values that are not negative. Where both are zero, the term is too.
func ChiSquared(a, b []float64) float64 { return chiSquared(a, b[:len(a):len(b)], 0x1p-1000) }

func chiSquaredGo(a, b []float64, tiny float64) (sum float64) {
	for i, v := range a {
		sum += (v - b[i]) * (v - b[i]) / (v + b[i] + tiny)
	}
	return sum
}

// Axpy adds alpha x to y, which is at least as long.
func Axpy(alpha float64, x, y []float64) { axpy(alpha, x, y[:len(x):len(y)]) }

func axpyGo(alpha float64, x, y []float64) {
	for i, v := range x {
		y[i] += alpha * v
	}
}

// MinusSqrt replaces each value with 0 minus its square root, which is never -0.
func MinusSqrt(x []float64) {
	whole := len(x) &^ (Sizes().Lanes - 1)
	minusSqrt(x[:whole])
	minusSqrtGo(x[whole:])
}

func minusSqrtGo(x []float64) {
	for i, v := range x {
		x[i] = 0 - math.Sqrt(v)
	}
}

// AddBytes adds pix[i] to sums[i].
func AddBytes(sums []uint32, pix []byte) {
	sums = sums[:len(pix):len(sums)]
	whole := len(pix) &^ (2*Sizes().Lanes - 1)
	addBytes(sums, pix[:whole])
	addBytesGo(sums[whole:], pix[whole:])
}

func addBytesGo(sums []uint32, pix []byte) {
	for i, v := range pix {
		sums[i] += uint32(v)
	}
}

// DotBytes returns the inner product of a and b, which is at least as long.
func DotBytes(a, b []byte) uint64 {
	const run = 1 << 16 // 65,536 x 255 x 255 fits in 32 bits
	b = b[:len(a):len(b)]
	whole := len(a) &^ (4*Sizes().Lanes - 1)
	var sum uint64
	for at := 0; at < whole; at += run {
		sum += uint64(dotBytes(a[at:min(at+run, whole)], b[at:]))
	}
	return sum + uint64(dotBytesGo(a[whole:], b[whole:]))
}

func dotBytesGo(a, b []byte) uint32 {
	var sum uint32
	for i, v := range a {
		sum += uint32(v) * uint32(b[i])
	}
	return sum
}

// Divide divides each value by the same number.
func Divide(x []float64, by float64) {
	whole := len(x) &^ (Sizes().Lanes - 1)
	divide(x[:whole], by)
	divideGo(x[whole:], by)
}

func divideGo(x []float64, by float64) {
	for i := range x {
		x[i] /= by
	}
}

// Scale multiplies each value by the same number.
func Scale(x []float64, by float64) {
	whole := len(x) &^ (Sizes().Lanes - 1)
	scale(x[:whole], by)
	scaleGo(x[whole:], by)
}

func scaleGo(x []float64, by float64) {
	for i := range x {
		x[i] *= by
	}
}

// Widen sets dst[i] to src[i].
func Widen(dst []float64, src []float32) {
	dst = dst[:len(src):len(dst)]
	whole := len(src) &^ (Sizes().Lanes - 1)
	widen(dst, src[:whole])
	widenGo(dst[whole:], src[whole:])
}

func widenGo(dst []float64, src []float32) {
	for i, v := range src {
		dst[i] = float64(v)
	}
}
