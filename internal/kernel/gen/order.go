package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// These kernels take whole vectors, and leave the rest to their twins. Memory bounds them, so AVX2 is enough.

// levels takes two vectors of scores at a time, which make one of levels.
func levels(s isa) {
	s.function("levels", "func(dst []int32, scores []float64, first int32) int32")
	dst, scores := integer(Param("dst").Base()), integer(Param("scores").Base())
	magnitude, bits, level := s.repeated(math.MaxInt32), s.vector(), s.vector()
	first, differing, result := s.repeatedFrom(address(Param("first"))), s.zeros(1)[0], GP32()
	consume(integer(Param("scores").Len()), 2*s.lanes, func() {
		VCVTPD2PSY(Mem{Base: scores}, bits.AsX())
		VCVTPD2PSY(Mem{Base: scores, Disp: s.bytes(1)}, level.AsX())
		VINSERTI128(U8(1), level.AsX(), bits, bits)
		VPAND(magnitude, bits, level)
		VPSIGND(bits, level, level)
		VMOVDQU(level, Mem{Base: dst})
		VPXOR(first, level, level)
		VPOR(level, differing, differing)
		advance(s.bytes(2), scores)
		advance(s.bytes(1), dst)
	})
	four := s.fold(differing, VORPD)
	for _, shift := range []U8{8, 4} {
		VPSRLDQ(shift, four, level.AsX())
		VPOR(level.AsX(), four, four)
	}
	VMOVD(four, result)
	Store(result, ReturnIndex(0))
	leave()
}

func rivals(s isa) {
	s.function("rivals", "func(scores []float64, own float64) (above, equal int)")
	const less, same = 0x11, 0x00
	scores, own := integer(Param("scores").Base()), s.broadcast(address(Param("own")))
	counts, holds := s.zeros(4), s.vector()
	consume(integer(Param("scores").Len()), 2*s.lanes, func() {
		for half := range 2 {
			v := s.load(Mem{Base: scores, Disp: s.bytes(half)})
			for i, relation := range []U8{less, same} {
				VCMPPD(relation, v, own, holds)
				VPSUBQ(holds, counts[2*half+i], counts[2*half+i]) // true is -1
			}
		}
		advance(s.bytes(2), scores)
	})
	for i, count := range counts[:2] {
		total := GP64()
		VPADDQ(counts[2+i], count, count)
		VMOVQ(s.across(count, VPADDQ).AsX(), total)
		Store(total, ReturnIndex(i))
	}
	leave()
}

// partition moves each side's lanes to the front of a vector by a table, and stores that whole.
// The store into values never passes what has been read.
func partition(s isa) {
	s.function("partition", "func(values, room []int32, cut int32, keptLanes *[256][8]byte) int")
	values, room, table := integer(Param("values").Base()), integer(Param("room").Base()), integer(Param("keptLanes"))
	front, cut, side, below, lanes, count := clone(values), s.broadcast32(address(Param("cut"))), s.vector(), GP64(), GP64(), GP64()
	XORQ(below, below)
	consume(integer(Param("values").Len()), 2*s.lanes, func() {
		v := s.load(Mem{Base: values})
		keep := func(to Mem) { // the lanes whose bits are zero
			VPMOVZXBD(Mem{Base: table, Index: lanes, Scale: 8}, side)
			VPERMD(v, side, side)
			VMOVDQU(side, to)
		}
		VPCMPGTD(v, cut, side)
		VMOVMSKPS(side, lanes.As32())
		keep(Mem{Base: room})
		XORQ(U32(0xff), lanes)
		keep(Mem{Base: front, Index: below, Scale: 4})
		POPCNTQ(lanes, count)
		LEAQ(Mem{Base: room, Index: count, Scale: 4}, room)
		SUBQ(count, below)
		advance(2*s.lanes, below)
		advance(s.bytes(1), values)
	})
	Store(below, ReturnIndex(0))
	leave()
}

func highest(s isa) {
	s.function("highest", "func(scores []float64, floor float64) float64")
	scores, tops := integer(Param("scores").Base()), make([]VecVirtual, unroll)
	for i := range tops {
		tops[i] = s.broadcast(address(Param("floor")))
	}
	consume(integer(Param("scores").Len()), unroll*s.lanes, func() {
		for i, top := range tops {
			VMAXPD(top, s.load(Mem{Base: scores, Disp: s.bytes(i)}), top) // in this order, a NaN leaves top as it is
		}
		advance(s.bytes(unroll), scores)
	})
	for _, top := range tops[1:] {
		VMAXPD(top, tops[0], tops[0])
	}
	Store(s.across(tops[0], VMAXPD).AsX(), ReturnIndex(0))
	leave()
}

// skipOutside counts the leading scores that lie outside the range, in whole rounds of its loop.
func skipOutside(s isa) {
	s.function("skipOutside", "func(scores []float64, low, high float64) int")
	const atMost, atLeast = 0x12, 0x1d
	scores, skipped, found := integer(Param("scores").Base()), GP64(), label("found")
	low, high := s.broadcast(address(Param("low"))), s.broadcast(address(Param("high")))
	XORQ(skipped, skipped)
	consume(integer(Param("scores").Len()), unroll*s.lanes, func() {
		inside := s.vectors(unroll)
		for i, in := range inside {
			v := s.load(Mem{Base: scores, Index: skipped, Scale: 8, Disp: s.bytes(i)})
			VCMPPD(U8(atLeast), low, v, in)
			VCMPPD(U8(atMost), high, v, v)
			VANDPD(v, in, in)
			if i > 0 {
				VORPD(in, inside[0], inside[0])
			}
		}
		VTESTPD(inside[0], inside[0])
		JNZ(found)
		advance(unroll*s.lanes, skipped)
	})
	place(found)
	Store(skipped, ReturnIndex(0))
	leave()
}
