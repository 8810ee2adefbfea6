package fit_test

import (
	"math"
	"testing"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
)

// As two vectors, the probe lies 3+4 from the first row and 6+0 from the second. Whole, it lies 5 and 6 from them.
// A model keeps the distance that it was fitted with, whatever problem it is given later, as a saved one must.
func TestNearestAddsUpTheDistancesOfVectors(t *testing.T) {
	rows := stages.NewMatrix(3, 4)
	copy(rows.Data, []float64{3, 0, 0, 4, 0, 6, 0, 0, 0, 0, 0, 0})
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	nearest, err := fit.Parse("nearest")
	check(err)
	for vectors, want := range map[int][2]float64{0: {-5, -6}, 2: {-7, -6}} {
		p, err := fit.NewProblem(stages.FromMatrix(rows), []int{0, 1}, []int{0, 1})
		check(err)
		p.Vectors = vectors
		m, err := fit.Fit(t.Context(), nearest[0], p)
		check(err)
		p.Vectors = 2 - vectors
		m, err = m.Enrol(t.Context(), p, p)
		check(err)
		var got [2]float64
		check(m.Scores(t.Context(), p, []int{2}, nearest, func(b fit.Batch) error {
			copy(got[:], b.Scores.Row(0))
			return nil
		}))
		pair, err := m.PairScores(t.Context(), p, []stages.Pair{{A: 2, B: 0}}, nearest)
		check(err)
		if math.Abs(got[0]-want[0])+math.Abs(got[1]-want[1])+math.Abs(pair.At(0, 0)-want[0]) > 1e-12 {
			t.Errorf("as %d vectors, the scores are %v and the first pair's is %v; want %v", vectors, got, pair.At(0, 0), want)
		}
	}
}
