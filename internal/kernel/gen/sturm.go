package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// countBelow runs the recurrence for several vectors of shifts at once, which hides a division's latency.
func countBelow(s isa) {
	s.function("countBelow", "func(counts []int64, shifts, q, e []float64, floor, ceiling float64)")
	shifts, q, e := integer(Param("shifts").Base()), integer(Param("q").Base()), integer(Param("e").Base())
	floor, ceiling := s.broadcast(address(Param("floor"))), s.broadcast(address(Param("ceiling")))
	counts, carried := s.zeros(unroll), s.zeros(unroll)
	shift := func(i int) Mem { return Mem{Base: shifts, Disp: s.bytes(i)} }
	for i, t := range carried {
		VSUBPD(shift(i), t, t)
	}
	repeat(integer(Param("q").Len()), func() {
		diagonal, above, pivot := s.broadcast(Mem{Base: q}), s.broadcast(Mem{Base: e}), s.vector()
		for i, t := range carried {
			VADDPD(diagonal, t, pivot)
			VDIVPD(pivot, t, t)
			VFMSUB213PD(shift(i), above, t)
			VMAXPD(floor, t, t)
			VMINPD(ceiling, t, t)
			VPSRLQ(U8(63), pivot, pivot)
			VPADDQ(pivot, counts[i], counts[i])
		}
		advance(8, q, e)
	})
	out := integer(Param("counts").Base())
	for i, count := range counts {
		VMOVUPD(count, Mem{Base: out, Disp: s.bytes(i)})
	}
	leave()
}
