package neon

import (
	"fmt"
	"strings"
)

// An instruction emits itself for some vectors, the destination first.
type instruction func(...vector)

// encoded makes an instruction from its text in Arm's manual, with # for each register's number, and its bits when those are all 0.
// Go's assembler lacks most vector instructions, so each is written as a word, with its text as a comment.
func encoded(text string, bits uint32) instruction {
	return func(operands ...vector) {
		word, comment := bits, text
		for i, v := range operands {
			word |= uint32(v) << []int{0, 5, 16}[i]
			comment = strings.Replace(comment, "#", fmt.Sprint(v), 1)
		}
		emit("WORD $%#08x // %s", word, comment)
	}
}

// Two float64s.
var (
	fadd      = encoded("fadd v#.2d, v#.2d, v#.2d", 0x4e60d400)
	fsub      = encoded("fsub v#.2d, v#.2d, v#.2d", 0x4ee0d400)
	fmul      = encoded("fmul v#.2d, v#.2d, v#.2d", 0x6e60dc00)
	fdiv      = encoded("fdiv v#.2d, v#.2d, v#.2d", 0x6e60fc00)
	fmla      = encoded("fmla v#.2d, v#.2d, v#.2d", 0x4e60cc00)
	fmin      = encoded("fmin v#.2d, v#.2d, v#.2d", 0x4ee0f400)
	fmax      = encoded("fmax v#.2d, v#.2d, v#.2d", 0x4e60f400)
	fmaxnm    = encoded("fmaxnm v#.2d, v#.2d, v#.2d", 0x4e60c400)
	faddp     = encoded("faddp v#.2d, v#.2d, v#.2d", 0x6e60d400)
	fmaxnmp   = encoded("fmaxnmp v#.2d, v#.2d, v#.2d", 0x6e60c400)
	fcmeq     = encoded("fcmeq v#.2d, v#.2d, v#.2d", 0x4e60e400)
	fcmge     = encoded("fcmge v#.2d, v#.2d, v#.2d", 0x6e60e400)
	fcmgt     = encoded("fcmgt v#.2d, v#.2d, v#.2d", 0x6ee0e400)
	fneg      = encoded("fneg v#.2d, v#.2d", 0x6ee0f800)
	fsqrt     = encoded("fsqrt v#.2d, v#.2d", 0x6ee1f800)
	frintn    = encoded("frintn v#.2d, v#.2d", 0x4e618800)
	fcvtzs    = encoded("fcvtzs v#.2d, v#.2d", 0x4ee1b800)
	ucvtf     = encoded("ucvtf v#.2d, v#.2d", 0x6e61d800)
	fmlaFirst = encoded("fmla v#.2d, v#.2d, v#.d[0]", 0x4fc01000)
)

// Four float32s.
var (
	fadd32  = encoded("fadd v#.4s, v#.4s, v#.4s", 0x4e20d400)
	fmul32  = encoded("fmul v#.4s, v#.4s, v#.4s", 0x6e20dc00)
	fmin32  = encoded("fmin v#.4s, v#.4s, v#.4s", 0x4ea0f400)
	fmax32  = encoded("fmax v#.4s, v#.4s, v#.4s", 0x4e20f400)
	fsqrt32 = encoded("fsqrt v#.4s, v#.4s", 0x6ea1f800)
	scvtf32 = encoded("scvtf v#.4s, v#.4s", 0x4e21d800)
)

// Whole numbers and bits.
var (
	zero    = encoded("movi v#.2d, 0", 0x6f00e400)
	and     = encoded("and v#.16b, v#.16b, v#.16b", 0x4e201c00)
	orr     = encoded("orr v#.16b, v#.16b, v#.16b", 0x4ea01c00)
	eor     = encoded("eor v#.16b, v#.16b, v#.16b", 0x6e201c00)
	add32   = encoded("add v#.4s, v#.4s, v#.4s", 0x4ea08400)
	sub32   = encoded("sub v#.4s, v#.4s, v#.4s", 0x6ea08400)
	sub64   = encoded("sub v#.2d, v#.2d, v#.2d", 0x6ee08400)
	addp64  = encoded("addp v#.2d, v#.2d, v#.2d", 0x4ee0bc00)
	addv32  = encoded("addv s#, v#.4s", 0x4eb1b800)
	umaxp32 = encoded("umaxp v#.4s, v#.4s, v#.4s", 0x6ea0a400)
	signs32 = encoded("cmlt v#.4s, v#.4s, 0", 0x4ea0a800)
	fabs32  = encoded("fabs v#.4s, v#.4s", 0x4ea0f800)
	udot    = encoded("udot v#.4s, v#.16b, v#.16b", 0x6e809400)
)

// These take the lower or the upper half of a vector, and widen it, or fill that half by narrowing.
var (
	fcvtl       = [2]instruction{encoded("fcvtl v#.2d, v#.2s", 0x0e617800), encoded("fcvtl2 v#.2d, v#.4s", 0x4e617800)}
	fcvtn       = [2]instruction{encoded("fcvtn v#.2s, v#.2d", 0x0e616800), encoded("fcvtn2 v#.4s, v#.2d", 0x4e616800)}
	uxtl8       = [2]instruction{encoded("uxtl v#.8h, v#.8b", 0x2f08a400), encoded("uxtl2 v#.8h, v#.16b", 0x6f08a400)}
	uxtl32      = [2]instruction{encoded("uxtl v#.2d, v#.2s", 0x2f20a400), encoded("uxtl2 v#.2d, v#.4s", 0x6f20a400)}
	uaddw       = [2]instruction{encoded("uaddw v#.4s, v#.4s, v#.4h", 0x2e601000), encoded("uaddw2 v#.4s, v#.4s, v#.8h", 0x6e601000)}
	smlal       = [2]instruction{encoded("smlal v#.4s, v#.4h, v#.4h", 0x0e608000), encoded("smlal2 v#.4s, v#.8h, v#.8h", 0x4e608000)}
	smlalFirst  = [2]instruction{encoded("smlal v#.4s, v#.4h, v#.h[0]", 0x0f402000), encoded("smlal2 v#.4s, v#.8h, v#.h[0]", 0x4f402000)}
	smlalSecond = [2]instruction{encoded("smlal v#.4s, v#.4h, v#.h[1]", 0x0f502000), encoded("smlal2 v#.4s, v#.8h, v#.h[1]", 0x4f502000)}
	zip32       = [2]instruction{encoded("zip1 v#.4s, v#.4s, v#.4s", 0x4e803800), encoded("zip2 v#.4s, v#.4s, v#.4s", 0x4e807800)}
)

// These take the even or the odd lanes.
var (
	uzp16    = [2]instruction{encoded("uzp1 v#.8h, v#.8h, v#.8h", 0x4e401800), encoded("uzp2 v#.8h, v#.8h, v#.8h", 0x4e405800)}
	uzp32    = [2]instruction{encoded("uzp1 v#.4s, v#.4s, v#.4s", 0x4e801800), encoded("uzp2 v#.4s, v#.4s, v#.4s", 0x4e805800)}
	udotLane = [2]instruction{encoded("udot v#.4s, v#.16b, v#.4b[0]", 0x6f80e000), encoded("udot v#.4s, v#.16b, v#.4b[1]", 0x6fa0e000)}
)
