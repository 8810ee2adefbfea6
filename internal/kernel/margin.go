package kernel

import "math"

// AddRows adds the sum of coef[i] rows[i*step:] to dst. A value's bits depend on its own column alone.
func AddRows(dst, coef, rows []float64, step int) {
	if len(coef) == 0 || len(dst) == 0 {
		return
	}
	if step < 0 || (len(coef)-1)*step+len(dst) > len(rows) {
		panic("kernel: rows out of range")
	}
	addRows(dst, coef, rows, step)
}

func addRowsGo(dst, coef, rows []float64, step int) {
	for i, c := range coef {
		axpy(c, rows[i*step:][:len(dst)], dst)
	}
}

// Extremes returns the first highest of the values where at < upper, and the first lowest
// of those where at > lower, with their places. With no such value they are -Inf and +Inf, at 0.
func Extremes(values, at, lower, upper []float64) (highest, lowest int, high, low float64) {
	if min(len(at), len(lower), len(upper)) < len(values) {
		panic("kernel: bounds out of range")
	}
	return extremes(values, at, lower, upper, &placeTable)
}

// placeTable numbers the lanes, and ends with the two infinities.
var placeTable = [11]float64{0, 1, 2, 3, 4, 5, 6, 7, 8, math.Inf(-1), math.Inf(1)}

func extremesGo(values, at, lower, upper []float64, _ *[11]float64) (highest, lowest int, high, low float64) {
	high, low = math.Inf(-1), math.Inf(1)
	for i, v := range values {
		if v > high && at[i] < upper[i] {
			highest, high = i, v
		}
		if v < low && at[i] > lower[i] {
			lowest, low = i, v
		}
	}
	return highest, lowest, high, low
}

// Gaussian turns the inner products of x with rows y into exp(-gamma |x - y|^2), where norm is
// x'x and norms holds each y'y. A value's bits do not depend on the others.
func Gaussian(dots, norms []float64, norm, gamma float64) {
	gaussian(dots, norms[:len(dots):len(norms)], norm, -gamma, &expTable)
}

// leastExponent keeps Gaussians, and their products with coefficients, clear of the slow subnormal numbers.
const leastExponent = -500

// expTable holds the least exponent, 1/ln 2, the number whose addition rounds
// to a whole one, ln 2 in two parts, and the Taylor coefficients of exp.
var expTable = [19]float64{
	leastExponent, math.Log2E, 3 << 51, ln2High, math.Ln2 - ln2High,
	1, 1, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040, 1. / 40320, 1. / 362880,
	1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800,
}

const ln2High = 0x1.62e42fep-1

func gaussianGo(dots, norms []float64, norm, factor float64, _ *[19]float64) {
	for i, dot := range dots {
		dots[i] = math.Exp(max(factor*max(norm+norms[i]-2*dot, 0), leastExponent))
	}
}
