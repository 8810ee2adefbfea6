package kernel

import "math"

// A Screen compares a few probes with a run of gallery rows, in a quarter of the time of a [Search].
// Each point is quantised to a scale times a vector of int16s, whose inner products must fit in an int32.
// The gallery is cut into blocks of rows, and only the nearest row of each block counts.
//
// A CPU that can add more vectors at once than it can multiply takes a third less time with Winograd's form (1968)
// of the inner product. If a probe has the halves x and y, and a row a and b, then
//
//	x'a + y'b = (x + b)'(y + a) - x'y - a'b
//
// which takes half the multiplications, given each point's own cross term x'y or a'b.
//
// All sets and both forms give the same bits, because the sums are whole numbers and no other operation is fused.
type Screen struct {
	Depth int // the number of pairs of coordinates, at least 1
	// Folded allows Winograd's form. Depth must then be even, no coordinate may pass [FoldLimit], and each Cross must be set.
	Folded bool

	// There are W = [Geometry].ScreenProbes probes. Coordinates 2p and 2p+1 of probe j start at Probes[2*(p*W+j)].
	Probes []int16
	// Scale is each probe's scale, and Norm its squared length.
	Scale, Norm [MaxScreenProbes]float32
	Cross       [MaxScreenProbes]int32 // each probe's [Cross]
	// Least carries a block that is not finished from one run to the next. It starts as +Inf.
	Least [MaxScreenProbes]float32

	Rows       []ScreenRow // a multiple of [ScreenRows]
	Gallery    []int16     // coordinate p of row i is Gallery[i*GalleryRow+p]
	GalleryRow int

	// Out receives the squared distance from each probe to each block, or the distance itself if Root is set.
	// It is a Blocks x [SpreadLanes] matrix for each SpreadLanes probes in turn.
	Out    []float32
	Blocks int
	Root   bool
}

// ScreenRow describes one row of a [Screen]'s gallery.
type ScreenRow struct {
	Factor float32 // -2 times its scale
	Norm   float32 // its squared length
	Closes int32   // the block whose last row it is, or -1
	Cross  int32   // its [Cross]
}

const (
	// ScreenRows is a multiple of the number of rows that any [Screen] takes at once.
	ScreenRows = 24
	// FoldLimit is the largest coordinate of which any two add up to an int16.
	FoldLimit = math.MaxInt16 / 2
	// MaxScreenProbes is the most probes in any set's [Screen].
	MaxScreenProbes = 48
)

// Run compares the probes with the rows.
func (s *Screen) Run() {
	width := Sizes().ScreenProbes
	if (s.Depth-1)|s.GalleryRow|s.Blocks < 0 || len(s.Rows)%ScreenRows != 0 || s.Folded && s.Depth%2 != 0 ||
		2*s.Depth*width > len(s.Probes) || (len(s.Rows)-1)*s.GalleryRow+2*s.Depth > len(s.Gallery) || s.Blocks*width > len(s.Out) {
		panic("kernel: screen out of range")
	}
	if s.Folded && active == AVX512 && hasSpareAdders {
		screenFolded(s)
	} else {
		screen(s)
	}
}

func screenFoldedGo(s *Screen) { screenGo(s) }

// screenGo takes two probes to a multiplication: x (a + b<<32) is x a + (x b)<<32.
func screenGo(s *Screen) {
	const width = 2 * portableCols
	for top := 0; top < len(s.Rows); top += ScreenRows {
		var sums [ScreenRows][portableCols]int64
		for at := 0; at < 2*s.Depth; at += octet {
			var probes [portableCols][octet]int64
			count := min(octet, 2*s.Depth-at)
			for p := range count {
				from := s.Probes[(at+p&^1)*width+p&1:][:2*width-1]
				for j := range probes {
					probes[j][p] = int64(from[4*j]) + int64(from[4*j+2])<<32
				}
			}
			var x [octet]int64
			for i := range sums {
				gather(&x, s.Gallery[(top+i)*s.GalleryRow+at:], 1, count)
				addOctets(&sums[i], &x, probes[:])
			}
		}
		for i := range sums {
			s.finishRow(s.Rows[top+i], &sums[i])
		}
	}
}

// finishRow takes a row's inner products with the probes, two to a word, into Least and Out.
func (s *Screen) finishRow(row ScreenRow, products *[portableCols]int64) {
	for j, both := range products {
		low, high := int32(both), int32((both+1<<31)>>32) // a negative low half has borrowed from the high one
		s.lower(2*j, low, row)
		s.lower(2*j+1, high, row)
	}
	if uint(row.Closes) >= uint(s.Blocks) {
		return
	}
	for j, least := range s.Least {
		out := max(least+s.Norm[j], 0)
		if s.Root {
			out = float32(math.Sqrt(float64(out)))
		}
		s.Out[(j/SpreadLanes*s.Blocks+int(row.Closes))*SpreadLanes+j%SpreadLanes] = out
		s.Least[j] = float32(math.Inf(1))
	}
}

func (s *Screen) lower(j int, product int32, row ScreenRow) {
	s.Least[j] = min(s.Least[j], float32(float32(product)*s.Scale[j]*row.Factor)+row.Norm) // the conversion forbids fusing
}

// Cross returns the inner product of a point's two halves.
func Cross(point []int16) int32 {
	half := len(point) / 2
	whole := half &^ (ShortsStep - 1)
	return DotShorts(point[:whole], point[half:]) + dotShortsGo(point[whole:half], point[half+whole:])
}

// SpreadLanes is the number of columns that [Spread] reads.
const SpreadLanes = 8

// Spread transposes src, which has [SpreadLanes] columns, into dst, and multiplies each value by factor.
func Spread(dst []float64, src []float32, factor float64) {
	rows := len(src) / SpreadLanes
	dst, whole := dst[:rows*SpreadLanes:len(dst)], rows&^3
	spread(dst, rows, src[:whole*SpreadLanes], factor)
	spreadGo(dst[whole:], rows, src[whole*SpreadLanes:], factor)
}

func spreadGo(dst []float64, dstRow int, src []float32, factor float64) {
	for i := range len(src) / SpreadLanes {
		for j, v := range src[i*SpreadLanes:][:SpreadLanes] {
			dst[j*dstRow+i] = factor * float64(v)
		}
	}
}

// Round sets dst[i] to the whole number nearest to factor x[i], within ±limit. It returns the sum of the squared changes.
func Round(dst []int16, x []float64, factor float64, limit int16) float64 {
	dst = dst[:len(x):len(dst)]
	whole := len(x) &^ 7
	return round(dst, x[:whole], factor, float64(limit)) + roundGo(dst[whole:], x[whole:], factor, float64(limit))
}

func roundGo(dst []int16, x []float64, factor, limit float64) (changes float64) {
	for i, v := range x {
		v *= factor
		whole := math.RoundToEven(max(min(v, limit), -limit))
		dst[i], changes = int16(whole), changes+(v-whole)*(v-whole)
	}
	return changes
}

// ShortsStep is the number of values that [DotShorts] takes at once.
const ShortsStep = 16

// DotShorts returns the inner product of a and b, which must fit in an int32. The length of a is a multiple of [ShortsStep].
func DotShorts(a, b []int16) int32 {
	if len(a)%ShortsStep != 0 || len(b) < len(a) {
		panic("kernel: inner product out of range")
	}
	return dotShorts(a, b)
}

func dotShortsGo(a, b []int16) (sum int32) {
	for i, v := range a {
		sum += int32(v) * int32(b[i])
	}
	return sum
}
