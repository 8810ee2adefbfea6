package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// smallIntegers are exact under every kernel, and full of ties.
func smallIntegers(random *rand.Rand, n int) []float64 {
	v := make([]float64, n)
	for i := range v {
		v[i] = float64(random.IntN(7) - 3)
	}
	return v
}

// eachLength calls do for every set, at every length around the kernels' widths.
func eachLength(t *testing.T, do func(t *testing.T, n int, random *rand.Rand)) {
	Each(t, func(t *testing.T) {
		for n := range 140 {
			do(t, n, rand.New(rand.NewPCG(1, uint64(n))))
		}
	})
}

func TestAddRows(t *testing.T) {
	eachLength(t, func(t *testing.T, n int, random *rand.Rand) {
		coef, rows, got := smallIntegers(random, n%5), smallIntegers(random, 5*(n+3)), smallIntegers(random, n+9)
		want := slices.Clone(got)
		for i, c := range coef {
			for j := range n {
				want[j] += c * rows[i*(n+3)+j]
			}
		}
		AddRows(got[:n], coef, rows, n+3)
		if !slices.Equal(got, want) {
			t.Fatalf("%d columns: got %v, want %v", n, got, want)
		}
	})
}

func TestExtremes(t *testing.T) {
	eachLength(t, func(t *testing.T, n int, random *rand.Rand) {
		values, at := smallIntegers(random, n), smallIntegers(random, n+9)
		lower, upper := smallIntegers(random, n+9), smallIntegers(random, n+9)
		i, j, high, low := Extremes(values, at, lower, upper)
		wantI, wantJ, wantHigh, wantLow := extremesGo(values, at, lower, upper, nil)
		if i != wantI || j != wantJ || high != wantHigh || low != wantLow {
			t.Fatalf("%d values: got %d %d %g %g, want %d %d %g %g", n, i, j, high, low, wantI, wantJ, wantHigh, wantLow)
		}
	})
}

func TestGaussian(t *testing.T) {
	eachLength(t, func(t *testing.T, n int, random *rand.Rand) {
		got, norms, gamma := smallIntegers(random, n+9), smallIntegers(random, n), math.Exp(random.Float64()*16-10)
		want := slices.Clone(got)
		for i := range n {
			want[i] = math.Exp(-gamma * max(6+norms[i]-2*want[i], 0))
		}
		Gaussian(got[:n], norms, 6, gamma)
		for i := range got {
			if !(math.Abs(got[i]-want[i]) <= 1e-15*math.Abs(want[i])+math.Exp(leastExponent+1)) {
				t.Fatalf("value %d of %d: got %v, want %v", i, n, got[i], want[i])
			}
		}
	})
}
