package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// repeated returns a vector with the same 32 bits in every lane.
func (s isa) repeated(bits uint32) VecVirtual {
	r, v := GP32(), s.vector()
	MOVL(U32(bits), r)
	VMOVD(r, v.AsX())
	VPBROADCASTD(v.AsX(), v)
	return v
}

func (s isa) broadcast32(m Mem) VecVirtual {
	v := s.vector()
	VBROADCASTSS(m, v)
	return v
}

// addShortProducts adds to each 32-bit lane of sum the inner product of that lane's two int16s in a and in b.
func (s isa) addShortProducts(a VecVirtual, b Op, sum VecVirtual) {
	if s.wide() {
		VPDPWSSD(b, a, sum)
		return
	}
	products := s.vector()
	VPMADDWD(b, a, products)
	VPADDD(products, sum, sum)
}

// screen puts a probe in each lane and broadcasts the gallery, as nearest does.
func (s isa) screen() {
	s.function("screen", "func(s *Screen)")
	const rowSize = 12 // of a kernel.ScreenRow
	t := Dereference(Param("s"))
	perProbe := func(field string, vector int) Mem { return address(t.Field(field).Index(0)).Offset(s.bytes(vector)) }
	gallery, step := integer(t.Field("Gallery").Base()), integer(t.Field("GalleryRow"))
	ADDQ(step, step)
	rowOf, rows := rowsAt(step, s.screenRows), integer(t.Field("Rows").Base())
	least := s.vectors(s.screenVectors)
	for j := range least {
		VMOVUPS(perProbe("Least", j), least[j])
	}

	closeBlock := func(block Register) {
		SHLQ(U8(5), block) // to the 32 bytes of kernel.SpreadLanes probes
		ADDQ(address(t.Field("Out").Base()), block)
		zero := s.zeros(1)[0]
		for j, v := range least {
			VADDPS(perProbe("Norm", j), v, v)
			VMAXPS(zero, v, v)
		}
		CMPB(address(t.Field("Root")), U8(0))
		unless(JE, func() {
			for _, v := range least {
				VSQRTPS(v, v)
			}
		})
		infinity := s.repeated(math.Float32bits(float32(math.Inf(1))))
		group := integer(t.Field("Blocks"))
		SHLQ(U8(5), group)
		for _, v := range least {
			VMOVUPS(v.AsY(), Mem{Base: block})
			ADDQ(group, block)
			if s.wide() {
				VEXTRACTF32X8(U8(1), v, Mem{Base: block})
				ADDQ(group, block)
			}
			VMOVAPS(infinity, v)
		}
	}

	consume(integer(t.Field("Rows").Len()), s.screenRows, func() {
		sums, at, probes := s.zeros(s.screenRows*len(least)), clone(gallery), integer(t.Field("Probes").Base())
		LEAQ(Mem{Base: gallery, Index: step, Scale: uint8(s.screenRows)}, gallery)
		ahead := clone(gallery) // the next rows are fetched while these are summed
		repeat(integer(t.Field("Depth")), func() {
			xs := make([]VecVirtual, len(least))
			for j := range xs {
				xs[j] = s.load(Mem{Base: probes, Disp: s.bytes(j)})
			}
			for i := range s.screenRows {
				pair := s.broadcast32(rowOf(at, i))
				for j, x := range xs {
					s.addShortProducts(pair, x, sums[i*len(xs)+j])
				}
			}
			PREFETCHT1(Mem{Base: ahead})
			advance(4*s.screenRows, ahead)
			advance(s.bytes(len(xs)), probes)
			advance(4, at)
		})
		for i := range s.screenRows {
			row := Mem{Base: rows, Disp: i * rowSize}
			factor, norm, block := s.broadcast32(row), s.broadcast32(row.Offset(4)), GP64()
			for j, sum := range sums[i*len(least):][:len(least)] {
				VCVTDQ2PS(sum, sum)
				VMULPS(perProbe("Scale", j), sum, sum)
				VMULPS(factor, sum, sum)
				VADDPS(norm, sum, sum)
				VMINPS(sum, least[j], least[j])
			}
			MOVLQSX(row.Offset(8), block)
			CMPQ(block, address(t.Field("Blocks")))
			unless(JCC, func() { closeBlock(block) }) // without a sign, -1 is past every block
		}
		advance(s.screenRows*rowSize, rows)
	})
	for j := range least {
		VMOVUPS(least[j], perProbe("Least", j))
	}
	leave()
}

