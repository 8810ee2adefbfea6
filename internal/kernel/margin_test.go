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
func eachLength(do func(set Set, n int, random *rand.Rand)) {
	Each(func(set Set) {
		for n := range 140 {
			do(set, n, rand.New(rand.NewPCG(1, uint64(n))))
		}
	})
}

func TestAddRows(t *testing.T) {
	eachLength(func(set Set, n int, random *rand.Rand) {
		coef, rows, got := smallIntegers(random, n%5), smallIntegers(random, 5*(n+3)), smallIntegers(random, n+9)
		want := slices.Clone(got)
		for i, c := range coef {
			for j := range n {
				want[j] += c * rows[i*(n+3)+j]
			}
		}
		if AddRows(got[:n], coef, rows, n+3); !slices.Equal(got, want) {
			t.Fatalf("%v, %d columns: got %v, want %v", set, n, got, want)
		}
	})
}

func TestExtremes(t *testing.T) {
	eachLength(func(set Set, n int, random *rand.Rand) {
		values, at, lower, upper := smallIntegers(random, n), smallIntegers(random, n+9), smallIntegers(random, n+9), smallIntegers(random, n+9)
		i, j, high, low := Extremes(values, at, lower, upper)
		if wantI, wantJ, wantHigh, wantLow := extremesGo(values, at, lower, upper, nil); i != wantI || j != wantJ || high != wantHigh || low != wantLow {
			t.Fatalf("%v, %d values: got %d %d %g %g, want %d %d %g %g", set, n, i, j, high, low, wantI, wantJ, wantHigh, wantLow)
		}
	})
}

func TestVote(t *testing.T) {
	eachLength(func(set Set, n int, random *rand.Rand) {
		leads, wins, least := smallIntegers(random, n%5*n), smallIntegers(random, 7*n), smallIntegers(random, 7*n)
		wantWins, wantLeast := slices.Clone(wins), slices.Clone(least)
		for i, lead := range leads {
			if lead > 0 {
				wantWins[i%n]++
			} else {
				wantWins[2*n+i]++
			}
			wantLeast[i%n], wantLeast[2*n+i] = min(wantLeast[i%n], lead), min(wantLeast[2*n+i], -lead)
		}
		if Vote(leads, wins, least, 2, n); !slices.Equal(wins, wantWins) || !slices.Equal(least, wantLeast) {
			t.Fatalf("%v, %d columns: got %v and %v, want %v and %v", set, n, wins, least, wantWins, wantLeast)
		}
	})
}

func TestGaussian(t *testing.T) {
	eachLength(func(set Set, n int, random *rand.Rand) {
		got, norms, gamma := smallIntegers(random, n+9), smallIntegers(random, n), math.Exp(random.Float64()*16-10)
		want := slices.Clone(got)
		for i := range n {
			want[i] = math.Exp(-gamma * max(6+norms[i]-2*want[i], 0))
		}
		Gaussian(got[:n], norms, 6, gamma)
		for i := range got {
			if !(math.Abs(got[i]-want[i]) <= 1e-15*math.Abs(want[i])+math.Exp(leastExponent+1)) {
				t.Fatalf("%v, value %d of %d: got %v, want %v", set, i, n, got[i], want[i])
			}
		}
	})
}
