package linalg

import (
	"sync"

	"example.com/runpipe/internal/kernel"
)

// operand is a matrix or its transpose: element (i, j) is data[i*rowStep+j*colStep]. One of the steps is 1.
type operand struct {
	data             []float64
	rows, cols       int
	rowStep, colStep int
}

func operandOf(m Matrix, op Transposition) operand {
	o := operand{data: m.Data, rows: m.Rows, cols: m.Cols, rowStep: m.Stride, colStep: 1}
	if op == Trans {
		return o.transposed()
	}
	return o
}

func (o operand) transposed() operand {
	return operand{data: o.data, rows: o.cols, cols: o.rows, rowStep: o.colStep, colStep: o.rowStep}
}

func (o operand) slice(top, bottom, left, right int) operand {
	o.data, o.rows, o.cols = o.data[top*o.rowStep+left*o.colStep:], bottom-top, right-left
	return o
}

// copyTo writes o into dst row by row, the rows step apart.
func (o operand) copyTo(dst []float64, step int) {
	if o.colStep != 1 {
		kernel.Transpose(dst, step, o.data, o.colStep, o.cols, o.rows)
		return
	}
	for i := range o.rows {
		copy(dst[i*step:][:o.cols], o.data[i*o.rowStep:])
	}
}

// ahead returns where the nth tile of a run of rows should prefetch o, counted from the run's start.
// Rows that lie together are asked for one by one from the next run; otherwise it is the same rows, deeper, if there is more.
func (o operand) ahead(rows, n int) int {
	if o.colStep == 1 {
		return (rows + min(n, rows-1)) * o.rowStep
	}
	if deeper := o.cols * o.colStep; deeper+o.colStep < len(o.data) {
		return deeper
	}
	return 0
}

// nearStep is the longest step in depth that the caches follow well without packing.
const nearStep = 200

// A packer copies operands into the order that the kernel reads them in, where that repays the copy.
// It takes its memory from a pool at first need.
type packer struct{ memory *packMemory }

type packMemory struct {
	strips [blockDepth * blockCols]float64
	panel  [blockDepth * panelRows]float64
}

var packPool = sync.Pool{New: func() any { return new(packMemory) }}

func (p *packer) take() *packMemory {
	if p.memory == nil {
		p.memory = packPool.Get().(*packMemory)
	}
	return p.memory
}

func (p *packer) release() {
	if p.memory != nil {
		packPool.Put(p.memory)
	}
}

// strips is a block of b cut into strips one tile wide. Row p of strip s starts at data[s*next+p*rowStep].
type strips struct {
	data          []float64
	next, rowStep int
}

// strips lays out b for a product with so many rows. If padded is set, every row is whole vectors.
func (p *packer) strips(b operand, rows int, padded bool) strips {
	size := kernel.Sizes()
	if inRows := b.colStep == 1 || b.cols == 1; inRows && !padded && (b.rowStep <= nearStep || rows <= 2*size.TileRows) {
		return strips{data: b.data, next: size.TileCols, rowStep: b.rowStep}
	}
	step := min(size.TileCols, size.Padded(b.cols))
	s := strips{data: p.take().strips[:], next: b.rows * step, rowStep: step}
	for left, at := 0, 0; left < b.cols; left, at = left+step, at+s.next {
		b.slice(0, b.rows, left, min(left+step, b.cols)).copyTo(s.data[at:], step)
	}
	return s
}

// panel lays out a for a product with so many columns. The kernel broadcasts a's elements
// one by one from any layout, so only a long step in depth calls for a copy.
func (p *packer) panel(a operand, cols int) operand {
	if a.colStep <= nearStep || cols <= kernel.Sizes().TileCols {
		return a
	}
	packed := operand{data: p.take().panel[:a.cols*panelRows], rows: a.rows, cols: a.cols, rowStep: 1, colStep: panelRows}
	a.transposed().copyTo(packed.data, panelRows)
	return packed
}
