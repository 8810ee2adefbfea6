package twoclass

import (
	"math"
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

// Scores takes short cuts: only the support rows, and a few opponents at a time.
func TestScoresFollowTheDecisions(t *testing.T) {
	for _, s := range []sample{newSample(1, 3, slices.Repeat([]int{2}, 60)...), newSample(2, 6, 150, 90, 100)} {
		classes := len(s.Ends)
		for _, multi := range []Multi{OneAgainstOne, Elimination, OneAgainstRest} {
			m := must[*Model](t)(Margin{Cost: 10, Gamma: 0.3}.Fit(t.Context(), s.Training, multi))
			if _, kept := m.supported(s.Rows); classes == 3 && len(kept) == len(s.Rows) {
				t.Errorf("%s keeps every row", multi)
			}
			decisions := s.decisions(t, m, multi)
			err := m.Scores(t.Context(), s.Training, multi, classes, s.probes, func(_ int, scores, evidence linalg.Matrix) error {
				for p := range s.probes {
					wantScores, wantEvidence := literalScores(multi, classes, func(i int) float64 { return decisions[i][p] })
					checkClose(t, scores.Row(p), wantScores, 1e-9)
					checkClose(t, evidence.Row(p), wantEvidence, 1e-9)
				}
				return nil
			})
			if err != nil {
				t.Fatal(err)
			}
		}
	}
}

func literalScores(multi Multi, classes int, decision func(i int) float64) (scores, evidence []float64) {
	scores, evidence = make([]float64, classes), slices.Repeat([]float64{math.Inf(1)}, classes)
	if multi == OneAgainstRest {
		for c := range scores {
			scores[c] = decision(c)
		}
		return scores, scores
	}
	winner := func(a, b int) (int, int) {
		if decision(pairIndex(classes, a, b)) > 0 {
			return a, b
		}
		return b, a
	}
	for a := range classes {
		for b := a + 1; b < classes; b++ {
			won, _ := winner(a, b)
			scores[won]++
			lead := decision(pairIndex(classes, a, b))
			evidence[a], evidence[b] = min(evidence[a], lead), min(evidence[b], -lead)
		}
	}
	if multi == Elimination {
		for in := stages.Span(0, classes); len(in) > 1; {
			won, lost := winner(in[0], in[len(in)-1])
			scores[lost], scores[won] = float64(classes-len(in)), float64(classes-1)
			in = slices.DeleteFunc(in, func(c int) bool { return c == lost })
		}
	}
	return scores, evidence
}
