package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// arithmetic is what sets one tile kernel apart from the others.
type arithmetic struct {
	field       string // of kernel.Tile, that holds B
	elementSize int    // of B, in bytes
	ragged      bool   // B's rows may end within a vector

	load       func(b Mem) VecVirtual
	accumulate func(a, b, sum VecVirtual)
	toFloats   func(sum VecVirtual) // nil if the sums are floats
}

func fma(a, b, sum VecVirtual) { VFMADD231PD(b, a, sum) }

func mul(s isa) {
	s.function("mul", "func(t *Tile)")
	tile(s, arithmetic{field: "B", elementSize: 8, ragged: true, load: s.load, accumulate: fma})
}

func mulBytes(s isa) {
	s.function("mulBytes", "func(t *Tile)")
	tile(s, arithmetic{field: "Bytes", elementSize: 1, accumulate: fma, load: func(b Mem) VecVirtual {
		v := s.vector()
		if s.wide() {
			VPMOVZXBQ(b, v)
			VCVTQQ2PD(v, v)
		} else {
			VPMOVZXBD(b, v.AsX())
			VCVTDQ2PD(v.AsX(), v)
		}
		return v
	}})
}

// mulWords keeps two 32-bit sums in each 64-bit lane, and adds them at the end.
func mulWords(s isa) {
	s.function("mulWords", "func(t *Tile)")
	words := arithmetic{field: "B", elementSize: 8}
	if s.wide() {
		bits, signs := GP32(), s.vector()
		MOVL(U32(0x80808080), bits)
		VPBROADCASTD(bits, signs)
		words.load = func(b Mem) VecVirtual { // each pixel less 128, as a signed byte
			v := s.vector()
			VPXORQ(b, signs, v)
			return v
		}
		words.accumulate = func(a, b, sum VecVirtual) { VPDPBUSD(b, a, sum) }
		words.toFloats = func(sum VecVirtual) {
			upper := s.vector()
			VPSRLQ(U8(32), sum, upper)
			VPADDD(upper, sum, sum)
			VPMOVQD(sum, sum.AsY())
			VCVTDQ2PD(sum.AsY(), sum)
		}
	} else {
		words.load = s.load
		words.accumulate = func(a, b, sum VecVirtual) {
			products := s.vector()
			VPMADDWD(b, a, products)
			VPADDD(products, sum, sum)
		}
		words.toFloats = func(sum VecVirtual) {
			upper := XMM()
			VEXTRACTI128(U8(1), sum, upper)
			VPHADDD(upper, sum.AsX(), sum.AsX())
			VCVTDQ2PD(sum.AsX(), sum)
		}
	}
	tile(s, words)
}

// tile emits a loop over the depth for each shape of tile, so that an edge costs only its own work.
// Each step multiplies a broadcast element of each row of A by the vectors of one row of B.
func tile(s isa, op arithmetic) {
	t := Dereference(Param("t"))
	prefetchTile(s, t)
	a, aStep, depth := integer(t.Field("A").Base()), stride(t.Field("AStep")), integer(t.Field("Depth"))
	rowOf, ahead := rowsAt(stride(t.Field("ARow")), s.tileRows), integer(t.Field("Ahead"))
	b, bStep := integer(t.Field(op.field).Base()), integer(t.Field("BStep"))
	IMUL3Q(U8(op.elementSize), bStep, bStep)

	choose(integer(t.Field("Cols")), s.lanes, s.tileVectors, func(vectors int) {
		var mask Register
		if op.ragged {
			mask = s.firstLanes(lastLanes(s, t, vectors))
		}
		sums := s.zeros(s.tileRows * vectors)
		choose(integer(t.Field("Rows")), 1, s.tileRows, func(rows int) {
			repeat(depth, func() {
				bs := make([]VecVirtual, vectors)
				for j := range bs {
					at := Mem{Base: b, Disp: j * s.lanes * op.elementSize}
					if op.ragged && j == vectors-1 {
						bs[j] = s.loadMasked(at, mask)
					} else {
						bs[j] = op.load(at)
					}
				}
				for i := range rows {
					element := s.broadcast(rowOf(a, i))
					for j := range bs {
						op.accumulate(element, bs[j], sums[i*vectors+j])
					}
				}
				PREFETCHT1(Mem{Base: a, Index: ahead, Scale: 8})
				ADDQ(aStep, a)
				ADDQ(bStep, b)
			})
		})
		storeTile(s, t, op, sums, vectors)
	})
	leave()
}

// lastLanes returns the number of columns in the last of a tile's vectors.
func lastLanes(s isa, t gotypes.Component, vectors int) Register {
	n := integer(t.Field("Cols"))
	SUBQ(U32((vectors-1)*s.lanes), n)
	return n
}

// prefetchTile asks for C, which then arrives while the sums are made.
func prefetchTile(s isa, t gotypes.Component) {
	c, cRow := integer(t.Field("C").Base()), stride(t.Field("CRow"))
	repeat(integer(t.Field("Rows")), func() {
		for at := 0; at <= s.bytes(s.tileVectors); at += 64 {
			PREFETCHT0(Mem{Base: c, Disp: at})
		}
		ADDQ(cRow, c)
	})
}

// storeTile sets C to Alpha sums + Beta C, row by row until the tile's rows run out.
func storeTile(s isa, t gotypes.Component, op arithmetic, sums []VecVirtual, vectors int) {
	c, cRow, rows := integer(t.Field("C").Base()), stride(t.Field("CRow")), integer(t.Field("Rows"))
	lanes := lastLanes(s, t, vectors)
	mask, alpha := s.firstLanes(lanes), s.broadcast(address(t.Field("Alpha")))
	betaBits := GP64()
	MOVQ(address(t.Field("Beta")), betaBits)
	ADDQ(betaBits, betaBits) // drops the sign, so that -0 is zero too

	last, done := vectors-1, label("stored")
	at := func(j int) Mem { return Mem{Base: c, Disp: s.bytes(j)} }
	for i := range s.tileRows {
		row := sums[i*vectors:][:vectors]
		for _, sum := range row {
			if op.toFloats != nil {
				op.toFloats(sum)
			}
			VMULPD(alpha, sum, sum)
		}
		TESTQ(betaBits, betaBits)
		unless(JZ, func() {
			beta := s.broadcast(address(t.Field("Beta")))
			for j, sum := range row[:last] {
				VFMADD231PD(at(j), beta, sum)
			}
			fma(beta, s.loadMasked(at(last), mask), row[last])
		})
		for j, sum := range row[:last] {
			VMOVUPD(sum, at(j))
		}
		if s.wide() {
			s.storeMasked(row[last], mask, at(last))
		} else { // AMD's masked AVX2 store is slow, so a whole vector avoids it
			choose(lanes, s.lanes-1, 2, func(n int) {
				if n == 2 {
					VMOVUPD(row[last], at(last))
				} else {
					s.storeMasked(row[last], mask, at(last))
				}
			})
		}
		ADDQ(cRow, c)
		DECQ(rows)
		JZ(done)
	}
	place(done)
	NOP()
}
