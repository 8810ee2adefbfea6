package twoclass

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
)

// solverSlack is how far two solutions of one problem may differ on a probe.
const solverSlack = 2e-3

func TestMarginIsThePapersDiagonalisation(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(rt *rapid.T) {
		s, multi := drawSample(rt), drawMulti.Draw(rt, "multi")
		rule := Margin{
			Eta:    rapid.SampledFrom([]float64{1, 0.1, 30, 1e-12}).Draw(rt, "eta"),
			Cost:   rapid.SampledFrom([]float64{1, 0.05, 20}).Draw(rt, "cost"),
			Pooled: rapid.Bool().Draw(rt, "pooled"),
		}
		var classes [][]int
		for c := range s.Ends {
			classes = append(classes, s.members(c))
		}
		k := s.whitenedKernel(s.within(rule.Eta*2/float64(len(classes)), classes...))
		m := must[*Model](rt)(rule.Fit(t.Context(), s.Training, multi))
		got, saved := s.decisions(rt, m, multi), s.decisions(rt, must[*Model](rt)(m.Standalone(t.Context(), s.Training)), multi)
		for i, sides := range s.eachProblem(multi) {
			if !rule.Pooled {
				k = s.whitenedKernel(s.within(rule.Eta, sides[:]...))
			}
			checkClose(rt, got[i], s.plainSVM(rt, k, sides, rule.Cost), solverSlack)
			checkClose(rt, saved[i], got[i], 1e-9)
		}
	})
}

func (s sample) plainKernel(gamma float64) func(i, j int) float64 {
	return func(i, j int) float64 {
		if gamma == 0 {
			return floats.Dot(s.x.Row(i), s.x.Row(j))
		}
		distance := floats.Distance(s.x.Row(i), s.x.Row(j), 2)
		return math.Exp(-gamma * distance * distance)
	}
}

func TestEtaZeroIsTheSVM(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(rt *rapid.T) {
		s, multi := drawSample(rt), drawMulti.Draw(rt, "multi")
		rule := Margin{Cost: 2, Gamma: rapid.SampledFrom([]float64{0, 0.5}).Draw(rt, "gamma")}
		got := s.decisions(rt, must[*Model](rt)(rule.Fit(t.Context(), s.Training, multi)), multi)
		for i, sides := range s.eachProblem(multi) {
			checkClose(rt, got[i], s.plainSVM(rt, s.plainKernel(rule.Gamma), sides, rule.Cost), solverSlack)
		}
	})
}

func TestLargePairsAgreeWithTheirKernelMatrix(t *testing.T) {
	t.Parallel()
	s := newSample(1, 4, 600, 500)
	sides := s.eachProblem(OneAgainstOne)[0]
	for rule, k := range map[Margin]func(i, j int) float64{
		{Cost: 1, Gamma: 2}: s.plainKernel(2),
		{Cost: 1, Eta: 0.1}: s.whitenedKernel(s.within(0.1, sides[:]...)),
	} {
		got := s.decisions(t, must[*Model](t)(rule.Fit(t.Context(), s.Training, OneAgainstOne)), OneAgainstOne)
		checkClose(t, got[0], s.plainSVM(t, k, sides, 1), solverSlack)
	}
}

func TestDeflateGivesTheWhitenedKernel(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(rt *rapid.T) {
		s, eta := drawSample(rt), rapid.Float64Range(1e-9, 100).Draw(rt, "eta")
		var classes [][]int
		for c := range s.Ends {
			classes = append(classes, s.members(c))
		}
		n, k := len(s.Rows), s.whitenedKernel(s.within(eta, classes...))
		q, want := linalg.New(n, n), make([]float64, n*n)
		linalg.AddGram(t.Context(), q, s.x.RowRange(0, n))
		must[float64](rt)(new(deflater).deflate(t.Context(), q, s.Ends, eta))
		for i := range want {
			want[i] = k(i/n, i%n)
		}
		checkClose(rt, q.Data, want, 1e-10)
	})
}

