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

// ifLess returns then in the lanes where a < b, and otherwise in the others.
func (s isa) ifLess(a, b, then, otherwise VecVirtual) VecVirtual {
	const less = U8(0x11)
	v := s.vector()
	if s.wide() {
		mask := K()
		VCMPPD(less, b, a, mask)
		VBLENDMPD(then, otherwise, mask, v)
	} else {
		VCMPPD(less, b, a, v)
		VBLENDVPD(v, then, otherwise, v)
	}
	return v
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

// extremes keeps a best value and its place in each lane. Lanes past the end read as zeros, which have no room.
func extremes(s isa) {
	s.function("extremes", "func(values, at, lower, upper []float64, c *[11]float64) (highest, lowest int, high, low float64)")
	c := constants()
	place, lanes, below, above := s.load(c(0)), s.broadcast(c(s.lanes)), s.broadcast(c(9)), s.broadcast(c(10))
	high, low, places := s.broadcast(c(9)), s.broadcast(c(10)), s.zeros(2)
	values, at := integer(Param("values").Base()), integer(Param("at").Base())
	lower, upper := integer(Param("lower").Base()), integer(Param("upper").Base())

	step := func(load func(Mem) VecVirtual) {
		v, a := load(Mem{Base: values}), load(Mem{Base: at})
		rising := s.ifLess(a, load(Mem{Base: upper}), v, below)
		VMOVAPD(s.ifLess(high, rising, place, places[0]), places[0])
		VMAXPD(high, rising, high)
		falling := s.ifLess(load(Mem{Base: lower}), a, v, above)
		VMOVAPD(s.ifLess(falling, low, place, places[1]), places[1])
		VMINPD(low, falling, low)
	}
	left := integer(Param("values").Len())
	consume(left, s.lanes, func() {
		step(s.load)
		VADDPD(lanes, place, place)
		advance(s.bytes(1), values, at, lower, upper)
	})
	TESTQ(left, left)
	unless(JZ, func() {
		mask := s.firstLanes(left)
		step(func(m Mem) VecVirtual { return s.loadMasked(m, mask) })
	})

	highest, lowest := s.across(high, VMAXPD), s.across(low, VMINPD)
	for i, tied := range []VecVirtual{s.ifLess(high, highest, above, places[0]), s.ifLess(lowest, low, above, places[1])} {
		first := GP64()
		VCVTTSD2SIQ(s.across(tied, VMINPD).AsX(), first)
		Store(first, ReturnIndex(i))
	}
	VMOVSD(highest.AsX(), address(Return("high")))
	VMOVSD(lowest.AsX(), address(Return("low")))
	leave()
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
