package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// stripRows is the number of a Block's rows that share one pass over a vector.
const stripRows = 4

// block is a Block argument, held in registers.
type block struct {
	isa
	data, rows, cols, stride Register
	row                      func(base Register, row int) Mem
}

// blockFunction starts a kernel whose first argument is a *Block.
func blockFunction(s isa, name, others string) block {
	s.function(name, "func(a *Block, "+others+")")
	a := Dereference(Param("a"))
	b := block{
		isa: s, data: integer(a.Field("Data").Base()),
		rows: integer(a.Field("Rows")), cols: integer(a.Field("Cols")), stride: stride(a.Field("Stride")),
	}
	b.row = rowsAt(b.stride, stripRows)
	return b
}

// eachStrip emits body for strips of each height in turn, and steps the pointers by a value for each row.
func (b block) eachStrip(heights []int, pointers []Register, body func(height int)) {
	for _, height := range heights {
		consume(b.rows, height, func() {
			body(height)
			LEAQ(Mem{Base: b.data, Index: b.stride, Scale: uint8(height)}, b.data)
			advance(8*height, pointers...)
		})
	}
}

// access reads and writes either whole vectors or the lanes of a last, partial one.
type access struct {
	load  func(Mem) VecVirtual
	store func(Register, Mem)
}

// across walks the block's columns. Body gets copies of the pointers, which step along with it.
func (b block) across(pointers []Register, body func(at []Register, mem access)) {
	n, at := clone(b.cols), make([]Register, len(pointers))
	for i, p := range pointers {
		at[i] = clone(p)
	}
	consume(n, b.lanes, func() {
		body(at, access{b.load, func(v Register, m Mem) { VMOVUPD(v, m) }})
		advance(b.bytes(1), at...)
	})
	TESTQ(n, n)
	unless(JZ, func() {
		mask := b.firstLanes(n)
		body(at, access{func(m Mem) VecVirtual { return b.loadMasked(m, mask) }, func(v Register, m Mem) { b.storeMasked(v, mask, m) }})
	})
}

// broadcasts spreads each of the n values at p over a vector.
func (s isa) broadcasts(p Register, n int) []VecVirtual {
	vs := make([]VecVirtual, n)
	for i := range vs {
		vs[i] = s.broadcast(Mem{Base: p, Disp: 8 * i})
	}
	return vs
}

// totals returns four lanes, which hold the totals of up to four sums. Each is added up in the same order.
func (s isa) totals(sums []VecVirtual) VecVirtual {
	if s.wide() {
		for _, sum := range sums {
			upper := YMM()
			VEXTRACTF64X4(U8(1), sum, upper)
			VADDPD(upper, sum.AsY(), sum.AsY())
		}
	}
	sum := func(i int) Register { return sums[i%len(sums)].AsY() }
	first, second, low, high := YMM(), YMM(), YMM(), YMM()
	VHADDPD(sum(1), sum(0), first)
	VHADDPD(sum(3), sum(2), second)
	VPERM2F128(U8(0x20), second, first, low)
	VPERM2F128(U8(0x31), second, first, high)
	VADDPD(high, low, low)
	return low
}

func mulVector(s isa) {
	b := blockFunction(s, "mulVector", "dst, x []float64")
	dst, x := integer(Param("dst").Base()), integer(Param("x").Base())
	b.eachStrip([]int{stripRows, 1}, []Register{dst}, func(height int) {
		sums := s.zeros(height)
		b.across([]Register{b.data, x}, func(at []Register, mem access) {
			x := mem.load(Mem{Base: at[1]})
			for r, sum := range sums {
				fma(mem.load(b.row(at[0], r)), x, sum)
			}
		})
		totals := s.totals(sums)
		if height == 1 {
			VMOVSD(totals.AsX(), Mem{Base: dst})
		} else {
			VMOVUPD(totals, Mem{Base: dst})
		}
	})
	leave()
}

func subOuter(s isa) {
	b := blockFunction(s, "subOuter", "weights, x []float64")
	weights, x := integer(Param("weights").Base()), integer(Param("x").Base())
	b.eachStrip([]int{stripRows, 1}, []Register{weights}, func(height int) {
		factors := s.broadcasts(weights, height)
		b.across([]Register{b.data, x}, func(at []Register, mem access) {
			x, rows := mem.load(Mem{Base: at[1]}), make([]VecVirtual, height)
			for r, factor := range factors {
				rows[r] = mem.load(b.row(at[0], r))
				VFNMADD231PD(x, factor, rows[r])
			}
			for r, row := range rows {
				mem.store(row, b.row(at[0], r))
			}
		})
	})
	leave()
}

// addSymmetric takes whole strips, and leaves the rest to its twin. It reads each element once, and uses it twice.
func addSymmetric(s isa) {
	b := blockFunction(s, "addSymmetric", "y, x []float64")
	y, x := integer(Param("y").Base()), integer(Param("x").Base())
	b.eachStrip([]int{stripRows}, nil, func(height int) {
		factors, sums := s.broadcasts(x, height), s.zeros(height)
		for r, sum := range sums { // the square on the diagonal
			VMOVUPD(b.row(b.data, r), sum.AsY())
			VMULPD(Mem{Base: x}, sum.AsY(), sum.AsY())
		}
		advance(8*height, b.data, x, y)
		SUBQ(U32(height), b.cols)
		b.across([]Register{b.data, x, y}, func(at []Register, mem access) {
			x, mirrored := mem.load(Mem{Base: at[1]}), mem.load(Mem{Base: at[2]})
			for r, sum := range sums {
				row := mem.load(b.row(at[0], r))
				fma(row, x, sum)
				fma(row, factors[r], mirrored)
			}
			mem.store(mirrored, Mem{Base: at[2]})
		})
		totals, own := s.totals(sums), Mem{Base: y, Disp: -8 * height}
		VADDPD(own, totals, totals)
		VMOVUPD(totals, own)
	})
	leave()
}