// spread transposes four rows of eight float32s at a time. Each half of a vector holds a 4 x 4 transposition of its own.
func (s isa) spread() {
	s.function("spread", "func(dst []float64, dstRow int, src []float32, factor float64)")
	dst, src := integer(Param("dst").Base()), integer(Param("src").Base())
	to, factor := rowsAt(stride(Param("dstRow")), 8), s.broadcast(address(Param("factor")))
	consume(integer(Param("src").Len()), 4*8, func() {
		PREFETCHT0(Mem{Base: src, Disp: 2048})
		PREFETCHT0(Mem{Base: src, Disp: 2048 + 64})
		pairs := s.vectors(4)
		for i := 0; i < 4; i += 2 {
			upper, lower := s.load(Mem{Base: src, Disp: s.bytes(i)}), s.load(Mem{Base: src, Disp: s.bytes(i + 1)})
			VUNPCKLPS(lower, upper, pairs[i])
			VUNPCKHPS(lower, upper, pairs[i+1])
		}
		for j := range 4 {
			columns, wide := s.vector(), s.vector()
			[]func(...Op){VUNPCKLPD, VUNPCKHPD}[j%2](pairs[2+j/2], pairs[j/2], columns)
			for half := range 2 {
				if half == 1 {
					VEXTRACTF128(U8(1), columns, columns.AsX())
				}
				VCVTPS2PD(columns.AsX(), wide)
				VMULPD(factor, wide, wide)
				VMOVUPD(wide, to(dst, j+4*half))
			}
		}
		advance(s.bytes(4), src)
		advance(s.bytes(1), dst)
	})
	leave()
}

func (s isa) round() {
	s.function("round", "func(dst []int16, x []float64, factor float64) float64")
	dst, x, factor := integer(Param("dst").Base()), integer(Param("x").Base()), s.broadcast(address(Param("factor")))
	changes, most, least := s.zeros(2), s.repeated(math.MaxInt16), s.repeated(1<<32-math.MaxInt16)
	VCVTDQ2PD(most.AsX(), most)
	VCVTDQ2PD(least.AsX(), least)
	consume(integer(Param("x").Len()), 2*s.lanes, func() {
		wholes := s.vectors(2)
		for i, whole := range wholes {
			v, back := s.vector(), s.vector()
			VMULPD(Mem{Base: x, Disp: s.bytes(i)}, factor, v)
			VMINPD(most, v, whole)
			VMAXPD(least, whole, whole)
			VCVTPD2DQY(whole, whole.AsX())
			VCVTDQ2PD(whole.AsX(), back)
			VSUBPD(back, v, v)
			fma(v, v, changes[i])
		}
		VPACKSSDW(wholes[1].AsX(), wholes[0].AsX(), wholes[0].AsX())
		VMOVDQU(wholes[0].AsX(), Mem{Base: dst})
		advance(s.bytes(2), x)
		advance(4*s.lanes, dst)
	})
	VADDPD(changes[1], changes[0], changes[0])
	Store(s.across(changes[0], VADDPD).AsX(), ReturnIndex(0))
	leave()
}

func (s isa) dotShorts() {
	s.function("dotShorts", "func(a, b []int16) int32")
	a, b, sum := integer(Param("a").Base()), integer(Param("b").Base()), s.zeros(1)[0]
	consume(integer(Param("a").Len()), 4*s.lanes, func() {
		s.addShortProducts(s.load(Mem{Base: a}), Mem{Base: b}, sum)
		advance(s.bytes(1), a, b)
	})
	Store(s.total32(sum), ReturnIndex(0))
	leave()
}
