package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// unroll is the number of vectors that a long loop takes at once: enough to hide an addition's latency.
const unroll = 4

// eachVector walks two arrays of n float64s. It calls whole with the place of each vector within
// the unrolled loop, and then part, once, if some lanes are left.
func (s isa) eachVector(n, x, y Register, whole func(i int, x, y Mem), part func(x, y Mem, mask Register)) {
	for _, vectors := range []int{unroll, 1} {
		consume(n, vectors*s.lanes, func() {
			for i := range vectors {
				whole(i, Mem{Base: x, Disp: s.bytes(i)}, Mem{Base: y, Disp: s.bytes(i)})
			}
			advance(s.bytes(vectors), x, y)
		})
	}
	TESTQ(n, n)
	unless(JZ, func() { part(Mem{Base: x}, Mem{Base: y}, s.firstLanes(n)) })
}

func dot(s isa) {
	s.function("dot", "func(a, b []float64) float64")
	sums := s.zeros(unroll)
	s.eachVector(integer(Param("a").Len()), integer(Param("a").Base()), integer(Param("b").Base()),
		func(i int, a, b Mem) { VFMADD231PD(b, s.load(a), sums[i]) },
		func(a, b Mem, mask Register) { fma(s.loadMasked(a, mask), s.loadMasked(b, mask), sums[1]) })
	s.returnTotal(sums)
}

// addDifference sums its squares in the order of dot.
func addDifference(s isa) {
	s.function("addDifference", "func(sum, a, b []float64) float64")
	squares, a, toB := s.zeros(unroll), integer(Param("a").Base()), integer(Param("b").Base())
	SUBQ(a, toB)
	inB := func(m Mem) Mem { return m.Idx(toB, 1) }
	s.eachVector(integer(Param("a").Len()), a, integer(Param("sum").Base()),
		func(i int, a, sum Mem) {
			difference := s.load(a)
			VSUBPD(inB(a), difference, difference)
			fma(difference, difference, squares[i])
			VADDPD(sum, difference, difference)
			VMOVUPD(difference, sum)
		},
		func(a, sum Mem, mask Register) {
			difference := s.loadMasked(a, mask)
			VSUBPD(s.loadMasked(inB(a), mask), difference, difference)
			fma(difference, difference, squares[1])
			VADDPD(s.loadMasked(sum, mask), difference, difference)
			s.storeMasked(difference, mask, sum)
		})
	s.returnTotal(squares)
}

// returnTotal ends a kernel whose result is the sum of all the lanes of an unrolled loop's vectors.
func (s isa) returnTotal(sums []VecVirtual) {
	VADDPD(sums[1], sums[0], sums[0])
	VADDPD(sums[3], sums[2], sums[2])
	VADDPD(sums[2], sums[0], sums[0])
	pair, upper := s.fold(sums[0], VADDPD), XMM()
	VUNPCKHPD(pair, pair, upper)
	VADDSD(upper, pair, pair)
	VZEROUPPER()
	Store(pair, ReturnIndex(0))
	RET()
}

func chiSquared(s isa) {
	s.function("chiSquared", "func(a, b []float64, tiny float64) float64")
	sums, tiny := s.zeros(2), s.broadcast(address(Param("tiny")))
	add := func(a, b, sum VecVirtual) {
		difference := s.vector()
		VSUBPD(b, a, difference)
		VADDPD(b, a, a)
		VADDPD(tiny, a, a)
		VMULPD(difference, difference, difference)
		VDIVPD(a, difference, difference)
		VADDPD(difference, sum, sum)
	}
	s.eachVector(integer(Param("a").Len()), integer(Param("a").Base()), integer(Param("b").Base()),
		func(i int, a, b Mem) { add(s.load(a), s.load(b), sums[i%2]) },
		func(a, b Mem, mask Register) { add(s.loadMasked(a, mask), s.loadMasked(b, mask), sums[1]) })
	VADDPD(sums[1], sums[0], sums[0])
	Store(s.across(sums[0], VADDPD).AsX(), ReturnIndex(0))
	leave()
}

