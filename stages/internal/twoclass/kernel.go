package twoclass

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

// similarity is the kernel: the inner product of feature rows x and y, or with gamma above zero exp(-gamma |x - y|^2).
type similarity struct {
	features *stages.Features
	gamma    float64
}

// points is rows of the features with, for a Gaussian kernel, their squared lengths.
type points struct {
	rows  []int
	norms []float64
}

func (k similarity) points(ctx context.Context, rows []int) (p points, err error) {
	p.rows = rows
	if k.gamma > 0 {
		p.norms, err = k.features.SquaredNorms(ctx, rows)
	}
	return p, err
}

func (p points) slice(lo, hi int) points {
	if p.norms != nil {
		p.norms = p.norms[lo:hi]
	}
	return points{p.rows[lo:hi], p.norms}
}

// block returns the kernel between a and b, in buffer's storage if that is large enough.
func (k similarity) block(ctx context.Context, a, b points, buffer linalg.Matrix) (linalg.Matrix, error) {
	dst := buffer.Reuse(len(a.rows), len(b.rows))
	if err := k.features.Dot(ctx, a.rows, b.rows, dst); err != nil || k.gamma == 0 {
		return dst, err
	}
	const valuesPerTask = 1 << 17
	return dst, parallel.Ranges(ctx, dst.Rows, valuesPerTask/dst.Cols, func(lo, hi int) error {
		for i := lo; i < hi; i++ {
			linalg.Gaussian(dst.Row(i), b.norms, a.norms[i], k.gamma)
		}
		return nil
	})
}

// streamed is a Gaussian kernel matrix too large to hold, computed afresh a block at a time.
type streamed struct {
	kernel similarity
	all    points
}

func join(a, b points) points {
	return points{slices.Concat(a.rows, b.rows), slices.Concat(a.norms, b.norms)}
}

func (s streamed) pick(rows []int) points {
	return points{slice.Pick(s.all.rows, rows), slice.Pick(s.all.norms, rows)}
}

func (s streamed) Block(ctx context.Context, rows []int, dst linalg.Matrix) error {
	p := s.pick(rows)
	_, err := s.kernel.block(ctx, p, p, dst)
	return err
}

func (s streamed) Subtract(ctx context.Context, rows []int, coef, dst []float64) error {
	const width = 256
	moved, negated := s.pick(rows), slices.Clone(coef)
	floats.Scale(-1, negated)
	newBlock := func() *linalg.Matrix { return new(linalg.Matrix) }
	return parallel.ForWith(ctx, (len(dst)+width-1)/width, newBlock, func(block *linalg.Matrix, i int) (err error) {
		lo, hi := i*width, min((i+1)*width, len(dst))
		if *block, err = s.kernel.block(ctx, moved, s.all.slice(lo, hi), *block); err == nil {
			linalg.AddRows(dst[lo:hi], negated, *block)
		}
		return err
	})
}
