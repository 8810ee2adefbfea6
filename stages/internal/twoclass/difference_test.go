package twoclass

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

func TestDirectionIsTheTopEigenvectorInTheSpan(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(rt *rapid.T) {
		s, multi := drawSample(rt), drawMulti.Draw(rt, "multi")
		c := rapid.SampledFrom([]float64{10, 0.1, 1000}).Draw(rt, "c")
		got := s.decisions(rt, must[*Model](rt)(ScatterDifference{C: c}.Fit(t.Context(), s.Training, multi)), multi)
		for i, sides := range s.eachProblem(multi) {
			values, vectors := eigen(s.within(1, slices.Concat(sides[:]...)))
			d := len(values)
			axes := vectors.Slice(0, d, slices.IndexFunc(values, func(v float64) bool { return v > 1e-10*values[d-1] }), d)
			a, _ := s.criterion(sides, c)
			var inSpan mat.Dense
			inSpan.Product(axes.T(), a, axes)
			rank, _ := inSpan.Dims()
			_, vectors = eigen(mat.NewSymDense(rank, inSpan.RawMatrix().Data))
			var w mat.VecDense
			w.MulVec(axes, vectors.ColView(rank-1))
			checkClose(rt, got[i], s.midway(sides, &w), 1e-6)
		}
	})
}

func TestCZeroIsTheNearestMean(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(rt *rapid.T) {
		s := drawSample(rt)
		got := s.decisions(rt, must[*Model](rt)(ScatterDifference{}.Fit(t.Context(), s.Training, OneAgainstOne)), OneAgainstOne)
		for i, sides := range s.eachProblem(OneAgainstOne) {
			for j, probe := range s.probes {
				distance := func(side int) float64 { return mat.Norm(difference(s.row(probe), s.mean(sides[side])), 2) }
				if got[i][j] > 0 != (distance(0) < distance(1)) {
					rt.Fatalf("decision %g, with distances %g and %g", got[i][j], distance(0), distance(1))
				}
			}
		}
	})
}

func TestCriterionNeverRises(t *testing.T) {
	t.Parallel()
	cs := []float64{0, 0.01, 0.3, 1, 10, 1000}
	rapid.Check(t, func(rt *rapid.T) {
		s := drawSample(rt)
		sides := s.eachProblem(OneAgainstOne)[0]
		f, fisher, err := Criterion(t.Context(), s.Training, 0, 1, cs)
		if err != nil {
			rt.Fatal(err)
		}
		singular := s.x.Cols > len(sides[0])+len(sides[1])-2
		if singular != math.IsInf(fisher, 1) {
			rt.Fatalf("singular is %v, and Fisher's ratio %g", singular, fisher)
		}
		for i, c := range cs {
			a, _ := s.criterion(sides, c)
			values, _ := eigen(a)
			checkClose(rt, f[i:i+1], values[len(values)-1:], 1e-8)
			if i > 0 && f[i] > f[i-1]+1e-9 || singular && f[i] < 0 {
				rt.Fatalf("F is %g", f)
			}
		}
	})
}

func TestCriterionsRootGivesFishersDirection(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(rt *rapid.T) {
		size := rapid.IntRange(6, 20)
		s := newSample(rapid.Uint64().Draw(rt, "seed"), rapid.IntRange(1, 6).Draw(rt, "d"), size.Draw(rt, "first"), size.Draw(rt, "second"))
		sides := s.eachProblem(OneAgainstOne)[0]
		_, g := s.criterion(sides, 0)
		var w mat.VecDense
		if err := w.SolveVec(s.within(1, sides[:]...), g); err != nil {
			rt.Fatal(err)
		}
		ratio := mat.Dot(&w, g)
		f, fisher, err := Criterion(t.Context(), s.Training, 0, 1, []float64{ratio})
		if err != nil {
			rt.Fatal(err)
		}
		checkClose(rt, []float64{f[0], fisher}, []float64{0, ratio}, 1e-9)
		decisions := func(r ScatterDifference) []float64 {
			return s.decisions(rt, must[*Model](rt)(r.Fit(t.Context(), s.Training, OneAgainstOne)), OneAgainstOne)[0]
		}
		checkClose(rt, decisions(ScatterDifference{C: ratio}), s.midway(sides, &w), 1e-8)
		checkClose(rt, decisions(ScatterDifference{C: 3 * ratio, Capped: true}), s.midway(sides, &w), 1e-8)
		checkClose(rt, decisions(ScatterDifference{C: ratio / 3, Capped: true}), decisions(ScatterDifference{C: ratio / 3}), 0)
	})
}
