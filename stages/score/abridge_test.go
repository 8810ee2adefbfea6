package score

import (
	"math"
	"math/rand/v2"
	"testing"

	"example.com/runpipe/stages"
)

// bothWays tallies each fold whole and abridged. lead gives the true class's advantage in a fold, and shift moves all its scores.
func bothWays(index *stages.Index, folds []stages.Fold, rng *rand.Rand, lead, shift func(fold int) float64) (whole, abridged []*Outcome) {
	for f, fold := range folds {
		truth, present, m := scoresOf(index, fold, func(row, class int) float64 {
			score := rng.NormFloat64() + shift(f)
			if index.Labels[row] == class {
				score += lead(f)
			}
			return math.Round(64*score) / 64 // so that some tie
		})
		a, b := NewTally(truth, present), NewTally(truth, present)
		a.Add(0, m, m)
		b.Add(0, m, m)
		decoded, _, _ := ViewOutcome(b.Abridged().Bytes())
		whole, abridged = append(whole, a.Outcome()), append(abridged, decoded)
	}
	return whole, abridged
}

func TestAbridgedOutcomesGiveTheSameFiguresOrNone(t *testing.T) {
	index, rng := evenIndex(40, 10), rand.New(rand.NewPCG(5, 6))
	var alike, unlike ratio // how often the summary is undecided
	for i := range 400 {
		folds := mustSplit(t, []string{"kfold:n=10", "kfold:n=3", "openset", "kfold:n=40"}[i%4], index, Options{}).Folds
		lead, spread, undecided := 7*rng.Float64(), 0.0, &alike
		if i%8 >= 4 {
			spread, undecided = 3*rng.Float64(), &unlike
		}
		whole, abridged := bothWays(index, folds, rng,
			func(int) float64 { return lead }, func(fold int) float64 { return spread * float64(fold%3-1) })
		got, want := Summarize(index, folds, abridged), Summarize(index, folds, whole)
		if undecided.add(got.Undecided()); got.Undecided() {
			want.Verification = nil
		}
		same(t, "figures", []any{got.Verification, got.OpenSet, got.Accuracy, want.Undecided()}, []any{want.Verification, want.OpenSet, want.Accuracy, false})
	}
	if alike.value() > 0.02 || unlike.hits == 0 {
		t.Errorf("undecided: %+v with folds that are alike, and %+v with others; want few, and some", alike, unlike)
	}
}

func TestAbridgingSavesMostOfAnAccurateOutcome(t *testing.T) {
	index, constant := evenIndex(100, 10), func(v float64) func(int) float64 { return func(int) float64 { return v } }
	whole, abridged := bothWays(index, mustSplit(t, "kfold", index, Options{}).Folds, rand.New(rand.NewPCG(1, 2)), constant(5), constant(-9))
	if got, all := len(abridged[0].Bytes()), len(whole[0].Bytes()); got > all/5 {
		t.Errorf("kept %d of %d bytes", got, all)
	}
}

func TestAbridgedOutcomesPoolWithAHistogram(t *testing.T) {
	index := evenIndex(300, 5)
	large := mustSplit(t, "first:train=1", index, Options{}).Folds[0]
	folds := []stages.Fold{large, {Train: large.Train, Test: large.Test[:100]}}
	whole, abridged := bothWays(index, folds, rand.New(rand.NewPCG(1, 2)), func(int) float64 { return 5 }, func(int) float64 { return -9 })
	if !abridged[0].pairs.binned() || abridged[1].dropped == 0 {
		t.Fatal("want one fold binned and the other abridged")
	}
	same(t, "figures", Summarize(index, folds, abridged).Verification, Summarize(index, folds, whole).Verification)
}