func TestLargeEtaFallsIntoTheNullSpace(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(rt *rapid.T) {
		s := newSample(rapid.Uint64().Draw(rt, "seed"), 30, rapid.IntRange(2, 8).Draw(rt, "first"), rapid.IntRange(2, 8).Draw(rt, "second"))
		sides := s.eachProblem(OneAgainstOne)[0]
		values, vectors := eigen(s.within(1, sides[:]...))
		_, g := s.criterion(sides, 0)
		want := mat.NewVecDense(30, nil) // g's part in the null space
		for j, value := range values {
			if value < 1e-10 {
				want.AddScaledVec(want, mat.Dot(g, vectors.ColView(j)), vectors.ColView(j))
			}
		}
		m := must[*Model](rt)(Margin{Eta: 1e7, Cost: 100}.Fit(t.Context(), s.Training, OneAgainstOne))
		w := mat.NewVecDense(30, must[*Model](rt)(m.Standalone(t.Context(), s.Training)).coef.Data)
		if cosine := mat.Dot(w, want) / mat.Norm(w, 2) / mat.Norm(want, 2); !(cosine > 1-1e-6) {
			rt.Fatalf("the cosine with the null space's best direction is %v", cosine)
		}
	})
}

func TestHugeFeaturesUseTheRowsOrAreRefused(t *testing.T) {
	t.Parallel()
	for _, multi := range []Multi{OneAgainstOne, OneAgainstRest} {
		tall, wide := newSample(1, 3, 9, 9, 9), newSample(1, 50, 9, 9)
		floats.Scale(1e7, tall.x.Data)
		floats.Scale(1e7, wide.x.Data)
		rule := Margin{Eta: 1, Cost: 1}
		got := tall.decisions(t, must[*Model](t)(rule.Fit(t.Context(), tall.Training, multi)), multi)
		for i, sides := range tall.eachProblem(multi) {
			checkClose(t, got[i], tall.plainSVM(t, tall.whitenedKernel(tall.within(1, sides[:]...)), sides, 1), solverSlack)
		}
		if _, err := rule.Fit(t.Context(), wide.Training, multi); !errors.Is(err, ErrPrecision) {
			t.Errorf("%s: got %v", multi, err)
		}
	}
}

func TestWorkersChangeNothing(t *testing.T) {
	t.Parallel()
	s := newSample(1, 20, append(slices.Repeat([]int{7}, 40), 300)...)
	for _, multi := range []Multi{OneAgainstOne, OneAgainstRest} {
		var saved [2][]byte
		for i, workers := range []int{1, 5} {
			m := must[*Model](t)(Margin{Eta: 0.1, Cost: 1}.Fit(parallel.WithWorkers(t.Context(), workers), s.Training, multi))
			saved[i] = must[[]byte](t)(m.Weights().AppendBinary(nil))
		}
		if !slices.Equal(saved[0], saved[1]) {
			t.Errorf("%s depends on the workers", multi)
		}
	}
}

func TestPairsAllocateNothing(t *testing.T) {
	const classes = 120
	s, ctx := newSample(1, 20, slices.Repeat([]int{3}, classes)...), parallel.WithWorkers(t.Context(), 1)
	n := testing.AllocsPerRun(1, func() { must[*Model](t)(Margin{Eta: 0.1, Cost: 1}.Fit(ctx, s.Training, OneAgainstOne)) })
	if n > float64(pairs(classes)/10) {
		t.Errorf("%g allocations for %d pairs", n, pairs(classes))
	}
}

func TestSidesThatCannotBeToldApartDecideNothing(t *testing.T) {
	t.Parallel()
	for _, d := range []int{1, 9} {
		for _, size := range []int{1, 3, 200} {
			for _, constant := range []bool{false, true} {
				s := newSample(1, d, size, size)
				s.x.RowRange(size, 2*size).CopyFrom(s.x.RowRange(0, size))
				if constant {
					linalg.Fill(s.x.Data, 0.3)
				}
				for _, multi := range []Multi{OneAgainstOne, OneAgainstRest} {
					models := []*Model{must[*Model](t)(ScatterDifference{C: 10}.Fit(t.Context(), s.Training, multi))}
					for _, rule := range []Margin{{Cost: 1}, {Cost: 1, Eta: 1}, {Cost: 1, Eta: 1, Pooled: true}, {Cost: 1, Gamma: 1}} {
						models = append(models, must[*Model](t)(rule.Fit(t.Context(), s.Training, multi)))
					}
					for _, m := range models {
						checkClose(t, s.decisions(t, m, multi)[0], make([]float64, len(s.probes)), solverSlack)
					}
				}
			}
		}
	}
}
