// Package kernel holds the innermost loops of the linear algebra. Each has a portable Go twin, and on amd64
// AVX2 and AVX-512 forms that the program in gen writes. The best that the CPU runs is chosen at start-up.
// The build tag purego leaves the assembly out.
//
// A kernel is serial, allocates nothing, and checks its bounds before any assembly runs.
// Blocking, packing and threads belong to package linalg.
package kernel

//go:generate go run -C gen . -out kernels_amd64.s -stubs kernels_amd64.go -pkg kernel

// Set is a family of kernels for one instruction set.
type Set int

// The sets. A CPU that runs one runs all those before it.
const (
	Portable Set = iota
	AVX2         // with FMA
	AVX512       // F, BW, DQ, VL and VNNI
)

// Geometry gives the sizes that a [Set] works in, counted in float64s.
type Geometry struct {
	Lanes              int // in a vector
	TileRows, TileCols int // of the largest [Tile]
	Probes             int // in the widest [Search]
	ScreenProbes       int // in every [Screen]
}

// MaxTile is the most elements in any set's [Tile].
const MaxTile = 8 * 24

var sets = [...]struct {
	name string
	Geometry
}{
	Portable: {"portable", Geometry{Lanes: 1, TileRows: 2, TileCols: 4, Probes: 4, ScreenProbes: 8}},
	AVX2:     {"avx2", Geometry{Lanes: 4, TileRows: 6, TileCols: 8, Probes: 8, ScreenProbes: 16}},
	AVX512:   {"avx512", Geometry{Lanes: 8, TileRows: 8, TileCols: 24, Probes: 32, ScreenProbes: 48}},
}

var active = best()

// String returns the set's name.
func (s Set) String() string { return sets[s].name }

// Sizes returns the geometry of the kernels in use.
func Sizes() Geometry { return sets[active].Geometry }

// Each calls do with each set that the CPU runs in use in turn, so that tests and benchmarks
// reach them all. No other goroutine may be using the package when it switches.
func Each(do func(Set)) {
	defer func() { active = best() }()
	for active = Portable; active <= best(); active++ {
		do(active)
	}
}

// Padded rounds n up to whole vectors.
func (g Geometry) Padded(n int) int { return (n + g.Lanes - 1) &^ (g.Lanes - 1) }
