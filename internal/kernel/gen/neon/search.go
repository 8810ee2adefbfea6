package neon

import (
	"fmt"
	"math"
)

// The sizes agree with kernel.Geometry.
const (
	searchRows, probeVectors  = 4, 4
	screenRows, screenVectors = 6, 4
)

// nearest puts a probe in each lane and broadcasts the gallery, so no sum or minimum crosses lanes.
func nearest() {
	s := fieldsOf("s", "Search")
	gallery, left, galleryRow := integer(s("Gallery")), integer(s("Rows")), stride(s("GalleryRow"), 3)
	bestStep, rows := stride(s("BestStep"), 3), newRegisters(searchRows)
	probes, best, dims, prefixes, done, more := newRegister(), newRegister(), newRegister(), newRegister(), newRegister(), newRegister()
	const y, difference vector = 30, 31

	block := func(height, across int) {
		sums, xs := zeros(0, height*across), vectors(16, across)
		emit("MOVD %s, %s", gallery, rows[0])
		pointAtRows(rows[:height], galleryRow)
		emit("MOVD %s, %s", s("Probes"), probes)
		emit("MOVD %s, %s", s("Best"), best)
		emit("MOVD %s, %s", s("Dims"), dims)
		emit("MOVD %s, %s", s("Dims+8"), prefixes)
		emit("MOVD ZR, %s", done)
		repeat(prefixes, func() {
			emit("MOVD.P 8(%s), %s", dims, more)
			emit("SUBS %s, %s", done, more)
			unless("BLE", func() {
				emit("ADD %s, %s", more, done)
				repeat(more, func() {
					for j, x := range xs {
						whole.load(x, probes, 16*j)
					}
					for i := range height {
						emit("VLD1R.P 8(%s), [V%d.D2]", rows[i], y)
						for j, x := range xs {
							fsub(difference, x, y)
							fmla(sums[i*across+j], difference, difference)
						}
					}
					advance(16*across, probes)
				})
			})
			for j, least := range xs {
				whole.load(least, best, 16*j)
				for i := range height {
					fmin(least, least, sums[i*across+j])
				}
				whole.store(least, best, 16*j)
			}
			emit("ADD %s, %s", bestStep, best)
		})
		emit("ADD %s, %s, %s", galleryRow, rows[height-1], gallery)
		emit("SUB %s<<3, %s", done, gallery)
	}

	choose(integer(s("Width")), 2, probeVectors, func(across int) {
		consume(left, searchRows, func() { block(searchRows, across) })
		unlessZero(left, func() {
			choose(left, 1, searchRows-1, func(height int) { block(height, across) })
		})
	})
}

