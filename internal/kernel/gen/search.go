package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// searchRows is the number of gallery rows that share each load of the probes.
const searchRows = 4

// nearest puts a probe in each lane and broadcasts the gallery, so no sum or minimum crosses lanes.
func nearest(s isa) {
	s.function("nearest", "func(s *Search)")
	search := Dereference(Param("s"))
	gallery, left := integer(search.Field("Gallery").Base()), integer(search.Field("Rows"))
	galleryRow := stride(search.Field("GalleryRow"))
	rowOf := rowsAt(galleryRow, searchRows)

	block := func(rows, vectors int) {
		sums := s.zeros(rows * vectors)
		probes, best := integer(search.Field("Probes").Base()), integer(search.Field("Best").Base())
		dims, at, end := integer(search.Field("Dims").Base()), clone(gallery), GP64()
		repeat(integer(search.Field("Dims").Len()), func() {
			MOVQ(Mem{Base: dims}, end)
			LEAQ(Mem{Base: gallery, Index: end, Scale: 8}, end)
			CMPQ(at, end)
			unless(JGE, func() {
				top := label("coordinate")
				place(top)
				addSquares(s, sums, vectors, probes, func(i int) Mem { return rowOf(at, i) })
				advance(s.bytes(vectors), probes)
				advance(8, at)
				CMPQ(at, end)
				JLT(top)
			})
			for j := range vectors {
				slot := Mem{Base: best, Disp: s.bytes(j)}
				least := s.load(slot)
				for i := range rows {
					VMINPD(least, sums[i*vectors+j], least)
				}
				VMOVUPD(least, slot)
			}
			LEAQ(Mem{Base: best, Index: integer(search.Field("BestStep")), Scale: 8}, best)
			advance(8, dims)
		})
	}

	choose(integer(search.Field("Width")), s.lanes, s.probeVectors, func(vectors int) {
		consume(left, searchRows, func() {
			block(searchRows, vectors)
			LEAQ(Mem{Base: gallery, Index: galleryRow, Scale: searchRows}, gallery)
		})
		TESTQ(left, left)
		unless(JZ, func() {
			choose(left, 1, searchRows-1, func(rows int) { block(rows, vectors) })
		})
	})
	leave()
}

// reaches is nearest for the point of a box that is nearest to each probe.
func reaches(s isa) {
	s.function("reaches", "func(s *Search, low, high []float64) bool")
	search, found := Dereference(Param("s")), GP32()
	probes, best := integer(search.Field("Probes").Base()), integer(search.Field("Best").Base())
	low, high := integer(Param("low").Base()), integer(Param("high").Base())
	choose(integer(search.Field("Width")), s.lanes, s.probeVectors, func(vectors int) {
		sums := s.zeros(vectors)
		repeat(integer(Param("low").Len()), func() {
			least, most := s.broadcast(Mem{Base: low}), s.broadcast(Mem{Base: high})
			for j, sum := range sums {
				x, nearest := s.load(Mem{Base: probes, Disp: s.bytes(j)}), s.vector()
				VMAXPD(least, x, nearest)
				VMINPD(most, nearest, nearest)
				VSUBPD(nearest, x, x)
				fma(x, x, sum)
			}
			advance(s.bytes(vectors), probes)
			advance(8, low, high)
		})
		for j, sum := range sums { // the sign of sum - best
			VSUBPD(Mem{Base: best, Disp: s.bytes(j)}, sum, sum)
			if j > 0 {
				VORPD(sum, sums[0], sums[0])
			}
		}
		VMOVMSKPD(s.fold(sums[0], VORPD), found)
	})
	answer := GP8()
	TESTL(found, found)
	SETNE(answer)
	Store(answer, ReturnIndex(0))
	leave()
}

// addSquares adds one coordinate's squared differences to sums, which has a row of vectors for each gallery row.
func addSquares(s isa, sums []VecVirtual, vectors int, probes Register, row func(i int) Mem) {
	xs := make([]VecVirtual, vectors)
	for j := range xs {
		xs[j] = s.load(Mem{Base: probes, Disp: s.bytes(j)})
	}
	for i := range len(sums) / vectors {
		y := s.broadcast(row(i))
		for j, x := range xs {
			difference := s.vector()
			VSUBPD(y, x, difference)
			fma(difference, difference, sums[i*vectors+j])
		}
	}
}

// squaredDistance sums one coordinate after another, as each lane of nearest does.
func squaredDistance(s isa) {
	s.function("squaredDistance", "func(a, b []float64) float64")
	a, b, sum, difference := integer(Param("a").Base()), integer(Param("b").Base()), s.zeros(1)[0].AsX(), XMM()
	consume(integer(Param("a").Len()), 1, func() {
		VMOVSD(Mem{Base: a}, difference)
		VSUBSD(Mem{Base: b}, difference, difference)
		VFMADD231SD(difference, difference, sum)
		advance(8, a, b)
	})
	Store(sum, ReturnIndex(0))
	leave()
}
