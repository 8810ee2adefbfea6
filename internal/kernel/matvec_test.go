package kernel

import (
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
	Each(t, func(t *testing.T) {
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
						t.Fatalf("%s is wrong at %dx%d", name, rows, cols)
					}
				}
			}
		}
	})
}
