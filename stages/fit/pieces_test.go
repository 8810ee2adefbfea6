package fit_test

import (
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
)

func TestPiecesChangeAModelOnlyByRounding(t *testing.T) {
	const rows, cols, classes, factor = 600, 12, 20, 7.3
	for name, c := range map[string]struct {
		first   func(class int, noise float64) float64 // the first column
		summing bool                                   // whether the pieces are precise enough to be used
	}{
		"ordinary":          {func(class int, noise float64) float64 { return float64(class%3) + noise }, true},
		"constant":          {func(int, float64) float64 { return 0.1 }, true},
		"far from zero":     {func(_ int, noise float64) float64 { return 1e9 + noise }, false},
		"fixed for a class": {func(class int, noise float64) float64 { return float64(class) + 1e-7*noise }, false},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		given, scaled, labels := stages.NewMatrix(rows, cols), stages.NewMatrix(rows, cols), make([]int, rows)
		pieces := []*fit.Piece{{}, {}, {}}
		for i := range rows {
			labels[i] = i * classes / rows
			for j := range cols {
				given.Set(i, j, random.NormFloat64()+float64(labels[i]*(j+1)%7))
			}
			given.Set(i, 0, c.first(labels[i], random.NormFloat64()))
			for j, v := range given.Row(i) {
				scaled.Set(i, j, factor*(v-given.At(0, j)))
			}
			piece := pieces[min(random.IntN(5), 2)]
			piece.Features, piece.Rows = stages.FromMatrix(given), append(piece.Rows, i)
		}
		weights := func(pieces []*fit.Piece) stages.Weights {
			p, err := fit.NewProblem(stages.FromMatrix(scaled), stages.Span(0, rows), labels)
			succeed(t, err)
			p.Pieces = pieces
			return fitted(t, specs(t, "lda")[0], p).Weights
		}
		got, want := weights(pieces), weights(nil)
		if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-9)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if cmp.Equal(got, want) == c.summing {
			t.Errorf("%s: the pieces should be used: %v", name, c.summing)
		}
	}
}
