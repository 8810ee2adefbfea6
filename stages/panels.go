package stages

import (
	"context"
	"slices"
	"sync"

	"example.com/runpipe/internal/linalg"
)

// The float64s in the two panels that a product holds at once. Tests shrink them.
var (
	heldValues    = 1 << 22
	passingValues = 1 << 20
)

// panelProduct says how to take the inner products of rows, a panel of them at a time.
type panelProduct struct {
	width    int                                 // of a panel's rows
	view     func(idx []int) (Matrix, bool)      // the rows, if they already lie together; may be nil
	load     func(idx []int, panel Matrix) error // copies the rows
	multiply func(ctx context.Context, dst, a, b Matrix, lowerOnly bool)
}

func mulFloatsABt(ctx context.Context, dst, a, b Matrix, lowerOnly bool) {
	if lowerOnly {
		linalg.GemmLower(ctx, linalg.NoTrans, linalg.Trans, 1, a, b, 0, dst)
	} else {
		linalg.MulABt(ctx, dst, a, b)
	}
}

// Each kind of panel has its own pool, so that a small one is not grown while a large one lies idle.
var heldPool, passingPool = sync.Pool{New: newPanel}, sync.Pool{New: newPanel}

func newPanel() any { return new(Matrix) }

// panel returns the rows idx, in storage unless they can be viewed in place.
func (p panelProduct) panel(idx []int, storage *Matrix) (Matrix, error) {
	if p.view != nil {
		if m, ok := p.view(idx); ok {
			return m, nil
		}
	}
	*storage = storage.Reuse(len(idx), p.width)
	return *storage, p.load(idx, *storage)
}

// inPanels sets dst to the inner products of rows with cols. The shorter list is held in large panels
// while the longer passes by in small ones, so if the shorter fits in one panel each row is read once.
func inPanels(ctx context.Context, rows, cols []int, dst Matrix, p panelProduct) error {
	heldStorage, passingStorage := heldPool.Get().(*Matrix), passingPool.Get().(*Matrix)
	defer heldPool.Put(heldStorage)
	defer passingPool.Put(passingStorage)
	heldRows, passingRows := max(1, heldValues/max(p.width, 1)), max(1, passingValues/max(p.width, 1))

	symmetric, holdsCols := slices.Equal(rows, cols), len(cols) < len(rows)
	if holdsCols {
		rows, cols = cols, rows
	}
	for bottom := len(rows); bottom > 0; bottom -= heldRows {
		top := max(0, bottom-heldRows)
		held, err := p.panel(rows[top:bottom], heldStorage)
		if err != nil {
			return err
		}
		if symmetric {
			p.multiply(ctx, dst.Slice(top, bottom, top, bottom), held, held, true)
			cols = cols[:top]
		}
		for left := 0; left < len(cols) && ctx.Err() == nil; left += passingRows {
			right := min(left+passingRows, len(cols))
			passing, err := p.panel(cols[left:right], passingStorage)
			if err != nil {
				return err
			}
			if holdsCols {
				p.multiply(ctx, dst.Slice(left, right, top, bottom), passing, held, false)
			} else {
				p.multiply(ctx, dst.Slice(top, bottom, left, right), held, passing, false)
			}
		}
	}
	if symmetric && ctx.Err() == nil {
		linalg.MirrorLower(ctx, dst)
	}
	return ctx.Err()
}
