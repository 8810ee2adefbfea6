package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// The inputs are small whole numbers, so every order of summing gives the same bits, and kernels
// must equal their twins exactly. Outputs have margins, which must come back untouched.

var rng = rand.New(rand.NewPCG(1, 2))

func numbers(n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = float64(rng.IntN(201) - 100)
	}
	return x
}

func pixels(n int) []byte {
	pix := make([]byte, n)
	for i := range pix {
		pix[i] = byte(rng.Uint32())
	}
	return pix
}

func requireEqual[T comparable](t *testing.T, got, want []T, what ...any) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%v:\n got %v\nwant %v", what, got, want)
	}
}

// eachTile calls test with a tile of every shape, with gaps between the rows of its operands.
func eachTile(test func(t Tile, what string)) {
	size := Sizes()
	for rows := 1; rows <= size.TileRows; rows++ {
		for cols := 1; cols <= size.TileCols; cols++ {
			for i, depth := range []int{1, 2, 7} {
				t := Tile{Rows: rows, Cols: cols, Depth: depth, Alpha: -2, Beta: []float64{0, 1, 0.5}[i], BStep: cols + 1, CRow: cols + 2}
				t.ARow, t.AStep = depth+1, 1
				if cols%2 == 0 {
					t.ARow, t.AStep = 1, rows+1
				}
				t.A, t.C = numbers((rows+1)*(depth+1)), numbers((rows+1)*t.CRow)
				t.B, t.Bytes = numbers(depth*t.BStep), pixels(depth*t.BStep)
				test(t, fmt.Sprintf("%dx%dx%d", rows, cols, depth))
			}
		}
	}
}

func TestMul(t *testing.T) {
	Each(t, func(t *testing.T) {
		eachTile(func(tile Tile, what string) {
			twin := tile
			twin.C = slices.Clone(tile.C)
			tile.Mul()
			mulGo(&twin)
			requireEqual(t, tile.C, twin.C, "Mul", what)
			tile.MulBytes()
			mulBytesGo(&twin)
			requireEqual(t, tile.C, twin.C, "MulBytes", what)
		})
	})
}

// wordProducts returns the products of the images a with the images b, by [Tile.MulWords].
func wordProducts(a, b [][]byte) []float64 {
	depth, step := Words(len(a[0])), Sizes().Padded(len(b))
	tile := Tile{
		Rows: len(a), Cols: len(b), Depth: depth, Alpha: -1,
		A: numbers(len(a) * depth), ARow: depth, AStep: 1,
		B: make([]float64, depth*step), BStep: step,
		C: numbers(len(a) * len(b)), CRow: len(b),
	}
	for i, pix := range a {
		PackWords(tile.A[i*depth:], pix)
	}
	tile.MulWords() // with black
	words := numbers(len(b) * depth)
	for j, pix := range b {
		PackWords(words[j*depth:], pix)
	}
	Transpose(tile.B, step, words, depth, len(b), depth)
	tile.Alpha, tile.Beta = 1, 1
	tile.MulWords()
	return tile.C
}

func TestMulWords(t *testing.T) {
	Each(t, func(t *testing.T) {
		eachTile(func(tile Tile, what string) {
			images, n := make([][]byte, tile.Rows+tile.Cols), 1+rng.IntN(40)
			for i := range images {
				images[i] = pixels(n)
			}
			a, b := images[:tile.Rows], images[tile.Rows:]
			var want []float64
			for _, x := range a {
				for _, y := range b {
					want = append(want, float64(dotBytesGo(x, y)))
				}
			}
			requireEqual(t, wordProducts(a, b), want, what, n)
		})

		n := maxWordDepth * 8 / Words(8)
		extremes := [][]byte{slices.Repeat([]byte{255}, n), make([]byte, n)}
		requireEqual(t, wordProducts(extremes, extremes), []float64{255 * 255 * float64(n), 0, 0, 0}, "the deepest tile")
	})
}

func TestNearest(t *testing.T) {
	Each(t, func(t *testing.T) {
		for width := Sizes().Lanes; width <= Sizes().Probes; width += Sizes().Lanes {
			for rows := range 14 {
				for _, dims := range [][]int{{1}, {6}, {0, 1, 2, 2, 5}} {
					s := Search{
						Width: width, Probes: numbers(6 * width), Rows: rows, Gallery: numbers(7 * rows), GalleryRow: 7,
						Dims: dims, Best: numbers((len(dims) + 1) * (width + 1)), BestStep: width + 1,
					}
					for i := range s.Best {
						s.Best[i] *= 4 * s.Best[i] // so that some are beaten and some are not
					}
					twin := s
					twin.Best = slices.Clone(s.Best)
					s.Nearest()
					nearestGo(&twin)
					requireEqual(t, s.Best, twin.Best, width, rows, dims)
				}
			}
		}
	})
}

