// Package kernel holds the innermost loops of the linear algebra. Each has a portable Go twin. The program in gen writes
// AVX2 and AVX-512 forms for amd64, and NEON forms of those that matter for arm64. The best that the CPU runs is chosen at start-up.
// The build tag purego leaves the assembly out.
//
// A kernel is serial, allocates nothing, and checks its bounds before any assembly runs.
// Blocking, packing and threads belong to package linalg.
package kernel

//go:generate go run -C gen . -out kernels_amd64.s -stubs kernels_amd64.go -pkg kernel

// Set is a family of kernels for one instruction set.
type Set int

// The sets. A CPU that runs AVX512 runs AVX2 too.
const (
	Portable Set = iota
	AVX2         // with FMA
	AVX512       // F, BW, DQ, VL and VNNI
	NEON         // with the dot-product instructions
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
	Portable: {"portable", Geometry{Lanes: 1, TileRows: portableRows, TileCols: portableCols, Probes: 4, ScreenProbes: 2 * portableCols}},
	AVX2:     {"avx2", Geometry{Lanes: 4, TileRows: 6, TileCols: 8, Probes: 8, ScreenProbes: 16}},
	AVX512:   {"avx512", Geometry{Lanes: 8, TileRows: 8, TileCols: 24, Probes: 32, ScreenProbes: 48}},
	NEON:     {"neon", Geometry{Lanes: 2, TileRows: 6, TileCols: 8, Probes: 8, ScreenProbes: 16}},
}

var active = best()

// String returns the set's name.
func (s Set) String() string { return sets[s].name }

// Sizes returns the geometry of the kernels in use.
func Sizes() Geometry { return sets[active].Geometry }

// Active returns the set in use.
func Active() Set { return active }

// Tester is a *testing.T or a *testing.B.
type Tester[T any] interface {
	Run(name string, test func(T)) bool
	Skipf(format string, args ...any)
}

// Each runs test under each set in turn, as a subtest that is skipped if this CPU or this build lacks the set.
// No other goroutine may be using the package meanwhile.
func Each[T Tester[T]](t T, test func(T)) {
	defer func() { active = best() }()
	for set := range Set(len(sets)) {
		t.Run(set.String(), func(t T) {
			if set != Portable && set != best() && (set != AVX2 || best() != AVX512) {
				t.Skipf("the %v kernels cannot run on this CPU or in this build", set)
			}
			active = set
			test(t)
		})
	}
}

// Padded rounds n up to whole vectors.
func (g Geometry) Padded(n int) int { return (n + g.Lanes - 1) &^ (g.Lanes - 1) }
