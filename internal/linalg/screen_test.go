package linalg

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/kernel"
	"example.com/runpipe/internal/parallel"
)

func screened(t testing.TB, workers int, gallery Matrix, ends []int, q Query) Matrix {
	ctx, all := parallel.WithWorkers(t.Context(), workers), New(q.Probes.Rows, len(ends))
	s, err := NewScreen(ctx, gallery.Points(), ends)
	if err == nil {
		err = s.Nearest(ctx, q, func(first int, scores Matrix) error {
			all.RowRange(first, first+scores.Rows).CopyFrom(scores)
			return nil
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func normals(rng *rand.Rand, rows, cols int) Matrix {
	m := New(rows, cols)
	for i := range m.Data {
		m.Data[i] = rng.NormFloat64()
	}
	return m
}

// awkwardPoints changes normal points into kinds that strain the rounding.
var awkwardPoints = map[string]func(rng *rand.Rand, i int, point []float64){
	"normal":        func(*rand.Rand, int, []float64) {},
	"far from zero": func(_ *rand.Rand, _ int, p []float64) { floats.AddConst(1e6, p) },
	"huge":          func(_ *rand.Rand, _ int, p []float64) { floats.Scale(1e45, p) },
	"tiny":          func(_ *rand.Rand, _ int, p []float64) { floats.Scale(1e-120, p) },
	"all the same":  func(_ *rand.Rand, _ int, p []float64) { Fill(p, 3) },
	"one long axis": func(_ *rand.Rand, _ int, p []float64) { p[0] *= 300 },
	"any length":    func(rng *rand.Rand, _ int, p []float64) { floats.Scale(math.Exp(4*rng.NormFloat64()), p) },
	"one outlier": func(_ *rand.Rand, i int, p []float64) {
		if i == 1 {
			floats.Scale(1e30, p)
		}
	},
	"ties": func(rng *rand.Rand, _ int, p []float64) {
		for j := range p {
			p[j] = float64(rng.IntN(2))
		}
	},
	"near ties": func(rng *rand.Rand, _ int, p []float64) {
		for j := range p {
			p[j] = float64(rng.IntN(2)) + 1e-6*p[j]
		}
	},
	"near copies": func(_ *rand.Rand, i int, p []float64) { floats.Scale(1e-5, p); floats.AddConst(float64(i%3), p) },
}

func TestScreenKeepsEveryDecision(t *testing.T) {
	single := make([]int, 99)
	for i := range single {
		single[i] = i + 1
	}
	withEachKernelSet(t, func(t *testing.T, rng *rand.Rand) {
		for name, change := range awkwardPoints {
			for _, ends := range [][]int{single, {1, 3, 20, 21, 50, 67}, {2, 2, 9, 300, 301}} {
				cols := 1 + rng.IntN(40) + 60*rng.IntN(2)
				gallery, probes := normals(rng, ends[len(ends)-1], cols), normals(rng, 101, cols)
				for _, m := range []Matrix{gallery, probes} {
					for i := range m.Rows {
						change(rng, i, m.Row(i))
					}
				}
				q := Query{Probes: probes.Points(), HalfSquare: cols%2 == 0}
				distances := groupDistances(t, 1, probes, gallery, ends, []int{cols})[0]
				want := distances.Clone()
				for i, d := range want.Data {
					want.Data[i] = q.score(d)
				}
				if got := screened(t, 2, gallery, ends, q); !slices.Equal(got.Data, want.Data) {
					t.Fatalf("%s: with no truth, the scores are not those of the exact search", name)
				}
				for range probes.Rows {
					q.Truth = append(q.Truth, rng.IntN(len(ends)+1)-1)
				}
				q.RunnersUp = []int{0, 4, 1}[cols%3]
				got := screened(t, 1, gallery, ends, q)
				for i, own := range q.Truth {
					requireSameDecisions(t, name, got.Row(i), want.Row(i), own, q.RunnersUp)
				}
				q.Probes, q.Truth = probes.RowRange(7, 12).Points(), q.Truth[7:12]
				if few := screened(t, 3, gallery, ends, q); !slices.Equal(few.Data, got.RowRange(7, 12).Data) {
					t.Fatalf("%s: the scores depend on the other probes", name)
				}
			}
		}
	})
}

func requireSameDecisions(t *testing.T, name string, got, want []float64, own, runnersUp int) {
	t.Helper()
	rising := make([]int, len(want))
	floats.Argsort(slices.Clone(want), rising)
	for _, pivot := range append(rising[len(want)-1-runnersUp:], own) {
		for g := 0; g < len(want) && pivot >= 0; g++ {
			if got[pivot] != want[pivot] || (got[g] > got[pivot]) != (want[g] > want[pivot]) ||
				(got[g] == got[pivot]) != (want[g] == want[pivot]) {
				t.Fatalf("%s: groups %d and %d score %g and %g, want %g and %g", name, g, pivot, got[g], got[pivot], want[g], want[pivot])
			}
			if math.Abs(got[g]-want[g]) > 2e-3*math.Abs(want[g]) {
				t.Fatalf("%s: group %d scores %g, want about %g", name, g, got[g], want[g])
			}
		}
	}
}

func TestScreenIsAsFineAsItSaysWithEveryKernelSet(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	gallery, probes, ends := normals(rng, 60, 512), normals(rng, 50, 512), []int{10, 20, 30, 40, 50, 60}
	q := Query{Probes: probes.Points()}
	exact, portable := screened(t, 1, gallery, ends, q), []float64(nil)
	q.Truth = make([]int, probes.Rows)
	kernel.Each(t, func(t *testing.T) {
		set := kernel.Active()
		got := screened(t, 1, gallery, ends, q).Data
		if share := floats.Distance(got, exact.Data, 2) / floats.Norm(got, 2); share > 1e-5 || share < 1e-7 {
			t.Errorf("%v: the distances are off by %g of their size", set, share)
		}
		if portable == nil {
			portable = got
		}
		requireWithin(t, set.String(), got, portable, 1e-12)
	})
}

func TestScreenReportsARowThatCannotBeRead(t *testing.T) {
	m, lost := normals(rand.New(rand.NewPCG(1, 2)), 3, 2), errors.New("lost")
	var failure error
	gallery := Points{Rows: m.Rows, Cols: m.Cols, Read: func(i int, dst []float64) error { copy(dst, m.Row(i)); return failure }}
	s, err := NewScreen(t.Context(), gallery, []int{1, 3})
	if err != nil {
		t.Fatal(err)
	}
	failure = lost
	if err := s.Nearest(t.Context(), Query{Probes: m.Points()}, func(int, Matrix) error { return nil }); !errors.Is(err, lost) {
		t.Errorf("the search gave %v", err)
	}
	if _, err := NewScreen(t.Context(), gallery, []int{3}); !errors.Is(err, lost) {
		t.Errorf("the rounding gave %v", err)
	}
}

func BenchmarkScreen(b *testing.B) {
	for name, shape := range map[string]struct {
		groups, each, cols int
	}{"means": {5000, 1, 512}, "samples": {2000, 16, 512}, "narrow": {1000, 80, 49}} {
		rng, ends := rand.New(rand.NewPCG(1, 2)), make([]int, shape.groups)
		for g := range ends {
			ends[g] = (g + 1) * shape.each
		}
		gallery, probes := normals(rng, shape.groups*shape.each, shape.cols), normals(rng, 960, shape.cols)
		q := Query{Probes: probes.Points(), Truth: make([]int, probes.Rows)}
		for i := range q.Truth {
			q.Truth[i] = i
			Axpy(0.3, gallery.Row(i*shape.each), probes.Row(i))
		}
		s, err := NewScreen(b.Context(), gallery.Points(), ends)
		if err != nil {
			b.Fatal(err)
		}
		b.Run(name, func(b *testing.B) {
			kernel.Each(b, func(b *testing.B) {
				for b.Loop() {
					if err := s.Nearest(b.Context(), q, func(int, Matrix) error { return nil }); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(2*float64(probes.Rows*gallery.Rows*shape.cols)*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GOP/s")
			})
		})
	}
}
