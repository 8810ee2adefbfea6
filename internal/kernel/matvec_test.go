package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// wholeNumbers makes every sum exact, so that any order of adding gives the same bits.
func wholeNumbers(random *rand.Rand, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = float64(random.IntN(19) - 9)
	}
	return values
}

func TestBlockKernelsMatchTheirDefinitions(t *testing.T) {
	// Each case applies one kernel, and what one element (i, j) of the block contributes to it.
	cases := map[string]struct {
		run     func(a *Block, y, x, weights []float64)
		element func(a *Block, y, x, weights []float64, i, j int)
	}{
		"MulVector": {
			func(a *Block, y, x, _ []float64) { a.MulVector(y, x) },
			func(a *Block, y, x, _ []float64, i, j int) {
				if j == 0 {
					y[i] = 0
				}
				y[i] += a.row(i)[j] * x[j]
			},
		},
		"SubOuter": {
			func(a *Block, _, x, weights []float64) { a.SubOuter(weights, x) },
			func(a *Block, _, x, weights []float64, i, j int) { a.row(i)[j] -= weights[i] * x[j] },
		},
		"AddSymmetric": {
			func(a *Block, y, x, _ []float64) { a.AddSymmetric(y, x) },
			func(a *Block, y, x, _ []float64, i, j int) {
				if j/StripRows >= i/StripRows {
					y[i] += a.row(i)[j] * x[j]
				}
				if j/StripRows > i/StripRows || j >= a.Rows {
					y[j] += a.row(i)[j] * x[i]
				}
			},
		},
	}
	Each(func(set Set) {
		random := rand.New(rand.NewPCG(1, 2))
		for name, c := range cases {
			for rows := range 14 {
				for cols := 1; cols < 27; cols++ {
					if name == "AddSymmetric" && rows > cols {
						continue
					}
					got := Block{rows, cols, wholeNumbers(random, rows*(cols+3)), cols + 3}
					y, x, weights := wholeNumbers(random, 40), wholeNumbers(random, cols), wholeNumbers(random, rows)
					want, wantY := Block{rows, cols, slices.Clone(got.Data), got.Stride}, slices.Clone(y)
					c.run(&got, y, x, weights)
					for at := range rows * cols {
						c.element(&want, wantY, x, weights, at/cols, at%cols)
					}
					if !slices.Equal(y, wantY) || !slices.Equal(got.Data, want.Data) {
						t.Fatalf("%s %s is wrong at %dx%d", set, name, rows, cols)
					}
				}
			}
		}
	})
}

func TestPoleSumsMatchTheirTwin(t *testing.T) {
	Each(func(set Set) {
		random := rand.New(rand.NewPCG(1, 2))
		for n := range 20 {
			poles, weights := wholeNumbers(random, n), wholeNumbers(random, n)
			sum, slope := PoleSums(poles, weights, 2, 0.3)
			wantSum, wantSlope := poleSumsGo(poles, weights, 2, 0.3)
			if !(math.Abs(sum-wantSum)+math.Abs(slope-wantSlope) < 1e-12) {
				t.Errorf("%s, %d poles: got %v and %v, want %v and %v", set, n, sum, slope, wantSum, wantSlope)
			}
		}
	})
}

// With ones on both diagonals, B'B of order n has the eigenvalues 4 cos^2(j pi / (2n+1)). A shift of 1 makes a pivot zero.
func TestCountBelowFindsKnownEigenvalues(t *testing.T) {
	const n = 20
	ones := slices.Repeat([]float64{1}, n)
	Each(func(set Set) {
		counts, shifts := make([]int64, Sizes().Shifts()), make([]float64, Sizes().Shifts())
		for i := range shifts {
			shifts[i] = 4 * float64(i+1) / float64(len(shifts))
		}
		CountBelow(counts, shifts, ones, ones)
		for i, shift := range shifts {
			if want := n - int64(math.Acos(math.Sqrt(shift)/2)*(2*n+1)/math.Pi); counts[i] != want {
				t.Errorf("%s: %d below %v, want %d", set, counts[i], shift, want)
			}
		}
	})
}
