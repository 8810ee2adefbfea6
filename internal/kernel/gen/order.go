package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// These kernels take whole vectors, and leave the rest to their twins. Memory bounds them, so AVX2 is enough.

func (s isa) levels() {
	s.function("levels", "func(dst []int32, scores []float64)")
	dst, scores := integer(Param("dst").Base()), integer(Param("scores").Base())
	magnitude, bits, level := XMM(), XMM(), XMM()
	VPXOR(magnitude, magnitude, magnitude)
	VPCMPEQD(magnitude, magnitude, magnitude)
	VPSRLD(U8(1), magnitude, magnitude)
	consume(integer(Param("scores").Len()), s.lanes, func() {
		VCVTPD2PSY(Mem{Base: scores}, bits)
		VPAND(magnitude, bits, level)
		VPSIGND(bits, level, level)
		VMOVDQU(level, Mem{Base: dst})
		advance(s.bytes(1), scores)
		advance(4*s.lanes, dst)
	})
	leave()
}

func (s isa) rivals() {
	s.function("rivals", "func(scores []float64, own float64) (above, equal int)")
	const less, same = 0x11, 0x00
	scores, own := integer(Param("scores").Base()), s.broadcast(address(Param("own")))
	counts, holds := s.zeros(2), s.vector()
	consume(integer(Param("scores").Len()), s.lanes, func() {
		for i, relation := range []U8{less, same} {
			VCMPPD(relation, Mem{Base: scores}, own, holds)
			VPSUBQ(holds, counts[i], counts[i]) // true is -1
		}
		advance(s.bytes(1), scores)
	})
	for i, count := range counts {
		total := GP64()
		VMOVQ(s.across(count, VPADDQ).AsX(), total)
		Store(total, ReturnIndex(i))
	}
	leave()
}

// sift moves a vector's kept lanes to its front by a table, and stores it whole.
func (s isa) sift() {
	s.function("sift", "func(dst, values []int32, least int32, keptLanes *[256][8]byte) int")
	dst, values, table := integer(Param("dst").Base()), integer(Param("values").Base()), integer(Param("keptLanes"))
	least, short, order, n, dropped := s.vector(), s.vector(), s.vector(), GP64(), GP64()
	VBROADCASTSS(address(Param("least")), least)
	XORQ(n, n)
	consume(integer(Param("values").Len()), 2*s.lanes, func() {
		v := s.load(Mem{Base: values})
		VPCMPGTD(v, least, short)
		VMOVMSKPS(short, dropped.As32())
		VPMOVZXBD(Mem{Base: table, Index: dropped, Scale: 8}, order)
		VPERMD(v, order, v)
		VMOVDQU(v, Mem{Base: dst, Index: n, Scale: 4})
		XORQ(U32(0xff), dropped)
		POPCNTQ(dropped, dropped)
		ADDQ(dropped, n)
		advance(s.bytes(1), values)
	})
	Store(n, ReturnIndex(0))
	leave()
}
