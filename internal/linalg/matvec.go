package linalg

import "example.com/runpipe/internal/kernel"

const stripRows = kernel.StripRows

// mulVector sets dst to a x. A value's bits do not depend on the other rows.
func mulVector(dst []float64, a Matrix, x []float64) { (*kernel.Block)(&a).MulVector(dst, x) }

// AddRows adds to y, which has a.Cols values, the sum of weights[i] times row i of a.
// It is serial and cheap to call. A value's bits depend on its own column alone.
func AddRows(y, weights []float64, a Matrix) {
	kernel.AddRows(y[:a.Cols], weights[:a.Rows], a.Data, a.Stride)
}

// subOuter subtracts weights x' from a.
func subOuter(a Matrix, weights, x []float64) { (*kernel.Block)(&a).SubOuter(weights, x) }

// addSymmetric adds to y what the first rows a of a symmetric matrix, and their mirror image, make of x.
func addSymmetric(y []float64, a Matrix, x []float64) { (*kernel.Block)(&a).AddSymmetric(y, x) }
