package score

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"example.com/runpipe/stages"
)

// pairLines lists a genuine and an impostor pair for each person from first up to end, among those people alone.
func pairLines(first, end int, fold string) (lines []string) {
	for person := first; person < end; person++ {
		other := first + (person-first+1)%(end-first)
		lines = append(lines, fmt.Sprintf("p%d/0,p%d/1,1,%s", person, person, fold), fmt.Sprintf("p%d/0,p%d/2,0,%s", person, other, fold))
	}
	return lines
}

const pairHeader = "path1,path2,same,fold"

func TestAFoldOfPairsAndItsThresholdKnowOnlyOtherPeople(t *testing.T) {
	index := evenIndex(30, 3)
	index.Twins[89] = 2 // a picture of p0, filed under p29
	header := []string{pairHeader}
	for name, c := range map[string]struct {
		lines              []string
		folds, calibration int
	}{
		"five folds": {slices.Concat(header, pairLines(0, 6, "a"), pairLines(6, 12, "b"), pairLines(12, 18, "c"),
			pairLines(18, 24, "d"), pairLines(24, 30, "e")), 5, 3},
		"two halves":          {slices.Concat(header, pairLines(0, 15, "a"), pairLines(15, 30, "b")), 2, 2},
		"folds that overlap":  {slices.Concat(header, pairLines(0, 12, "a"), pairLines(3, 15, "b")), 2, 2},
		"no folds":            {slices.Concat(header, pairLines(0, 10, "")), 1, 1},
		"everybody, no folds": {slices.Concat(header, pairLines(0, 30, "")), 6, 3},
	} {
		p := mustSplit(t, saved(t, "pairs", c.lines...), index, Options{})
		same(t, name, []int{len(p.Folds), len(p.Calibration)}, []int{c.folds, c.calibration})
		all, tested := slices.Concat(p.Folds, p.Calibration), 0
		same(t, name+" leaks", leak(all, index.Labels)+leak(all, index.Twins), "")
		for f, fold := range p.Folds {
			tested += len(fold.Pairs)
			calibration := p.Calibration[p.CalibratedBy[f]]
			same(t, name+" calibration's leaks", leak([]stages.Fold{{Train: calibration.Train, Pairs: fold.Pairs}}, index.Labels), "")
			// Pairs with one of the fold's people score the wrong way round, and must not move the threshold.
			scores := make([]float64, len(calibration.Pairs)+len(calibration.ReferencePairs))
			for i, pair := range calibration.Pairs {
				if own := leak([]stages.Fold{{Train: []int{pair.A, pair.B}, Pairs: fold.Pairs}}, index.Labels) != ""; pair.Same != own {
					scores[i] = 1
				}
			}
			threshold, accuracy := p.Calibrate(f, index, scores)
			same(t, name+" threshold", []float64{threshold, accuracy}, []float64{0.5, 1})
		}
		same(t, name+" pairs", tested, len(c.lines)-1)
	}
}

func TestAThresholdFollowsTheScaleOfItsFoldsModel(t *testing.T) {
	index := evenIndex(70, 3)
	p := mustSplit(t, saved(t, "pairs", slices.Concat([]string{pairHeader}, pairLines(0, 10, "a"), pairLines(10, 20, "b"))...), index,
		Options{})
	scores := func(fold stages.Fold, offset, unit float64) (all []float64) {
		for _, pair := range slices.Concat(fold.Pairs, fold.ReferencePairs) {
			score := float64(pair.A % 7)
			if pair.Same {
				score += 10
			}
			all = append(all, offset+unit*score)
		}
		return all
	}
	threshold, _ := p.Calibrate(0, index, scores(p.Calibration[0], -500, 4))
	same(t, "ranks", Decide(p.Folds[0], scores(p.Folds[0], 30, 0.1), threshold).Rank, slices.Repeat([]int32{1}, 20))
	for _, pair := range p.Folds[0].ReferencePairs {
		same(t, "a reference pair is of two people whom both models learn from", min(pair.A, pair.B) >= 60 && pair.A/3 != pair.B/3, true)
	}
}

func TestFilesOfPairs(t *testing.T) {
	index := evenIndex(12, 3)
	want := []stages.Pair{{A: 0, B: 2, Same: true}, {A: 1, B: 3}, {A: 6, B: 7, Same: true}, {A: 8, B: 9}}
	for _, lines := range [][]string{
		{"2\t1", "p0\t0\t2", "p0\t1\tp1\t0", "p2\t0\t1", "p2\t2\tp3\t0"},
		{"2", "p0\t0\t2", "p0\t1\tp1\t0", "p2\t0\t1", "p2\t2\tp3\t0"},
		{"Same;Image 1;Image 2", "TRUE;p0/0;p0/2", "FALSE;p0/1;p1/0", "TRUE;p2/0;p2/1", "FALSE;p2/2;p3/0", "TRUE;p2/0;gone"},
		{"p0 0 p0 2", "p0 1 p1 0", "p2 0 p2 1", "p2 2 p3 0"},
		{"p0/0,p0/2", "p0/1,p1/0", "p2/0,p2/1", "p2/2,p3/0"},
		{"left,right,same", "p0/0,p0/2,1", "p0/1,p1/0,0", "p2/0,p2/1,1", "p2/2,p3/0,0"},
		{"p0/0,p0/2,1", "p0/1,p1/0,0", "p2/0,p2/1,1", "p2/2,p3/0,0"},
	} {
		var got []stages.Pair
		for _, fold := range mustSplit(t, saved(t, "pairs", lines...), index, Options{LeftOut: []string{"gone"}}).Folds {
			got = append(got, fold.Pairs...)
		}
		same(t, lines[0], got, want)
	}
	for want, lines := range map[string][]string{
		"promises 2 folds of 2 x 1 pairs, and 2": {"2\t1", "p0\t0\t2", "p0\t1\tp1\t0"},
		"promises 2 x 2 pairs, and 3":            {"2", "p0\t0\t2", "p2\t0\t1", "p0\t1\tp1\t0"},
		`line 3: the dataset has no image "p1/`:  {"1\t1", "p0\t0\t2", "p0\t1\tp1\t7"},
		`line 2: the dataset has no image "x"`:   {pairHeader, "p0/0,x,1"},
		`line 2: same is "maybe"`:                {pairHeader, "p0/0,p0/1,maybe"},
		"line 3 has no fold":                     {pairHeader, "p0/0,p0/1,1,a", "p0/0,p1/1,0"},
		"add the column same":                    {"path1,path2", "p0/0,p0/1"},
		"pairs of both kinds":                    {pairHeader, "p0/0,p0/1,1"},
		"expected LFW's pairs.txt":               {"path,label", "p0/0,p0"},
	} {
		_, err := split(saved(t, "pairs", lines...), index, Options{})
		refused(t, err, want)
	}
	_, err := split(saved(t, "pairs", pairLines(0, 3, "")...), evenIndex(3, 3), Options{})
	refused(t, err, "fewer than four are left")
}

func TestBestThresholdEqualsTryingEveryOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scores := rapid.SliceOfN(rapid.Map(rapid.IntRange(-5, 5), func(n int) float64 { return float64(n) }), 1, 12)
		genuine, impostors, share := scores.Draw(t, "genuine"), scores.Draw(t, "impostors"), rapid.Float64Range(0.1, 0.9).Draw(t, "share")
		accuracyAt := func(threshold float64) float64 {
			var e errorRates
			for i, score := range slices.Concat(genuine, impostors) {
				e.add(i < len(genuine), score >= threshold)
			}
			return 1 - share*e.rejects.value() - (1-share)*e.accepts.value()
		}
		best := 0.0
		for threshold := -5.; threshold <= 6; threshold++ {
			best = max(best, accuracyAt(threshold))
		}
		if threshold, accuracy := bestThreshold(genuine, impostors,
			share); math.Abs(accuracy-best)+math.Abs(accuracyAt(threshold)-best) > 1e-9 {
			t.Fatalf("got %v at %v, want %v", accuracy, threshold, best)
		}
	})
}

func TestPairFiguresByHand(t *testing.T) {
	index := withColumn(evenIndex(4, 2), "site", func(row int) string { return []string{"north", "south"}[row/4] })
	folds := []stages.Fold{
		{Pairs: []stages.Pair{{A: 0, B: 1, Same: true}, {A: 2, B: 3, Same: true}, {A: 0, B: 2}, {A: 1, B: 4}}},
		{Pairs: []stages.Pair{{A: 4, B: 5, Same: true}, {A: 5, B: 6}}},
	}
	outcomes := []*Outcome{Decide(folds[0], []float64{9, 2, 6, 2}, 5), Decide(folds[1], []float64{8, 1}, 8)}
	s := Summarize(index, folds, outcomes)
	same(t, "counts", []int{s.Correct, s.Tested, s.Images}, []int{4, 6, 7})
	same(t, "figures", *s.Pairs, PairFigures{Mean: 0.75, StandardError: 0.25, FalseAccept: 1. / 3, FalseReject: 1. / 3})
	same(t, "AUC and EER", []float64{*s.AUC, s.Verification.EER}, []float64{7.5 / 9, 1. / 3})
	curves := Curves(index, folds, outcomes)
	same(t, "worst", slices.Concat(curves.FalseAccepts, curves.FalseRejects), []ScoredPair{{folds[0].Pairs[2], 6}, {folds[0].Pairs[1], 2}})

	cut, _ := s.Slices(index.Columns, outcomes, nil)
	same(t, "order", []string{cut[0].Value, cut[1].Value, cut[2].Value}, []string{"north", mixedValues, "south"})
	same(t, "north", []float64{cut[0].Accuracy, *cut[0].FalseAccept, *cut[0].FalseReject}, []float64{1. / 3, 1, 0.5})
	same(t, "no genuine pair", cut[1].FalseReject, nil)

	outcomes[0] = Decide(folds[0], []float64{9, 9, 2, 2}, 5)
	p, _ := Compare(s, Summarize(index, folds, outcomes))
	same(t, "two pairs gained", p, 0.5)
}

func BenchmarkMillionPairs(b *testing.B) {
	index, rng, lines := evenIndex(10_000, 10), rand.New(rand.NewPCG(1, 2)), []string{"path1,path2,same"}
	for i := range 1_000_000 {
		first, second := rng.IntN(index.Len()), rng.IntN(index.Len())
		if i%2 == 0 {
			second = first/10*10 + (first+1)%10
		}
		lines = append(lines, fmt.Sprintf("%s,%s,%t", index.Paths[first], index.Paths[second], first/10 == second/10))
	}
	text := saved(b, "pairs", lines...)
	scores := func(fold stages.Fold) []float64 {
		all := make([]float64, len(fold.Pairs)+len(fold.ReferencePairs))
		for i := range all {
			all[i] = rng.Float64()
		}
		return all
	}
	for b.Loop() {
		p := mustSplit(b, text, index, Options{})
		outcomes := make([]*Outcome, len(p.Folds))
		for f, fold := range p.Folds {
			threshold, _ := p.Calibrate(f, index, scores(p.Calibration[p.CalibratedBy[f]]))
			outcomes[f] = Decide(fold, scores(fold), threshold)
		}
		Summarize(index, p.Folds, outcomes)
	}
}