// screen puts a probe in each lane, as nearest does. The sums are in vectors 8 to 31, because only the first 16 can lend a 16-bit lane.
func screen() {
	const rowSize = 16 // of a kernel.ScreenRow
	s := fieldsOf("s", "Screen")
	gallery, step, rows := newRegisters(screenRows), stride(s("GalleryRow"), 1), integer(s("Rows"))
	probes, depth, at := newRegister(), newRegister(), newRegister()
	blocks, block := integer(s("Blocks")), newRegister()
	emit("MOVD %s, %s", s("Gallery"), gallery[0])
	least := vectors(0, screenVectors)
	const first, second, third vector = 4, 5, 6
	perProbe := func(v vector, field string, j int) vector {
		emit("FMOVQ %s, F%d", s(fmt.Sprint(field, "+", 16*j)), v)
		return v
	}

	closeBlock := func() {
		emit("MOVD %s, %s", s("Out"), at)
		emit("ADD %s<<5, %s", block, at) // a block has 32 bytes for each kernel.SpreadLanes probes
		emit("MOVBU %s, %s", s("Root"), block)
		emit("MOVW $%#x, %s", math.Float32bits(float32(math.Inf(1))), depth)
		zero(second)
		for j, v := range least {
			fadd32(v, v, perProbe(first, "Norm", j))
			fmax32(v, v, second)
			unlessZero(block, func() { fsqrt32(v, v) })
			whole.store(v, at, j%2*16)
			emit("VDUP %s, V%d.S4", depth, v)
			if j%2 == 1 {
				emit("ADD %s<<5, %s", blocks, at)
			}
		}
	}

	consume(integer(s("Rows+8")), screenRows, func() {
		sums := zeros(8, screenRows*screenVectors)
		pointAtRows(gallery, step)
		emit("MOVD %s, %s", s("Probes"), probes)
		emit("MOVD %s, %s", s("Depth"), depth)
		emit("MOVD ZR, %s", at)
		repeat(depth, func() {
			for j := range vector(2) { // the first coordinates of eight probes, and then their second ones
				emit("VLD2.P 32(%s), [V%d.H8, V%d.H8]", probes, 2*j, 2*j+1)
			}
			for i, row := range gallery {
				emit("FMOVS (%s)(%s), F%d", row, at, first)
				for coordinate, multiply := range [][2]instruction{smlalFirst, smlalSecond} {
					for j := range screenVectors {
						multiply[j%2](sums[i*screenVectors+j], vector(j/2*2+coordinate), first)
					}
				}
			}
			advance(4, at)
		})
		emit("ADD %s, %s, %s", step, gallery[screenRows-1], gallery[0])
		for j, v := range least {
			perProbe(v, "Least", j)
		}
		for i := range screenRows {
			emit("VLD2R (%s), [V%d.S4, V%d.S4]", rows, first, second) // its factor and its norm
			for j, sum := range sums[i*screenVectors:][:screenVectors] {
				scvtf32(sum, sum)
				fmul32(sum, sum, perProbe(third, "Scale", j))
				fmul32(sum, sum, first)
				fadd32(sum, sum, second)
				fmin32(least[j], least[j], sum)
			}
			emit("MOVW ScreenRow_Closes(%s), %s", rows, block)
			emit("CMP %s, %s", blocks, block)
			unless("BHS", closeBlock) // without a sign, -1 is past every block
			advance(rowSize, rows)
		}
		for j, v := range least {
			emit("FMOVQ F%d, %s", v, s(fmt.Sprint("Least+", 16*j)))
		}
	})
}

// spread transposes two rows of eight float32s at a time.
func spread() {
	dst, dstRow, src, to := integer(base("dst")), stride(argument("dstRow"), 3), integer(base("src")), newRegister()
	factor := broadcast(31, argument("factor"))
	const upper, lower, pairs, wide vector = 0, 1, 2, 3
	consume(integer(length("src")), 2*8, func() {
		emit("MOVD %s, %s", dst, to)
		for side := range 2 {
			whole.load(upper, src, 16*side)
			whole.load(lower, src, 32+16*side)
			for _, zip := range zip32 {
				zip(pairs, upper, lower)
				for _, convert := range fcvtl {
					convert(wide, pairs)
					fmul(wide, wide, factor)
					emit("VST1.P [V%d.D2], (%s)(%s)", wide, to, dstRow)
				}
			}
		}
		advance(64, src)
		advance(16, dst)
	})
}

func round() {
	dst, x, changes := integer(base("dst")), integer(base("x")), zeros(0, 4)
	factor, most := broadcast(31, argument("factor")), broadcast(30, argument("limit"))
	const least, v vector = 29, 28
	fneg(least, most)
	consume(integer(length("x")), 8, func() {
		rounded := vectors(4, 4)
		for i, r := range rounded {
			fmul(v, whole.load(v, x, 16*i), factor)
			fmin(r, v, most)
			fmax(r, r, least)
			frintn(r, r)
			fsub(v, v, r)
			fmla(changes[i], v, v)
			fcvtzs(r, r)
		}
		uzp32[0](rounded[0], rounded[0], rounded[1])
		uzp32[0](rounded[2], rounded[2], rounded[3])
		uzp16[0](v, rounded[0], rounded[2])
		whole.store(v, dst, 0)
		advance(64, x)
		advance(16, dst)
	})
	returnTotal(changes)
}

func dotShorts() {
	a, b, sums := integer(base("a")), integer(base("b")), zeros(0, 4)
	consume(integer(length("a")), 16, func() {
		for i := range 2 {
			x, y := whole.load(30, a, 16*i), whole.load(31, b, 16*i)
			smlal[0](sums[2*i], x, y)
			smlal[1](sums[2*i+1], x, y)
		}
		advance(32, a, b)
	})
	returnTotal32(sums)
}