func TestVectors(t *testing.T) {
	Each(t, func(t *testing.T) {
		for n := range 100 {
			x, y := numbers(n + 9)[:n], numbers(n+9)
			requireEqual(t, []float64{Dot(x, y)}, []float64{dotGo(x, y)}, "Dot", n)

			want := slices.Clone(y)
			Axpy(3, x, y)
			axpyGo(3, x, want)
			requireEqual(t, y, want, "Axpy", n)

			// Thirds are not exact, so this also holds the order of the sum.
			origin, difference := numbers(n), slices.Clone(x)
			Divide(origin, 3)
			Axpy(-1, origin, difference)
			Axpy(1, difference, want)
			requireEqual(t, []float64{AddDifference(y, x, origin)}, []float64{Dot(difference, difference)}, "AddDifference's squares", n)
			requireEqual(t, y, want, "AddDifference", n)

			for i, v := range y {
				y[i], want[i] = math.Abs(v), math.Abs(v)
			}
			MinusSqrt(y[:n])
			minusSqrtGo(want[:n])
			requireEqual(t, y, want, "MinusSqrt", n)

			a, b := pixels(n + 9)[:n], pixels(n+9)
			requireEqual(t, []uint64{DotBytes(a, b)}, []uint64{uint64(dotBytesGo(a, b))}, "DotBytes", n)

			sums := slices.Repeat([]uint32{1<<16 - 9}, n+9)
			wantSums := slices.Clone(sums)
			AddBytes(sums, a)
			addBytesGo(wantSums, a)
			requireEqual(t, sums, wantSums, "AddBytes", n)
		}
		white := slices.Repeat([]byte{255}, 200_003)
		requireEqual(t, []uint64{DotBytes(white, white)}, []uint64{200_003 * 255 * 255}, "DotBytes past 32 bits")
	})
}

func TestTranspose(t *testing.T) {
	Each(t, func(t *testing.T) {
		for rows := range 21 {
			for cols := range 14 {
				src, got := numbers(rows*(cols+1)), numbers((cols+1)*(rows+2))
				want := slices.Clone(got)
				Transpose(got, rows+2, src, cols+1, rows, cols)
				transposeGo(want, rows+2, src, cols+1, rows, cols)
				requireEqual(t, got, want, "Transpose", rows, cols)
			}
		}
	})
}

func TestShortSlicesAreRefused(t *testing.T) {
	Each(t, func(t *testing.T) {
		long, short, lanes := numbers(64), numbers(64)[:3], Sizes().Lanes
		tile := func(a, b, c []float64) *Tile {
			return &Tile{Rows: 2, Cols: 2, Depth: 2, A: a, ARow: 2, AStep: 1, B: b, BStep: 2, C: c, CRow: 2}
		}
		search := func(probes, gallery, best []float64) *Search {
			return &Search{Width: lanes, Probes: probes, Rows: 1, Gallery: gallery, Dims: []int{2, 4}, Best: best, BestStep: 8}
		}
		for name, call := range map[string]func(){
			"A":         tile(short, long, long).Mul,
			"B":         tile(long, short, long).Mul,
			"C":         tile(long, long, short).Mul,
			"Bytes":     tile(long, long, long).MulBytes,
			"words":     tile(long, short, long).MulWords,
			"Probes":    search(short, long, long).Nearest,
			"Gallery":   search(long, short, long).Nearest,
			"Best":      search(long, long, short).Nearest,
			"Dot":       func() { Dot(long, short) },
			"Axpy":      func() { Axpy(1, long, short) },
			"sum":       func() { AddDifference(short, long, long) },
			"origin":    func() { AddDifference(long, long, short) },
			"AddBytes":  func() { AddBytes(make([]uint32, 63, 64), pixels(64)) },
			"DotBytes":  func() { DotBytes(pixels(64), pixels(64)[:63]) },
			"Transpose": func() { Transpose(short, 4, long, 4, 4, 4) },
		} {
			func() {
				defer func() {
					if recover() == nil {
						t.Errorf("%s: no panic", name)
					}
				}()
				call()
			}()
		}
	})
}

// A kernel that runs out of registers is given those of AVX-512, and still passes every test on a CPU that has them.
func TestAVX2KernelsNeedNoAVX512(t *testing.T) {
	source, err := os.ReadFile("kernels_amd64.s")
	if err != nil {
		t.Fatal(err)
	}
	avx512 := regexp.MustCompile(`\b([XY](1[6-9]|[23]\d)|[ZK]\d+)\b|Requires:.*AVX512`)
	checked := 0
	for function := range strings.SplitSeq(string(source), "// func ") {
		if name, _, _ := strings.Cut(function, "("); strings.HasSuffix(name, "AVX2") {
			checked++
			if found := avx512.FindString(function); found != "" {
				t.Errorf("%s uses %s", name, found)
			}
		}
	}
	if checked == 0 {
		t.Error("found no AVX2 kernel")
	}
}
