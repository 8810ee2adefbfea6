package linalg

import (
	"context"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/blas/gonum"

	"example.com/runpipe/internal/parallel"
)

func init() { blas64.Use(tunedBLAS{}) }

// tunedBLAS puts this package's products under gonum's matrices and its LAPACK.
type tunedBLAS struct{ gonum.Implementation }

// oneWorker runs gonum's products. They come with no context, and so with no share of the workers.
var oneWorker = parallel.WithWorkers(context.Background(), 1)

// blasOperand returns the rows x cols operand that a BLAS argument stands for.
func blasOperand(t blas.Transpose, rows, cols int, data []float64, stride int) operand {
	if t != blas.NoTrans {
		return operandOf(Matrix{cols, rows, data, stride}, true)
	}
	return operandOf(Matrix{rows, cols, data, stride}, false)
}

func (tunedBLAS) Dgemm(tA, tB blas.Transpose, m, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	p := product{a: blasOperand(tA, m, k, a, lda), b: blasOperand(tB, k, n, b, ldb), alpha: alpha, beta: beta, dst: Matrix{m, n, c, ldc}}
	p.run(oneWorker)
}

func (tunedBLAS) Dsyrk(ul blas.Uplo, tA blas.Transpose, n, k int, alpha float64, a []float64, lda int, beta float64, c []float64, ldc int) {
	op := blasOperand(tA, n, k, a, lda)
	p := product{a: op, b: op.transposed(), alpha: alpha, beta: beta, dst: Matrix{n, n, c, ldc}, part: lowerPart}
	if ul == blas.Upper {
		p.part = upperPart
	}
	p.run(oneWorker)
}

func (t tunedBLAS) Ddot(n int, x []float64, incX int, y []float64, incY int) float64 {
	if incX != 1 || incY != 1 {
		return t.Implementation.Ddot(n, x, incX, y, incY)
	}
	return Dot(x[:n], y)
}

func (t tunedBLAS) Daxpy(n int, alpha float64, x []float64, incX int, y []float64, incY int) {
	if incX != 1 || incY != 1 || alpha == 0 {
		t.Implementation.Daxpy(n, alpha, x, incX, y, incY)
		return
	}
	Axpy(alpha, x[:n], y)
}
