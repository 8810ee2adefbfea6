// Gen writes package kernel's assembly. Run it with go generate in that package.
//
// Each kernel is described once, for any vector width of amd64. To add one, write a function of an [isa], list it in main,
// give it a portable twin with the same arguments, and generate. The package can then call it by its plain name.
// Package neon describes those that arm64 has too.
package main

import (
	"errors"
	"log"
	"os"

	. "github.com/mmcloughlin/avo/build"
)

// The sizes agree with the Geometry of each kernel.Set.
var (
	avx2   = isa{name: "AVX2", lanes: 4, tileRows: 6, tileVectors: 2, probeVectors: 2, screenRows: 4, screenVectors: 2}
	avx512 = isa{name: "AVX512", lanes: 8, tileRows: 8, tileVectors: 3, probeVectors: 4, screenRows: 8, screenVectors: 3}
)

func main() {
	// The kernels' argument types come from the portable build, which needs no generated file.
	if err := os.Chdir(".."); err != nil {
		log.Fatal(err)
	}
	if err := os.Setenv("GOFLAGS", "-tags=purego"); err != nil {
		log.Fatal(err)
	}
	Package(".")
	ConstraintExpr("!purego")

	for _, s := range []isa{avx2, avx512} {
		mul(s)
		mulBytes(s)
		mulWords(s)
		nearest(s)
		reaches(s)
		screen(s, false)
		eachBy(s, "divide", VDIVPD)
		eachBy(s, "scale", VMULPD)
		widen(s)
		dot(s)
		addDifference(s)
		chiSquared(s)
		axpy(s)
		minusSqrt(s)
		addBytes(s)
		dotBytes(s)
		addRows(s)
		extremes(s)
		gaussian(s)
		mulVector(s)
		subOuter(s)
		addSymmetric(s)
	}
	screen(avx512, true)
	spread(avx2)
	round(avx2)
	dotShorts(avx2)
	squaredDistance(avx2)
	highest(avx2)
	skipOutside(avx2)
	levels(avx2)
	rivals(avx2)
	partition(avx2)
	transpose(avx2)
	Generate()
	err := errors.Join(
		writeNEON(),
		writeChoices("choose_amd64.go", "!purego", "AVX512", "AVX2"),
		writeChoices("choose_arm64.go", "!purego", "NEON"),
		writeChoices("choose_other.go", "!(amd64 || arm64) || purego"),
	)
	if err != nil {
		log.Fatal(err)
	}
}
