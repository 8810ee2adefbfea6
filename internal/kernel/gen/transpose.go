package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// transpose moves a band of 4 to 8 rows and at least 4 columns, in blocks of 4 x 4.
// At an edge a block overlaps the one before. Memory is the limit, so one width serves every CPU.
func transpose(s isa) {
	s.function("transpose", "func(dst []float64, dstRow int, src []float64, srcRow, rows, cols int)")
	dst, dstRow := integer(Param("dst").Base()), stride(Param("dstRow"))
	src, srcRow := integer(Param("src").Base()), stride(Param("srcRow"))
	dstRowOf, srcRowOf := rowsAt(dstRow, 4), rowsAt(srcRow, 4)

	block := func(dst, src Register) {
		for j := 0; j < 4; j += 2 {
			// Each of the pair holds columns j and j+1 of two rows: 0 and 2, then 1 and 3.
			pair, column := s.vectors(2), s.vector()
			for i, v := range pair {
				VBROADCASTF128(srcRowOf(src, i).Offset(8*j), v)
				VINSERTF128(U8(1), srcRowOf(src, i+2).Offset(8*j), v, v)
			}
			VUNPCKLPD(pair[1], pair[0], column)
			VMOVUPD(column, dstRowOf(dst, j))
			VUNPCKHPD(pair[1], pair[0], column)
			VMOVUPD(column, dstRowOf(dst, j+1))
		}
	}

	lower := integer(Param("rows")) // the first row of the lower block
	SUBQ(U8(4), lower)
	lowerBytes := clone(lower)
	IMULQ(srcRow, lowerBytes)
	blocks := func() {
		block(dst, src)
		lowerDst, lowerSrc := GP64(), GP64()
		LEAQ(Mem{Base: dst, Index: lower, Scale: 8}, lowerDst)
		LEAQ(Mem{Base: src, Index: lowerBytes, Scale: 1}, lowerSrc)
		block(lowerDst, lowerSrc)
	}

	cols := integer(Param("cols"))
	consume(cols, 4, func() {
		blocks()
		advance(4*8, src)
		LEAQ(Mem{Base: dst, Index: dstRow, Scale: 4}, dst)
	})
	TESTQ(cols, cols)
	unless(JZ, func() {
		SUBQ(U8(4), cols) // a step back
		LEAQ(Mem{Base: src, Index: cols, Scale: 8}, src)
		IMULQ(dstRow, cols)
		ADDQ(cols, dst)
		blocks()
	})
	leave()
}
