package result

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/runpipe/stages/score"
)

func TestRankFindsTheBestOfEachMethodInEachTest(t *testing.T) {
	cell := func(split, prep, fit string, accuracy float64) Result {
		return Result{Cell: Cell{Split: split, Prep: prep, Project: "pixels", Fit: fit}, Summary: &score.Summary{Accuracy: accuracy}}
	}
	spoiled := cell("a", "", "svm", 1)
	spoiled.Degrade = "blur"
	got := Rank([]Result{
		cell("a", "", "svm:cost=1", 0.5),
		cell("a", "none", "svm:cost=1e+06", 0.6),
		cell("a", "", "svm:cost=2", 0.6),
		{Cell: Cell{Split: "failed", Fit: "lda"}},
		cell("b", "", "svm", 0.9),
		cell("a", "histeq", "svm", 0.7),
		spoiled,
	})
	want := []Ranking{{"a", []int{5, 1, 2, 0}, []int{5, 1}}, {"b", []int{4}, []int{4}}, {"a with blur", []int{6}, []int{6}}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAFigureIsMissingWhereTheProtocolHasNone(t *testing.T) {
	images := Result{Summary: &score.Summary{Rank5: 0.75}}
	pairs := Result{Summary: &score.Summary{Pairs: &score.PairFigures{Mean: 0.5}}}
	if images.Figure("rank5") != 0.75 || pairs.Figure("mean") != 0.5 {
		t.Errorf("got %v and %v", images.Figure("rank5"), pairs.Figure("mean"))
	}
	for i, figure := range []float64{images.Figure("mean"), images.Figure("eer"), pairs.Figure("rank5"), Result{}.Figure("accuracy")} {
		if !math.IsNaN(figure) {
			t.Errorf("figure %d is %v", i, figure)
		}
	}
}
