package linalg

import "math"

// Gaussian turns the inner products of x with rows y into exp(-gamma |x - y|^2).
// norm is x'x, and norms holds each y'y. A value's bits do not depend on the others.
func Gaussian(dots, norms []float64, norm, gamma float64) {
	for i, dot := range dots {
		dots[i] = math.Exp(-gamma * max(norm+norms[i]-2*dot, 0))
	}
}
