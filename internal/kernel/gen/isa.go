package main

import (
	"fmt"
	"sync"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// isa is an instruction set. Its methods hide what differs between the widths.
type isa struct {
	name                      string
	lanes                     int // float64s in a vector
	tileRows, tileVectors     int
	probeVectors              int
	screenRows, screenVectors int
}

func (s isa) wide() bool { return s.lanes == 8 }

// bytes returns the size of n vectors.
func (s isa) bytes(n int) int { return 8 * s.lanes * n }

// function starts a kernel, whose name ends with the instruction set's. Its portable twin's ends with Go.
func (s isa) function(name, signature string) {
	noteChoice(name, signature, s.name)
	TEXT(name+s.name, NOSPLIT, signature)
	Pragma("noescape")
}

func (s isa) vector() VecVirtual {
	if s.wide() {
		return ZMM()
	}
	return YMM()
}

func (s isa) vectors(n int) []VecVirtual {
	vs := make([]VecVirtual, n)
	for i := range vs {
		vs[i] = s.vector()
	}
	return vs
}

func (s isa) zeros(n int) []VecVirtual {
	vs := s.vectors(n)
	for _, v := range vs {
		VXORPD(v, v, v)
	}
	return vs
}

func (s isa) load(m Mem) VecVirtual {
	v := s.vector()
	VMOVUPD(m, v)
	return v
}

func (s isa) broadcast(m Mem) VecVirtual {
	v := s.vector()
	VBROADCASTSD(m, v)
	return v
}

// maskTable is four true lanes and then four false ones. An AVX2 mask is a window on it.
var maskTable = sync.OnceValue(func() Mem {
	table := GLOBL("maskTable", RODATA|NOPTR)
	for i, lane := range []I64{-1, -1, -1, -1, 0, 0, 0, 0} {
		DATA(8*i, lane)
	}
	return table
})

// firstLanes returns a mask of the first n lanes, for n from 0 to all of them.
func (s isa) firstLanes(n Register) Register {
	at := GP64()
	if s.wide() {
		mask := K()
		XORL(at.As32(), at.As32())
		BTSQ(n, at)
		DECQ(at)
		KMOVB(at.As32(), mask)
		return mask
	}
	back := clone(n)
	NEGQ(back)
	LEAQ(maskTable(), at)
	return s.load(Mem{Base: at, Index: back, Scale: 8, Disp: s.bytes(1)})
}

// loadMasked reads only the masked lanes. The others are zero.
func (s isa) loadMasked(m Mem, mask Register) VecVirtual {
	v := s.vector()
	if s.wide() {
		VMOVUPD_Z(m, mask, v)
	} else {
		VMASKMOVPD(m, mask, v)
	}
	return v
}

func (s isa) storeMasked(v, mask Register, m Mem) {
	if s.wide() {
		VMOVUPD(v, mask, m)
	} else {
		VMASKMOVPD(v, mask, m)
	}
}

// fold adds v's 128-bit parts into the lowest, and returns that.
func (s isa) fold(v VecVirtual, add func(...Op)) Register {
	upper := s.vector()
	if s.wide() {
		VEXTRACTF64X4(U8(1), v, upper.AsY())
		add(upper.AsY(), v.AsY(), v.AsY())
	}
	VEXTRACTF128(U8(1), v.AsY(), upper.AsX())
	add(upper.AsX(), v.AsX(), v.AsX())
	return v.AsX()
}

func leave() {
	VZEROUPPER()
	RET()
}

// integer loads an int or a pointer.
func integer(c gotypes.Component) Register { return Load(c, GP64()) }

// stride loads a count of float64s as a count of bytes.
func stride(c gotypes.Component) Register {
	r := integer(c)
	SHLQ(U8(3), r)
	return r
}

// address returns where c is stored.
func address(c gotypes.Component) Mem {
	basic, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

func clone(r Register) Register {
	c := GP64()
	MOVQ(r, c)
	return c
}

// rowsAt returns a function that addresses up to eight rows, step bytes apart, from any base register.
func rowsAt(step Register, rows int) func(base Register, row int) Mem {
	odd := map[int]Register{1: step}
	for n := 3; n < rows; n += 2 {
		odd[n] = GP64()
		LEAQ(Mem{Base: odd[n-2], Index: step, Scale: 2}, odd[n])
	}
	return func(base Register, row int) Mem {
		if row == 0 {
			return Mem{Base: base}
		}
		scale := row & -row
		return Mem{Base: base, Index: odd[row/scale], Scale: uint8(scale)}
	}
}

var labels int

// label returns a new label.
func label(name string) LabelRef {
	labels++
	return LabelRef(fmt.Sprint(name, labels))
}

func place(l LabelRef) { Label(string(l)) }

// unless emits body, which is skipped if the conditional jump is taken.
func unless(jump func(Op), body func()) {
	skip := label("skip")
	jump(skip)
	body()
	place(skip)
}

// repeat emits a loop that runs body n times, at least once, and leaves n zero.
func repeat(n Register, body func()) {
	top := label("loop")
	place(top)
	body()
	DECQ(n)
	JNZ(top)
}

// consume emits a loop that runs body, and takes step from n, for as long as n is at least step.
func consume(n Register, step int, body func()) {
	top := label("loop")
	CMPQ(n, U32(step))
	unless(JLT, func() {
		place(top)
		body()
		SUBQ(U32(step), n)
		CMPQ(n, U32(step))
		JGE(top)
	})
}

// choose emits body(1) to body(most), and runs the first for which n is at most unit times its argument, or else the last.
func choose(n Register, unit, most int, body func(int)) {
	done := label("done")
	for i := most; i > 1; i-- {
		CMPQ(n, U32(unit*(i-1)))
		unless(JLE, func() {
			body(i)
			JMP(done)
		})
	}
	body(1)
	place(done)
}

func advance(bytes int, pointers ...Register) {
	for _, p := range pointers {
		ADDQ(U32(bytes), p)
	}
}
