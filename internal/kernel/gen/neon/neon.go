// Package neon writes the kernels for arm64, which avo does not know. Each takes the signature of its form for amd64.
//
// General registers are handed out in turn, and each kernel numbers its own vectors.
package neon

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/mmcloughlin/avo/gotypes"
)

// Kernels are those that have a NEON form. The benchmark's section "portable" shows that the others need none.
var Kernels = map[string]func(){
	"mul": mul, "mulBytes": mulBytes, "mulWords": mulWords,
	"nearest": nearest, "screen": screen, "spread": spread, "round": round, "dotShorts": dotShorts,
	"dot": dot, "addDifference": addDifference, "axpy": axpy, "minusSqrt": minusSqrt, "widen": widen,
	"divide": func() { eachBy(fdiv) }, "scale": func() { eachBy(fmul) }, "addBytes": addBytes, "dotBytes": dotBytes,
	"highest": highest, "skipOutside": skipOutside, "levels": levels, "rivals": rivals,
	"addRows": addRows, "addSymmetric": addSymmetric, "transpose": transpose,
}

// The function that is being written.
var (
	text              strings.Builder
	signature         *gotypes.Signature
	registers, labels int
)

// Assembly returns the text of one of the [Kernels].
func Assembly(name, declaration string) string {
	var err error
	signature, err = gotypes.ParseSignature(regexp.MustCompile(`\*\w+`).ReplaceAllString(declaration, "uintptr"))
	if err != nil {
		panic(err)
	}
	text.Reset()
	registers, labels = 0, 0
	fmt.Fprintf(&text, "\nTEXT ·%sNEON(SB), NOSPLIT, $0-%d\n", name, signature.Bytes())
	Kernels[name]()
	emit("RET")
	return text.String()
}

func emit(format string, operands ...any) { fmt.Fprintf(&text, "\t"+format+"\n", operands...) }

type (
	register uint8
	vector   uint8
)

func newRegister() register {
	const reserved = 18 // for the operating system
	if registers == reserved {
		panic("out of registers")
	}
	registers++
	return register(registers - 1)
}

func (r register) String() string { return fmt.Sprint("R", uint8(r)) }

// vectors returns n vectors in a row.
func vectors(first vector, n int) []vector {
	vs := make([]vector, n)
	for i := range vs {
		vs[i] = first + vector(i)
	}
	return vs
}

func zeros(first vector, n int) []vector {
	vs := vectors(first, n)
	for _, v := range vs {
		zero(v)
	}
	return vs
}

func address(c gotypes.Component) string {
	basic, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr.Asm()
}

// These return the places of the kernel's arguments and results.
func argument(name string) string { return address(signature.Params().Lookup(name)) }
func base(name string) string     { return address(signature.Params().Lookup(name).Base()) }
func length(name string) string   { return address(signature.Params().Lookup(name).Len()) }
func result(i int) string         { return address(signature.Results().At(i)) }

// fieldsOf returns a function that gives the place of a field of the struct that an argument points to.
// A slice's length is at "Name+8".
func fieldsOf(name, typeName string) func(field string) string {
	pointer := integer(argument(name))
	return func(field string) string { return fmt.Sprintf("%s_%s(%s)", typeName, field, pointer) }
}

// integer loads an int or a pointer, or copies a register.
func integer(from string) register {
	r := newRegister()
	emit("MOVD %s, %s", from, r)
	return r
}

// stride loads a count of elements as a count of bytes, of which each has 1<<shift.
func stride(from string, shift int) register {
	r := integer(from)
	emit("LSL $%d, %s", shift, r)
	return r
}

// pointAtRows sets each register after the first to step more than the one before.
func pointAtRows(rows []register, step register) {
	for i := 1; i < len(rows); i++ {
		emit("ADD %s, %s, %s", step, rows[i-1], rows[i])
	}
}

func newRegisters(n int) []register {
	rs := make([]register, n)
	for i := range rs {
		rs[i] = newRegister()
	}
	return rs
}

// broadcast fills v with a float64.
func broadcast(v vector, from string) vector {
	emit("FMOVD %s, F%d", from, v)
	emit("VDUP V%d.D[0], V%[1]d.D2", v)
	return v
}

// A width is the number of bytes that are moved to or from a vector. A load clears the rest of the vector.
type width int

const whole, half, quarter width = 16, 8, 4

var moves = map[width]string{whole: "FMOVQ", half: "FMOVD", quarter: "FMOVS"}

func (w width) load(v vector, from register, offset int) vector {
	emit("%s %d(%s), F%d", moves[w], offset, from, v)
	return v
}

func (w width) store(v vector, to register, offset int) {
	emit("%s F%d, %d(%s)", moves[w], v, offset, to)
}

func advance(bytes int, pointers ...register) {
	for _, p := range pointers {
		emit("ADD $%d, %s", bytes, p)
	}
}

func label() string {
	labels++
	return fmt.Sprint("label", labels)
}

func place(label string) { fmt.Fprintf(&text, "%s:\n", label) }

// unless emits body, which is skipped if the branch is taken.
func unless(branch string, body func()) {
	skip := label()
	emit("%s %s", branch, skip)
	body()
	place(skip)
}

// unlessZero emits body, which is skipped if r is zero. It leaves the flags alone.
func unlessZero(r register, body func()) { unless(fmt.Sprintf("CBZ %s,", r), body) }

// repeat emits a loop that runs body n times, at least once, and leaves n zero.
func repeat(n register, body func()) {
	top := label()
	place(top)
	body()
	emit("SUBS $1, %s", n)
	emit("BNE %s", top)
}

// consume emits a loop that runs body, and takes step from n, for as long as n is at least step.
func consume(n register, step int, body func()) {
	emit("SUBS $%d, %s", step, n)
	unless("BLT", func() {
		top := label()
		place(top)
		body()
		emit("SUBS $%d, %s", step, n)
		emit("BGE %s", top)
	})
	advance(step, n)
}

// choose emits body(1) to body(most), and runs the first for which n is at most unit times its argument, or else the last.
func choose(n register, unit, most int, body func(int)) {
	done := label()
	for i := most; i > 1; i-- {
		emit("CMP $%d, %s", unit*(i-1), n)
		unless("BLE", func() {
			body(i)
			emit("B %s", done)
		})
	}
	body(1)
	place(done)
}

// fold combines the vectors into the first, and returns that.
func fold(op instruction, vs []vector) vector {
	for n := len(vs) / 2; n > 0; n /= 2 {
		for i := range n {
			op(vs[i], vs[i], vs[n+i])
		}
	}
	return vs[0]
}
