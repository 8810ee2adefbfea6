package neon

// unroll is the number of vectors that a long loop takes at once: enough to hide an addition's latency.
const unroll = 8

// A long loop's sums start at vector 0. These hold what it has just read, and a constant.
const x, y, constant vector = 29, 30, 31

// A cursor is at the same place in each of a kernel's slices, which it knows by name.
type cursor struct {
	pointers map[string]register
	width    width
	offset   int
}

func (c cursor) load(v vector, slice string) vector {
	return c.width.load(v, c.pointers[slice], c.offset)
}
func (c cursor) store(v vector, slice string) { c.width.store(v, c.pointers[slice], c.offset) }

// eachVector walks slices of float64s, for the length of the first. It gives body the place of each vector
// within the unrolled loop. An odd last value comes with a zero.
func eachVector(slices []string, body func(i int, at cursor)) {
	left, pointers := integer(length(slices[0])), map[string]register{}
	for _, name := range slices {
		pointers[name] = integer(base(name))
	}
	for _, values := range []int{2 * unroll, 2, 1} {
		consume(left, values, func() {
			for i := range (values + 1) / 2 {
				body(i, cursor{pointers, width(8 * min(values, 2)), 16 * i})
			}
			for _, name := range slices {
				advance(8*values, pointers[name])
			}
		})
	}
}

// returnTotal gives the sum of all the lanes as the kernel's result.
func returnTotal(sums []vector) {
	total := fold(fadd, sums)
	faddp(total, total, total)
	emit("FMOVD F%d, %s", total, result(0))
}

func returnTotal32(sums []vector) {
	total := fold(add32, sums)
	addv32(total, total)
	emit("FMOVS F%d, %s", total, result(0))
}

func dot() {
	sums := zeros(0, unroll)
	eachVector([]string{"a", "b"}, func(i int, at cursor) { fmla(sums[i], at.load(x, "a"), at.load(y, "b")) })
	returnTotal(sums)
}

// addDifference sums its squares in the order of dot.
func addDifference() {
	squares := zeros(0, unroll)
	eachVector([]string{"a", "b", "sum"}, func(i int, at cursor) {
		fsub(x, at.load(x, "a"), at.load(y, "b"))
		fmla(squares[i], x, x)
		fadd(x, x, at.load(y, "sum"))
		at.store(x, "sum")
	})
	returnTotal(squares)
}

func axpy() {
	alpha := broadcast(constant, argument("alpha"))
	eachVector([]string{"x", "y"}, func(_ int, at cursor) {
		fmla(at.load(y, "y"), alpha, at.load(x, "x"))
		at.store(y, "y")
	})
}

// eachBy multiplies or divides each value by the same number.
func eachBy(op instruction) {
	by := broadcast(constant, argument("by"))
	eachVector([]string{"x"}, func(_ int, at cursor) {
		op(x, at.load(x, "x"), by)
		at.store(x, "x")
	})
}

func minusSqrt() {
	zero(constant)
	eachVector([]string{"x"}, func(_ int, at cursor) {
		fsqrt(x, at.load(x, "x"))
		fsub(x, constant, x)
		at.store(x, "x")
	})
}

func widen() {
	dst, src, left := integer(base("dst")), integer(base("src")), integer(length("src"))
	for _, count := range []int{unroll, 1} {
		consume(left, 2*count, func() {
			for i := range count {
				fcvtl[0](x, half.load(x, src, 8*i))
				whole.store(x, dst, 16*i)
			}
			advance(8*count, src)
			advance(16*count, dst)
		})
	}
}

func addBytes() {
	sums, pix, left := integer(base("sums")), integer(base("pix")), integer(length("pix"))
	for _, w := range []width{whole, quarter} {
		consume(left, int(w), func() {
			w.load(constant, pix, 0)
			for i := range int(w) / 4 {
				if i%2 == 0 {
					uxtl8[i/2](x, constant)
				}
				uaddw[i%2](y, whole.load(y, sums, 16*i), x)
				whole.store(y, sums, 16*i)
			}
			advance(int(w), pix)
			advance(4*int(w), sums)
		})
	}
}

func dotBytes() {
	a, b, left, sums := integer(base("a")), integer(base("b")), integer(length("a")), zeros(0, 4)
	consume(left, 16*len(sums), func() {
		for i, sum := range sums {
			udot(sum, whole.load(x, a, 16*i), whole.load(y, b, 16*i))
		}
		advance(16*len(sums), a, b)
	})
	consume(left, 8, func() {
		udot(sums[0], half.load(x, a, 0), half.load(y, b, 0))
		advance(8, a, b)
	})
	returnTotal32(sums)
}
