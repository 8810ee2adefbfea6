package fit_test

import (
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
)

func TestAReducedRidgeIsTheWholeOneIfItsCoordinatesHoldTheRows(t *testing.T) {
	f := drawFold(stages.Size{Width: 33, Height: 32}, 14, 20, 16) // two bands of columns
	f = f.edited(stages.Span(0, len(f.images)), func(pix []byte) {
		for j := range pix {
			pix[j] = pix[j%10] // which span ten dimensions each
		}
	})
	var got [][]verdict
	for _, text := range []string{"ridge", "ridge:exact=40"} {
		p, s := f.problem(t, f.pixels()), specs(t, text)
		got = append(got, verdicts(t.Context(), t, fitted(t, s[0], p), p, f.probes, s)[0])
	}
	for i, want := range got[0] {
		if !floats.EqualApprox(got[1][i].Scores, want.Scores, 1e-7) {
			t.Errorf("probe %d scores %v, want %v", i, got[1][i].Scores, want.Scores)
		}
	}
}

func TestAReducedRidgeBoundsItsDirectionsAndSaysSo(t *testing.T) {
	f, s := drawFold(large, slices.Repeat([]int{5}, 20)...), specs(t, "ridge:exact=80")
	p := f.problem(t, stages.FromMatrix(f.matrix(t)))
	m := fitted(t, s[0], p)
	if m.Dims(s[0]) != 10 || len(m.Notes) != 1 || !strings.Contains(m.Notes[0], "exact=99") {
		t.Errorf("got %d directions, and the notes %q", m.Dims(s[0]), m.Notes)
	}
	for i, got := range verdicts(t.Context(), t, m, p, f.probes, s)[0] {
		if got.label() != f.truth[i] {
			t.Errorf("probe %d got class %d, want %d", i, got.label(), f.truth[i])
		}
	}
}

func TestRidgeOnTexturesCostsInProportionToTheImages(t *testing.T) {
	cost := func(images int) fit.Cost {
		c, err := fit.Estimate(specs(t, "ridge")[0], fit.Shape{Train: images * 4 / 5, Test: images / 5, Cols: 12000, Classes: images / 10})
		succeed(t, err)
		return c
	}
	if fewer, more := cost(20_000), cost(200_000); more.Work > 12*fewer.Work || more.Memory > 2<<30 {
		t.Errorf("ten times the images take %+v, against %+v", more, fewer)
	}
}
