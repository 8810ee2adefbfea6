package svm

import (
	"context"

	"example.com/runpipe/internal/linalg"
)

// Kernel is a symmetric positive semidefinite matrix Q that need never be held whole.
type Kernel interface {
	// Block sets dst[i][j] to Q[rows[i]][rows[j]].
	Block(ctx context.Context, rows []int, dst linalg.Matrix) error
	// Subtract takes the sum of coef[i] times row rows[i] of Q from dst.
	Subtract(ctx context.Context, rows []int, coef, dst []float64) error
}

// Matrix is a [Kernel] in memory.
type Matrix linalg.Matrix

// Block implements [Kernel].
func (q Matrix) Block(_ context.Context, rows []int, dst linalg.Matrix) error {
	for i, r := range rows {
		from, to := linalg.Matrix(q).Row(r), dst.Row(i)
		for j, c := range rows {
			to[j] = from[c]
		}
	}
	return nil
}

// Subtract implements [Kernel].
func (q Matrix) Subtract(_ context.Context, rows []int, coef, dst []float64) error {
	for i, r := range rows {
		linalg.Axpy(-coef[i], linalg.Matrix(q).Row(r), dst)
	}
	return nil
}

// linearKernel is z z'.
type linearKernel struct{ z, gathered linalg.Matrix }

func (k *linearKernel) Block(ctx context.Context, rows []int, dst linalg.Matrix) error {
	k.gathered = k.gathered.Reuse(len(rows), k.z.Cols)
	for i, r := range rows {
		copy(k.gathered.Row(i), k.z.Row(r))
		clear(dst.Row(i))
	}
	linalg.AddGram(ctx, dst, k.gathered)
	return ctx.Err()
}

func (k *linearKernel) Subtract(_ context.Context, rows []int, coef, dst []float64) error {
	w := make([]float64, k.z.Cols)
	for i, r := range rows {
		linalg.Axpy(coef[i], k.z.Row(r), w)
	}
	k.subtract(w, dst)
	return nil
}

// subtract takes z w from dst.
func (k *linearKernel) subtract(w, dst []float64) {
	for i := range dst {
		dst[i] -= linalg.Dot(w, k.z.Row(i))
	}
}
