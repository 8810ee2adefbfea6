package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// addRows holds a run of dst in registers while all the rows pass.
func addRows(s isa) {
	s.function("addRows", "func(dst, coef, rows []float64, step int)")
	const most = 8
	dst, left := integer(Param("dst").Base()), integer(Param("dst").Len())
	rows, step := integer(Param("rows").Base()), stride(Param("step"))

	run := func(vectors int, lastLanes Register) {
		load := func(base Register, j int) VecVirtual {
			if lastLanes != nil && j == vectors-1 {
				return s.loadMasked(Mem{Base: base, Disp: s.bytes(j)}, lastLanes)
			}
			return s.load(Mem{Base: base, Disp: s.bytes(j)})
		}
		sums := make([]VecVirtual, vectors)
		for j := range sums {
			sums[j] = load(dst, j)
		}
		coef, row := integer(Param("coef").Base()), clone(rows)
		repeat(integer(Param("coef").Len()), func() {
			c := s.broadcast(Mem{Base: coef})
			for j, sum := range sums {
				fma(c, load(row, j), sum)
			}
			ADDQ(step, row)
			advance(8, coef)
		})
		for j, sum := range sums {
			if lastLanes != nil && j == vectors-1 {
				s.storeMasked(sum, lastLanes, Mem{Base: dst, Disp: s.bytes(j)})
			} else {
				VMOVUPD(sum, Mem{Base: dst, Disp: s.bytes(j)})
			}
		}
	}

	consume(left, most*s.lanes, func() {
		run(most, nil)
		advance(s.bytes(most), dst, rows)
	})
	TESTQ(left, left)
	unless(JZ, func() {
		choose(left, s.lanes, most, func(vectors int) {
			SUBQ(U32((vectors-1)*s.lanes), left)
			run(vectors, s.firstLanes(left))
		})
	})
	leave()
}

// across returns op over all of v's lanes, in every lane.
func (s isa) across(v VecVirtual, op func(...Op)) VecVirtual {
	all, upper := s.vector(), XMM()
	VMOVAPD(v, all)
	pair := s.fold(all, op)
	VUNPCKHPD(pair, pair, upper)
	op(upper, pair, pair)
	VBROADCASTSD(pair, all)
	return all
}

// constants returns a function that addresses the values of the kernel's argument c.
func constants() func(i int) Mem {
	base := integer(Param("c"))
	return func(i int) Mem { return Mem{Base: base, Disp: 8 * i} }
}

// gaussian takes exp(x) as 2^k exp(r), where k is the whole number nearest x / ln 2. Its constants are expTable.
func gaussian(s isa) {
	s.function("gaussian", "func(dots, norms []float64, norm, factor float64, c *[19]float64)")
	const floor, log2e, rounder, ln2High, ln2Low, series, terms = 0, 1, 2, 3, 4, 5, 14
	c := constants()
	norm, factor, zero := s.broadcast(address(Param("norm"))), s.broadcast(address(Param("factor"))), s.zeros(1)[0]
	exp := func(dot, x VecVirtual) VecVirtual {
		VADDPD(norm, x, x)
		VADDPD(dot, dot, dot)
		VSUBPD(dot, x, x)
		VMAXPD(zero, x, x)
		VMULPD(factor, x, x)
		VMAXPD(s.broadcast(c(floor)), x, x)
		bits, k := s.broadcast(c(rounder)), s.vector()
		fma(x, s.broadcast(c(log2e)), bits) // k is now in the low bits
		VSUBPD(s.broadcast(c(rounder)), bits, k)
		VFNMADD231PD(s.broadcast(c(ln2High)), k, x)
		VFNMADD231PD(s.broadcast(c(ln2Low)), k, x)
		sum := s.broadcast(c(series + terms - 1))
		for i := terms - 2; i >= 0; i-- {
			VFMADD213PD(s.broadcast(c(series+i)), x, sum)
		}
		VPSLLQ(U8(52), bits, bits)
		VPADDQ(bits, sum, sum)
		return sum
	}
	s.eachVector(integer(Param("dots").Len()), integer(Param("dots").Base()), integer(Param("norms").Base()),
		func(_ int, dots, norms Mem) { VMOVUPD(exp(s.load(dots), s.load(norms)), dots) },
		func(dots, norms Mem, mask Register) {
			s.storeMasked(exp(s.loadMasked(dots, mask), s.loadMasked(norms, mask)), mask, dots)
		})
	leave()
}
