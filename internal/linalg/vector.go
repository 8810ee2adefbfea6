package linalg

import "example.com/runpipe/internal/kernel"

// The functions of this file work on one or two vectors. They are serial, and allocate nothing.

// Dot returns the inner product of a and b, which is at least as long.
// Its order of summing is its own, so it agrees with [Gemm] only to rounding.
func Dot(a, b []float64) float64 { return kernel.Dot(a, b) }

// DotBytes returns the exact inner product of a and b, which is at least as long.
func DotBytes(a, b []byte) uint64 { return kernel.DotBytes(a, b) }

// Axpy adds alpha x to y, which is at least as long.
func Axpy(alpha float64, x, y []float64) { kernel.Axpy(alpha, x, y) }

// AddBytes adds pix[i] to sums[i].
func AddBytes(sums []uint32, pix []byte) { kernel.AddBytes(sums, pix) }

// AddDifference adds a - b to sum, and returns the squared length of that difference.
func AddDifference(sum, a, b []float64) float64 { return kernel.AddDifference(sum, a, b) }

// Divide divides each value of x by the same number.
func Divide(x []float64, by float64) { kernel.Divide(x, by) }

// Scale multiplies each value of x by the same number.
func Scale(x []float64, by float64) { kernel.Scale(x, by) }

// Widen sets dst[i] to src[i].
func Widen(dst []float64, src []float32) { kernel.Widen(dst, src) }

// Fill sets every element of v to value. It doubles the filled part, which copy does at the speed of memory.
func Fill(v []float64, value float64) {
	for n := copy(v, []float64{value}); n < len(v); {
		n += copy(v[n:], v[:n])
	}
}

// ChiSquared returns the sum of (a - b)^2 / (a + b), for values that are not negative. Where both are zero, so is the term.
func ChiSquared(a, b []float64) float64 { return kernel.ChiSquared(a, b) }

// Gaussian turns the inner products of x with some rows y into exp(-gamma |x - y|^2). Norm is x'x, and norms holds each y'y.
func Gaussian(dots, norms []float64, norm, gamma float64) { kernel.Gaussian(dots, norms, norm, gamma) }
