package linalg

import (
	"context"
	"fmt"

	"example.com/runpipe/internal/kernel"
	"example.com/runpipe/internal/parallel"
)

// A product is cut into blocks of dst, one to a task, so workers share nothing. A task takes the depth in
// runs of blockDepth. For each run, its part of b stays in the L2 cache while a's rows pass over it in tiles.
// Only blockDepth affects the order of a sum, which is why shapes and workers never change a bit.
const (
	blockDepth = 512
	blockRows  = 1536
	blockCols  = 120 // a multiple of every tile's width
	panelRows  = 72  // of a, packed at once; a multiple of every tile's height

	// parallelWork is the number of multiplications that repays waking another worker.
	parallelWork = 1 << 22
	// smallestBlock is the side below which a block is not split for more workers.
	smallestBlock = 72
)

// part says which elements of dst a product writes.
type part int

const (
	wholePart part = iota
	lowerPart
	upperPart
)

// columns narrows [left, right) to the columns that any of the rows [top, bottom) has in the part.
func (p part) columns(top, bottom, left, right int) (from, to int) {
	switch p {
	case lowerPart:
		return left, max(left, min(right, bottom))
	case upperPart:
		return min(right, max(left, top)), right
	}
	return left, right
}

// covers reports whether rows [top, bottom) of columns [left, right) all lie in the part.
func (p part) covers(top, bottom, left, right int) bool {
	return p == wholePart || p == lowerPart && right-1 <= top || p == upperPart && bottom-1 <= left
}

// product is the task dst = alpha a b + beta dst.
type product struct {
	a, b        operand
	alpha, beta float64
	dst         Matrix
	part        part
	words       bool // a and b hold pixels: see [kernel.Tile.MulWords]
}

func (p *product) run(ctx context.Context) {
	rows, cols, depth := p.dst.Rows, p.dst.Cols, p.a.cols
	if p.a.rows != rows || p.b.cols != cols || p.b.rows != depth {
		panic(fmt.Sprintf("linalg: a %dx%d times a %dx%d is not a %dx%d", p.a.rows, depth, p.b.rows, p.b.cols, rows, cols))
	}
	switch size := kernel.Sizes(); {
	case rows == 0 || cols == 0:
	case depth == 0 || p.alpha == 0:
		p.scale()
	case rows*size.Padded(cols)*depth < parallelWork:
		width := evenly(cols, blockCols, size.TileCols)
		for left := 0; left < cols; left += width {
			p.block(ctx, 0, rows, left, min(left+width, cols))
		}
	default:
		p.share(ctx)
	}
}

// share hands the blocks to the workers. It takes p by value so that only a large product goes on the heap.
func (p product) share(ctx context.Context) {
	size, rows, cols := kernel.Sizes(), p.dst.Rows, p.dst.Cols
	height := evenly(rows, blockRows, size.TileRows)
	width := evenly(cols, blockCols, size.TileCols)
	// Smaller blocks balance the workers better, but pack b more often.
	workers := parallel.Workers(ctx)
	balanced := func(blocks int) bool { return blocks >= 8*workers || blocks >= 3*workers-2 && blocks%workers == 0 }
	for !balanced(ceilDiv(rows, height)*ceilDiv(cols, width)) && max(height, width) > smallestBlock {
		if height > width {
			height = evenly(rows, ceilDiv(height, 2), size.TileRows)
		} else {
			width = evenly(cols, ceilDiv(width, 2), size.TileCols)
		}
	}
	down := ceilDiv(rows, height)
	_ = parallel.For(ctx, down*ceilDiv(cols, width), func(i int) error { // the only error is ctx's
		top, left := i%down*height, i/down*width
		p.block(ctx, top, min(top+height, rows), left, min(left+width, cols))
		return nil
	})
}

func ceilDiv(n, by int) int { return (n + by - 1) / by }

// evenly returns the length, a multiple of unit, that cuts n into equal runs of about most.
func evenly(n, most, unit int) int {
	if n <= most {
		return n
	}
	return unit * ceilDiv(n, ceilDiv(n, most)*unit)
}

// block computes rows [top, bottom) of columns [left, right).
func (p *product) block(ctx context.Context, top, bottom, left, right int) {
	if left, right = p.part.columns(top, bottom, left, right); left == right {
		return
	}
	size := kernel.Sizes()
	var pack packer
	defer pack.release()
	t := kernel.Tile{Alpha: p.alpha, Beta: p.beta, CRow: p.dst.Stride}
	for at := 0; at < p.a.cols; at += blockDepth {
		if at > 0 && ctx.Err() != nil {
			return
		}
		t.Depth = min(blockDepth, p.a.cols-at)
		b := pack.strips(p.b.slice(at, at+t.Depth, left, right), bottom-top, p.words)
		for first := top; first < bottom; first += panelRows {
			last := min(first+panelRows, bottom)
			if from, to := p.part.columns(first, last, left, right); from == to {
				continue
			}
			a := pack.panel(p.a.slice(first, last, at, at+t.Depth), right-left)
			t.ARow, t.AStep, t.BStep = a.rowStep, a.colStep, b.rowStep
			for i := first; i < last; i += size.TileRows {
				t.Rows, t.A = min(size.TileRows, last-i), a.data[(i-first)*a.rowStep:]
				from, to := p.part.columns(i, i+t.Rows, left, right)
				for j, strip := left, 0; j < to; j, strip = j+size.TileCols, strip+1 {
					if t.Cols = min(size.TileCols, to-j); j+t.Cols > from {
						t.B, t.Ahead = b.data[strip*b.next:], a.ahead(t.Rows, strip)
						p.tile(&t, i, j)
					}
				}
			}
		}
		t.Beta = 1
	}
}

// tile computes t, whose corner is element (i, j) of dst.
func (p *product) tile(t *kernel.Tile, i, j int) {
	t.C = p.dst.Data[i*p.dst.Stride+j:]
	switch {
	case p.words: // whose caller lets a tile spill over the diagonal
		t.MulWords()
	case p.part.covers(i, i+t.Rows, j, j+t.Cols):
		t.Mul()
	default:
		p.tileOnDiagonal(*t, i, j)
	}
}

// tileOnDiagonal computes t aside, and keeps only the elements in the part.
func (p *product) tileOnDiagonal(t kernel.Tile, i, j int) {
	var aside [kernel.MaxTile]float64
	t.C, t.CRow = aside[:], t.Cols
	both := func(r int) (inDst, inAside []float64) {
		from, to := p.part.columns(i+r, i+r+1, j, j+t.Cols)
		return p.dst.Row(i + r)[from:to], aside[r*t.Cols+from-j:][:to-from]
	}
	for r := range t.Rows {
		inDst, inAside := both(r)
		copy(inAside, inDst)
	}
	t.Mul()
	for r := range t.Rows {
		copy(both(r))
	}
}

// scale is the product with nothing to sum: dst = beta dst.
func (p *product) scale() {
	if p.dst.Cols == 0 {
		return
	}
	for i := range p.dst.Rows {
		from, to := p.part.columns(i, i+1, 0, p.dst.Cols)
		row := p.dst.Row(i)[from:to]
		if p.beta == 0 {
			clear(row)
		}
		for j := range row {
			row[j] *= p.beta
		}
	}
}
