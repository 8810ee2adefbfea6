package linalg

import "example.com/runpipe/internal/kernel"

// AddRows adds the sum of coef[i] times row i of m to dst, which has m.Cols values.
// It is serial and cheap to call. A value's bits depend on its own column alone.
func AddRows(dst, coef []float64, m Matrix) { kernel.AddRows(dst, coef, m.Data, m.Stride) }
