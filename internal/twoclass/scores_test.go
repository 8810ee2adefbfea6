package twoclass

import (
	"slices"
	"testing"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

func TestScoresOfPairs(t *testing.T) {
	// Class 0 beats 1 and 2, and loses to 3 on a zero. 1 beats 3, 2 beats 1, and 3 beats 2.
	m := &Model{coef: linalg.New(6, 1), bias: []float64{1, 2, 0, -3, 4, -5}}
	probes := Training{Features: stages.FromMatrix(linalg.New(1, 1))}
	for multi, want := range map[Multi][]float64{
		OneAgainstOne: {2, 1, 1, 2},
		Elimination:   {0, 2, 3, 1}, // 0 loses to 3, 3 to 1, and 1 to 2
	} {
		var scores, evidence []float64
		err := m.Scores(t.Context(), probes, multi, 4, []int{0}, func(_ int, s, e linalg.Matrix) error {
			scores, evidence = slices.Clone(s.Row(0)), slices.Clone(e.Row(0))
			return nil
		})
		if err != nil || !slices.Equal(scores, want) || !slices.Equal(evidence, []float64{0, -3, -5, -4}) {
			t.Errorf("%s: scores %v, evidence %v, %v", multi, scores, evidence, err)
		}
	}
}
