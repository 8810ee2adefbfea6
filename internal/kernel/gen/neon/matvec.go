package neon

// addRows holds a run of dst in registers while all the rows pass.
func addRows() {
	dst, left, rows, step := integer(base("dst")), integer(length("dst")), integer(base("rows")), stride(argument("step"), 3)
	for _, values := range []int{4 * unroll, unroll, 2, 1} {
		w, sums := width(8*min(values, 2)), vectors(0, (values+1)/2)
		consume(left, values, func() {
			for j, sum := range sums {
				w.load(sum, dst, 16*j)
			}
			coef, row := integer(base("coef")), integer(rows.String())
			repeat(integer(length("coef")), func() {
				half.load(constant, coef, 0)
				for j, sum := range sums {
					fmlaFirst(sum, w.load(x, row, 16*j), constant)
				}
				emit("ADD %s, %s", step, row)
				advance(8, coef)
			})
			for j, sum := range sums {
				w.store(sum, dst, 16*j)
			}
			advance(8*values, dst, rows)
		})
	}
}

// addSymmetric reads each strip once, for its rows' inner products with x and for its columns' sums into y.
func addSymmetric() {
	const strip = 4 // kernel.StripRows
	a := fieldsOf("a", "Block")
	corner, step, cols := integer(a("Data")), stride(a("Stride"), 3), integer(a("Cols"))
	firstX, firstY := integer(base("x")), integer(base("y"))
	consume(integer(a("Rows")), strip, func() {
		rows := append([]register{integer(corner.String())}, newRegisters(strip-1)...)
		pointAtRows(rows, step)
		atX, atY, sums, weights := integer(firstX.String()), integer(firstY.String()), zeros(0, 2*strip), vectors(8, strip)
		emit("VLD4R (%s), [V%d.D2, V%d.D2, V%d.D2, V%d.D2]", atX, weights[0], weights[1], weights[2], weights[3])
		take := func(values int, mirrored bool) {
			w := width(8 * min(values, 2))
			for j := range (values + 1) / 2 {
				w.load(x, atX, 16*j)
				w.load(y, atY, 16*j)
				for i, row := range rows {
					fmla(sums[2*i+j], w.load(constant, row, 16*j), x)
					fmla(y, constant, weights[i])
				}
				if mirrored {
					w.store(y, atY, 16*j)
				}
			}
			advance(8*values, append(rows, atX, atY)...)
		}
		take(strip, false) // the square on the diagonal has both its halves
		emit("SUB $%d, %s", strip, cols)
		left := integer(cols.String())
		consume(left, 4, func() { take(4, true) })
		consume(left, 1, func() { take(1, true) })
		for j := range strip / 2 {
			faddp(x, fold(fadd, sums[4*j:][:2]), fold(fadd, sums[4*j+2:][:2]))
			fadd(y, whole.load(y, firstY, 16*j), x)
			whole.store(y, firstY, 16*j)
		}
		emit("ADD %s<<2, %s", step, corner)
		advance(8*strip, corner, firstX, firstY)
	})
}

// transpose moves blocks of 2 x 2. An odd last row or column is taken with the one before it.
func transpose() {
	dst, dstRow := integer(base("dst")), stride(argument("dstRow"), 3)
	src, srcRow := integer(base("src")), stride(argument("srcRow"), 3)
	eachPair := func(count string, body func(first register)) {
		last, first, top := integer(count), integer("ZR"), label()
		emit("SUB $2, %s", last)
		place(top)
		emit("CMP %s, %s", last, first)
		emit("CSEL LT, %s, %s, %[1]s", first, last)
		body(first)
		emit("CMP %s, %s", last, first)
		advance(2, first)
		emit("BLT %s", top)
	}
	eachPair(argument("cols"), func(j register) {
		eachPair(argument("rows"), func(i register) {
			from, to := newRegister(), newRegister()
			emit("MADD %s, %s, %s, %s", srcRow, src, i, from)
			emit("ADD %s<<3, %s", j, from)
			emit("MADD %s, %s, %s, %s", dstRow, dst, j, to)
			emit("ADD %s<<3, %s", i, to)
			for _, v := range []vector{x, y} {
				emit("VLD1.P (%s)(%s), [V%d.D2]", from, srcRow, v)
			}
			for side := range 2 {
				emit("VZIP%d V%d.D2, V%d.D2, V%d.D2", side+1, y, x, constant)
				emit("VST1.P [V%d.D2], (%s)(%s)", constant, to, dstRow)
			}
		})
	})
}