func axpy(s isa) {
	s.function("axpy", "func(alpha float64, x, y []float64)")
	alpha := s.broadcast(address(Param("alpha")))
	s.eachVector(integer(Param("x").Len()), integer(Param("x").Base()), integer(Param("y").Base()),
		func(_ int, x, y Mem) {
			sum := s.load(y)
			VFMADD231PD(x, alpha, sum)
			VMOVUPD(sum, y)
		},
		func(x, y Mem, mask Register) {
			sum := s.loadMasked(y, mask)
			fma(alpha, s.loadMasked(x, mask), sum)
			s.storeMasked(sum, mask, y)
		})
	leave()
}

// The kernels from here on take whole vectors, and leave the rest to their twins.

func minusSqrt(s isa) {
	s.function("minusSqrt", "func(x []float64)")
	x, roots, zero := integer(Param("x").Base()), s.vector(), s.zeros(1)[0]
	consume(integer(Param("x").Len()), s.lanes, func() {
		VSQRTPD(Mem{Base: x}, roots)
		VSUBPD(roots, zero, roots)
		VMOVUPD(roots, Mem{Base: x})
		advance(s.bytes(1), x)
	})
	leave()
}

func addBytes(s isa) {
	s.function("addBytes", "func(sums []uint32, pix []byte)")
	sums, pix, v := integer(Param("sums").Base()), integer(Param("pix").Base()), s.vector()
	consume(integer(Param("pix").Len()), 2*s.lanes, func() {
		VPMOVZXBD(Mem{Base: pix}, v)
		VPADDD(Mem{Base: sums}, v, v)
		VMOVUPD(v, Mem{Base: sums})
		advance(2*s.lanes, pix)
		advance(s.bytes(1), sums)
	})
	leave()
}

func dotBytes(s isa) {
	s.function("dotBytes", "func(a, b []byte) uint32")
	a, b := integer(Param("a").Base()), integer(Param("b").Base())
	sum, x, y := s.zeros(1)[0], s.vector(), s.vector()
	consume(integer(Param("a").Len()), 4*s.lanes, func() {
		VPMOVZXBW(Mem{Base: a}, x)
		VPMOVZXBW(Mem{Base: b}, y)
		VPMADDWD(x, y, x)
		VPADDD(x, sum, sum)
		advance(4*s.lanes, a, b)
	})
	Store(s.total32(sum), ReturnIndex(0))
	leave()
}

// total32 adds up v's 32-bit lanes.
func (s isa) total32(v VecVirtual) Register {
	four, total := s.fold(v, VPADDD), GP32()
	VPHADDD(four, four, four)
	VPHADDD(four, four, four)
	VMOVD(four, total)
	return total
}

// eachBy emits a kernel that multiplies or divides each value by the same number.
func eachBy(s isa, name string, op func(...Op)) {
	s.function(name, "func(x []float64, by float64)")
	x, by := integer(Param("x").Base()), s.broadcast(address(Param("by")))
	consume(integer(Param("x").Len()), s.lanes, func() {
		v := s.load(Mem{Base: x})
		op(by, v, v)
		VMOVUPD(v, Mem{Base: x})
		advance(s.bytes(1), x)
	})
	leave()
}

func widen(s isa) {
	s.function("widen", "func(dst []float64, src []float32)")
	dst, src, v := integer(Param("dst").Base()), integer(Param("src").Base()), s.vector()
	consume(integer(Param("src").Len()), s.lanes, func() {
		PREFETCHT0(Mem{Base: src, Disp: 4096}) // a table's next rows arrive while this one is used
		VCVTPS2PD(Mem{Base: src}, v)
		VMOVUPD(v, Mem{Base: dst})
		advance(4*s.lanes, src)
		advance(s.bytes(1), dst)
	})
	leave()
}
