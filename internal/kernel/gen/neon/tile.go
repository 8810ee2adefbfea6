package neon

// A tile's sums are in vectors 0 to 23, a row of B in 24 to 27, and an element of A in 31. The sizes agree with kernel.Geometry.
const (
	tileRows, tileVectors        = 6, 4
	firstOfB, spare       vector = 24, 28
	elementOfA            vector = 31
)

// arithmetic is what sets one tile kernel apart from the others.
type arithmetic struct {
	field    string // of kernel.Tile, that holds B
	shift    int    // an element of B has 1<<shift bytes
	colsStep int    // B is read in runs of so many columns

	load       func(b register, cols int) []vector
	accumulate func(sum, b vector, j int) // adds elementOfA times b, the jth vector of its row
	toFloats   func(row []vector)         // nil if the sums are floats
}

func fma(sum, b vector, _ int) { fmlaFirst(sum, b, elementOfA) }

func mul() {
	tile(arithmetic{field: "B", shift: 3, colsStep: 1, accumulate: fma, load: func(b register, cols int) []vector {
		bs := vectors(firstOfB, (cols+1)/2)
		for j, v := range bs {
			width(8*min(2, cols-2*j)).load(v, b, 16*j)
		}
		return bs
	}})
}

func mulBytes() {
	emit("VMOVQ $0xffffffffffffff00, $0xffffffffffffff01, V%d", spare) // where each of two bytes goes in its own lane
	tile(arithmetic{field: "Bytes", colsStep: 2, accumulate: fma, load: func(b register, cols int) []vector {
		bs := vectors(firstOfB, cols/2)
		for j, v := range bs {
			loadShort(v, b, 2*j)
			emit("VTBL V%d.B16, [V%d.B16], V%[2]d.B16", spare, v)
			ucvtf(v, v)
		}
		return bs
	}})
}

// mulWords parts the words of four columns into a vector of their first four pixels and one of their last four.
// Each has its own sums, which are added at the end.
func mulWords() {
	load := func(b register, cols int) []vector {
		bs := vectors(firstOfB, (cols+3)/4*2)
		for j := 0; j < len(bs); j += 2 {
			whole.load(spare, b, 16*j)
			if 2*j+2 < cols {
				whole.load(spare+1, b, 16*j+16)
			}
			uzp32[0](bs[j], spare, spare+1)
			uzp32[1](bs[j+1], spare, spare+1)
		}
		return bs
	}
	accumulate := func(sum, b vector, j int) { udotLane[j%2](sum, b, elementOfA) }
	tile(arithmetic{field: "B", shift: 3, colsStep: 2, load: load, accumulate: accumulate, toFloats: func(row []vector) {
		for j, sum := range row {
			if j%2 == 0 {
				add32(spare, sum, row[j+1])
			}
			uxtl32[j%2](sum, spare)
			ucvtf(sum, sum)
		}
	}})
}

// tile emits a loop over the depth for each shape of tile, so that an edge costs only its own work.
// Each step multiplies an element of each row of A by the vectors of one row of B.
func tile(op arithmetic) {
	t := fieldsOf("t", "Tile")
	rows, cols, depth := integer(t("Rows")), integer(t("Cols")), integer(t("Depth"))
	a, aStep, at := append([]register{integer(t("A"))}, newRegisters(tileRows-1)...), stride(t("AStep"), 3), integer("ZR")
	b, bStep, step := integer(t(op.field)), stride(t("BStep"), op.shift), stride(t("ARow"), 3)
	pointAtRows(a, step)
	sums := zeros(0, tileRows*tileVectors)
	choose(cols, op.colsStep, 2*tileVectors/op.colsStep, func(runs int) {
		choose(rows, 1, tileRows, func(height int) {
			repeat(depth, func() {
				bs := op.load(b, runs*op.colsStep)
				for i := range height {
					emit("FMOVD (%s)(%s), F%d", a[i], at, elementOfA)
					for j, v := range bs {
						op.accumulate(sums[i*tileVectors+j], v, j)
					}
				}
				emit("ADD %s, %s", aStep, at)
				emit("ADD %s, %s", bStep, b)
			})
		})
	})
	storeTile(t, op, rows, cols)
}

// storeTile sets C to Alpha sums + Beta C, row by row until the tile's rows run out.
func storeTile(t func(string) string, op arithmetic, rows, cols register) {
	registers = 3 // all are free again, but for the tile and its shape
	c, cRow := integer(t("C")), stride(t("CRow"), 3)
	betaBits := stride(t("Beta"), 1) // without the sign, so that -0 is zero too
	alpha, beta, done := broadcast(firstOfB, t("Alpha")), broadcast(firstOfB+1, t("Beta")), label()
	for i := range vector(tileRows) {
		row := vectors(i*tileVectors, tileVectors)
		if op.toFloats != nil {
			op.toFloats(row)
		}
		for j, sum := range row {
			put := func(w width) {
				unlessZero(betaBits, func() { fmla(sum, beta, w.load(spare, c, 16*j)) })
				w.store(sum, c, 16*j)
			}
			fmul(sum, sum, alpha)
			emit("CMP $%d, %s", 2*j+1, cols)
			unless("BLE", func() { put(whole) })
			unless("BNE", func() { put(half) })
		}
		emit("ADD %s, %s", cRow, c)
		emit("SUBS $1, %s", rows)
		emit("BEQ %s", done)
	}
	place(done)
}

// loadShort loads two bytes, which Go's assembler cannot.
func loadShort(v vector, from register, offset int) {
	emit("WORD $%#08x // ldr h%d, [x%d, %d]", 0x7d400000|offset/2<<10|int(from)<<5|int(v), v, from, offset)
}
