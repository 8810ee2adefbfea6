package score

import (
	"math"
	"math/rand/v2"
	"testing"

	"example.com/runpipe/stages"
)

// everyPair lists all the pairs among three images of each of so many people, as one fold.
func everyPair(people int) (*stages.Index, []stages.Fold) {
	index, fold := &stages.Index{Classes: make([]string, people), Paths: make([]string, 3*people)}, stages.Fold{}
	for b := range index.Paths {
		index.Labels = append(index.Labels, b/3)
		for a := range b {
			fold.Pairs = append(fold.Pairs, stages.Pair{A: a, B: b, Same: a/3 == b/3})
		}
	}
	return index, []stages.Fold{fold}
}

// drawnMethod scores the pairs, and accepts those from 0 up. Each person is hard or easy for it, in all their pairs.
// A pair is then right with the chance drawnAccuracy.
func drawnMethod(random *rand.Rand, index *stages.Index, folds []stages.Fold) (*Summary, []*Outcome) {
	const ofPerson, ofPair = 0.4, 0.8246211251235321 // 2 ofPerson^2 + ofPair^2 = 1
	ease := make([]float64, len(index.Classes))
	for person := range ease {
		ease[person] = ofPerson * random.NormFloat64()
	}
	scores := make([]float64, len(folds[0].Pairs))
	for i, pair := range folds[0].Pairs {
		scores[i] = -(1 + ease[index.Labels[pair.A]] + ease[index.Labels[pair.B]] + ofPair*random.NormFloat64())
		if pair.Same {
			scores[i] = 1 + 2*ease[index.Labels[pair.A]] + 0.6*random.NormFloat64()
		}
	}
	outcomes := []*Outcome{Decide(folds[0], scores, 0)}
	return Summarize(index, folds, outcomes), outcomes
}

// normalBelow is the chance that a standard normal value lies below x.
func normalBelow(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }

var drawnAccuracy = normalBelow(1)

func TestIntervalsAndPairedTestsOfPairsKeepTheirLevels(t *testing.T) {
	const rounds = 300
	index, folds := everyPair(24)
	random := rand.New(rand.NewPCG(1, 2))
	var accuracyCovered, rateCovered, naivelyCovered, calledDifferent ratio
	for range rounds {
		a, _ := drawnMethod(random, index, folds)
		b, outcomes := drawnMethod(random, index, folds)
		accuracyCovered.add(a.Low <= drawnAccuracy && drawnAccuracy <= a.High)
		low, high := wilson(a.Accuracy, float64(a.Tested))
		naivelyCovered.add(low <= drawnAccuracy && drawnAccuracy <= high)
		p, _ := Compare(a, b)
		calledDifferent.add(p < 0.05)

		atZero := b.matches(OfPairs, outcomes, 0).RatesAt([]Rate{{Kind: OfPairs}})[0]
		rateCovered.add(atZero.Low <= drawnAccuracy && drawnAccuracy <= atZero.High)
	}
	t.Logf("covered: accuracy %.3f (%.3f if pairs were independent), true accepts %.3f; called different %.3f",
		accuracyCovered.value(), naivelyCovered.value(), rateCovered.value(), calledDifferent.value())
	for name, covered := range map[string]float64{"accuracy": accuracyCovered.value(), "true accepts": rateCovered.value()} {
		if covered < 0.925 || covered > 0.995 {
			t.Errorf("the 95%% interval of the %s covers %.3f", name, covered)
		}
	}
	if naivelyCovered.value() > 0.7 {
		t.Errorf("the drawn pairs are too nearly independent to test anything: %.3f", naivelyCovered.value())
	}
	if size := calledDifferent.value(); size > 0.075 || size == 0 {
		t.Errorf("%.3f of equal methods are called different at 5%%", size)
	}
}

func TestListingPairsTwiceNarrowsNothing(t *testing.T) {
	index, once := everyPair(8)
	a, outcomes := drawnMethod(rand.New(rand.NewPCG(3, 4)), index, once)
	reversed := stages.Fold{}
	for _, pair := range once[0].Pairs {
		reversed.Pairs = append(reversed.Pairs, stages.Pair{A: pair.B, B: pair.A, Same: pair.Same})
	}
	b := Summarize(index, append(once, reversed), append(outcomes, outcomes[0]))
	if math.Abs(a.Low-b.Low) > 1e-12 || math.Abs(a.High-b.High) > 1e-12 {
		t.Errorf("the interval is %g to %g, and with each pair both ways round %g to %g", a.Low, a.High, b.Low, b.High)
	}
}
