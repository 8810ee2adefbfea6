// Package gram computes the inner products between two lists of rows, of which it holds only a bounded part at once.
// A product's bits depend on its two rows alone. It costs half as much when the two lists are equal.
package gram

import (
	"context"
	"slices"
	"sync"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
)

// The float64s in the two panels that a product holds at once. Only tests change them.
var (
	HeldValues    = 1 << 22
	PassingValues = 1 << 20
)

// taskValues is about how many values one task reads when a list of rows is shared among workers.
const taskValues = 1 << 17

// Source is numbered rows that can be multiplied: [Floats] or [Images].
type Source interface {
	// Products sets dst[i][j] to the inner product of rows rows[i] and cols[j]. Neither list is empty.
	Products(ctx context.Context, rows, cols []int, dst linalg.Matrix) error
	// SquaredNorms sets dst[i] to what Products gives for rows[i] with itself.
	SquaredNorms(ctx context.Context, rows []int, dst []float64) error
}

// Floats is a [Source] of float64s.
type Floats struct {
	Width int
	// Load copies the listed rows into panel.
	Load func(rows []int, panel linalg.Matrix) error
	// Whole holds all the rows, or is empty. A run of them then needs no copy.
	Whole linalg.Matrix
}

// Products implements [Source].
func (f Floats) Products(ctx context.Context, rows, cols []int, dst linalg.Matrix) error {
	return f.inPanels(ctx, rows, cols, dst, mulFloatsABt)
}

// SquaredNorms implements [Source]. Only the product itself is sure to sum in the product's order,
// and it takes a few rows in the time of one.
func (f Floats) SquaredNorms(ctx context.Context, rows []int, dst []float64) error {
	const together = 8
	return parallel.Ranges(ctx, len(rows), max(together, taskValues/max(f.Width, 1)), func(lo, hi int) error {
		var storage, products linalg.Matrix
		for top := lo; top < hi; top += together {
			some, err := f.panel(rows[top:min(top+together, hi)], &storage)
			if err != nil {
				return err
			}
			products = products.Reuse(some.Rows, some.Rows)
			linalg.MulABt(ctx, products, some, some)
			for i := range some.Rows {
				dst[top+i] = products.At(i, i)
			}
		}
		return nil
	})
}

// A multiplier sets dst to a b', or at least to its lower triangle.
type multiplier func(ctx context.Context, dst, a, b linalg.Matrix, lowerOnly bool)

func mulFloatsABt(ctx context.Context, dst, a, b linalg.Matrix, lowerOnly bool) {
	if lowerOnly {
		linalg.GemmLower(ctx, linalg.NoTrans, linalg.Trans, 1, a, b, 0, dst)
	} else {
		linalg.MulABt(ctx, dst, a, b)
	}
}

// Each kind of panel has its own pool, so that a small one is not grown while a large one lies idle.
var heldPool, passingPool = sync.Pool{New: newPanel}, sync.Pool{New: newPanel}

func newPanel() any { return new(linalg.Matrix) }

// panel returns the listed rows, in storage unless they can be viewed in place.
func (f Floats) panel(rows []int, storage *linalg.Matrix) (linalg.Matrix, error) {
	if f.Whole.Rows > 0 && isRun(rows) {
		return f.Whole.RowRange(rows[0], rows[0]+len(rows)), nil
	}
	*storage = storage.Reuse(len(rows), f.Width)
	return *storage, f.Load(rows, *storage)
}

func isRun(rows []int) bool {
	for i, row := range rows {
		if row != rows[0]+i {
			return false
		}
	}
	return true
}

// inPanels sets dst to the inner products of rows with cols. The shorter list is held in large panels
// while the longer passes by in small ones, so if the shorter fits in one panel each row is read once.
func (f Floats) inPanels(ctx context.Context, rows, cols []int, dst linalg.Matrix, multiply multiplier) error {
	heldStorage, passingStorage := heldPool.Get().(*linalg.Matrix), passingPool.Get().(*linalg.Matrix)
	defer heldPool.Put(heldStorage)
	defer passingPool.Put(passingStorage)
	heldRows, passingRows := max(1, HeldValues/max(f.Width, 1)), max(1, PassingValues/max(f.Width, 1))

	symmetric, holdsCols := slices.Equal(rows, cols), len(cols) < len(rows)
	if holdsCols {
		rows, cols = cols, rows
	}
	for bottom := len(rows); bottom > 0; bottom -= heldRows {
		top := max(0, bottom-heldRows)
		held, err := f.panel(rows[top:bottom], heldStorage)
		if err != nil {
			return err
		}
		if symmetric {
			multiply(ctx, dst.Slice(top, bottom, top, bottom), held, held, true)
			cols = cols[:top]
		}
		for left := 0; left < len(cols) && ctx.Err() == nil; left += passingRows {
			right := min(left+passingRows, len(cols))
			passing, err := f.panel(cols[left:right], passingStorage)
			if err != nil {
				return err
			}
			if holdsCols {
				multiply(ctx, dst.Slice(left, right, top, bottom), passing, held, false)
			} else {
				multiply(ctx, dst.Slice(top, bottom, left, right), held, passing, false)
			}
		}
	}
	if symmetric && ctx.Err() == nil {
		linalg.MirrorLower(ctx, dst)
	}
	return ctx.Err()
}
