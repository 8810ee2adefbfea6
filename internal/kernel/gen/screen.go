package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// repeated returns a vector with the same 32 bits in every lane.
func (s isa) repeated(bits uint32) VecVirtual { return s.repeatedFrom(U32(bits)) }

// repeatedFrom takes the bits from a constant or an argument. They pass through a register,
// because go vet takes VPBROADCASTD of an argument for a read of eight bytes.
func (s isa) repeatedFrom(bits Op) VecVirtual {
	r, v := GP32(), s.vector()
	MOVL(bits, r)
	VMOVD(r, v.AsX())
	VPBROADCASTD(v.AsX(), v)
	return v
}

func (s isa) broadcast32(m Mem) VecVirtual {
	v := s.vector()
	VBROADCASTSS(m, v)
	return v
}

// loadShorts is load for integers. Some CPUs add integers slowly if they were loaded as floats.
func (s isa) loadShorts(m Mem) VecVirtual {
	v := s.vector()
	if s.wide() {
		VMOVDQU64(m, v)
	} else {
		VMOVDQU(m, v)
	}
	return v
}

// broadcastShorts is likewise broadcast32 for a pair of int16s.
func (s isa) broadcastShorts(m Mem) VecVirtual {
	v := s.vector()
	VPBROADCASTD(m, v)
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

// addFolded takes the first halves xs and a, and the second halves ys and b, of the probes and of one row.
// One vector in three is multiplied in the plain way, which keeps the multipliers and the adders equally busy.
func addFolded(s isa, xs, ys []VecVirtual, a, b VecVirtual, sums []VecVirtual) {
	s.addShortProducts(a, xs[0], sums[0])
	s.addShortProducts(b, ys[0], sums[0])
	for j := 1; j < len(xs); j++ {
		left, right := s.vector(), s.vector()
		VPADDW(b, xs[j], left)
		VPADDW(a, ys[j], right)
		s.addShortProducts(left, right, sums[j])
	}
}

// screen puts a probe in each lane and broadcasts the gallery, as nearest does.
// If folded is set, all but the first vector of probes use Winograd's form: see kernel.Screen.
func screen(s isa, folded bool) {
	name, height := "screen", s.screenRows
	if folded {
		name, height = "screenFolded", 6 // the second half of each point takes the registers of two rows
	}
	s.function(name, "func(s *Screen)")
	const rowSize = 16 // of a kernel.ScreenRow
	t := Dereference(Param("s"))
	perProbe := func(field string, vector int) Mem { return address(t.Field(field).Index(0)).Offset(s.bytes(vector)) }
	gallery, step := integer(t.Field("Gallery").Base()), integer(t.Field("GalleryRow"))
	ADDQ(step, step)
	rowOf, rows := rowsAt(step, height), integer(t.Field("Rows").Base())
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

	loadProbes := func(at Mem) []VecVirtual {
		xs := make([]VecVirtual, len(least))
		for j := range xs {
			xs[j] = s.loadShorts(at.Offset(s.bytes(j)))
		}
		return xs
	}
	consume(integer(t.Field("Rows").Len()), height, func() {
		sums, at, probes, depth := s.zeros(height*len(least)), clone(gallery), integer(t.Field("Probes").Base()), integer(t.Field("Depth"))
		for range height / 2 {
			LEAQ(Mem{Base: gallery, Index: step, Scale: 2}, gallery)
		}
		ahead := clone(gallery)     // the next rows are fetched while these are summed
		var later, toLater Register // the second halves of the rows, and the way to those of the probes
		if folded {
			later, toLater = GP64(), GP64()
			SHRQ(U8(1), depth)
			LEAQ(Mem{Base: at, Index: depth, Scale: 4}, later)
			IMUL3Q(U32(s.bytes(len(least))), depth, toLater)
		}
		repeat(depth, func() {
			xs, fetched := loadProbes(Mem{Base: probes}), 4*height
			if folded {
				ys := loadProbes(Mem{Base: probes, Index: toLater, Scale: 1})
				for i := range height {
					addFolded(s, xs, ys, s.broadcastShorts(rowOf(at, i)), s.broadcastShorts(rowOf(later, i)), sums[i*len(xs):])
				}
				advance(4, later)
				fetched *= 2
			} else {
				for i := range height {
					pair := s.broadcastShorts(rowOf(at, i))
					for j, x := range xs {
						s.addShortProducts(pair, x, sums[i*len(xs)+j])
					}
				}
			}
			PREFETCHT1(Mem{Base: ahead})
			advance(fetched, ahead)
			advance(s.bytes(len(xs)), probes)
			advance(4, at)
		})
		for i := range height {
			row := Mem{Base: rows, Disp: i * rowSize}
			for j := 1; folded && j < len(least); j++ {
				sum := sums[i*len(least)+j]
				VPSUBD(perProbe("Cross", j), sum, sum)
				VPSUBD_BCST(row.Offset(12), sum, sum)
			}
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
		advance(height*rowSize, rows)
	})
	for j := range least {
		VMOVUPS(least[j], perProbe("Least", j))
	}
	leave()
}

// spread transposes four rows of eight float32s at a time. Each half of a vector holds a 4 x 4 transposition of its own.
func spread(s isa) {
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

func round(s isa) {
	s.function("round", "func(dst []int16, x []float64, factor, limit float64) float64")
	dst, x, factor := integer(Param("dst").Base()), integer(Param("x").Base()), s.broadcast(address(Param("factor")))
	changes, most, least := s.zeros(2), s.broadcast(address(Param("limit"))), s.zeros(1)[0]
	VSUBPD(most, least, least)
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

func dotShorts(s isa) {
	s.function("dotShorts", "func(a, b []int16) int32")
	a, b, sum := integer(Param("a").Base()), integer(Param("b").Base()), s.zeros(1)[0]
	consume(integer(Param("a").Len()), 4*s.lanes, func() {
		s.addShortProducts(s.load(Mem{Base: a}), Mem{Base: b}, sum)
		advance(s.bytes(1), a, b)
	})
	Store(s.total32(sum), ReturnIndex(0))
	leave()
}
