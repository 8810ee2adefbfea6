package score

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages"
)

func scoresOf(index *stages.Index, fold stages.Fold, score func(row, class int) float64) (truth, present []int, m stages.Matrix) {
	present, _ = Classes(index, fold.Train)
	m = stages.NewMatrix(len(fold.Test), len(present))
	for i, row := range fold.Test {
		truth = append(truth, index.Labels[row])
		for j, class := range present {
			m.Set(i, j, score(row, class))
		}
	}
	return truth, present, m
}

func tallyAll(index *stages.Index, folds []stages.Fold, score func(row, class int) float64) (outcomes []*Outcome) {
	for _, fold := range folds {
		truth, present, m := scoresOf(index, fold, score)
		tally := NewTally(truth, present)
		tally.Add(0, m, m)
		outcomes = append(outcomes, tally.Outcome())
	}
	return outcomes
}

func evenIndex(classes, each int) *stages.Index {
	return indexOf(slices.Repeat([]int{each}, classes)...)
}

// noisy scores are standard normal, and higher by lead for the true class.
func noisy(index *stages.Index, lead float64) func(row, class int) float64 {
	rng := rand.New(rand.NewPCG(1, 2))
	return func(row, class int) float64 {
		if index.Labels[row] == class {
			return rng.NormFloat64() + lead
		}
		return rng.NormFloat64()
	}
}

func TestFiguresMatchScikitLearn(t *testing.T) {
	for _, c := range readReference(t).Figures {
		index := evenIndex(c.Classes, c.Each)
		for _, text := range []string{"kfold:n=5", "kfold:n=2"} { // 300 classes in two folds need the histogram
			folds := mustSplit(t, text, index, Options{}).Folds
			outcomes := tallyAll(index, folds, func(row, class int) float64 {
				cell := uint64(row*c.Classes + class)
				draw := float64((cell*cell*2654435761+cell*40503)%1000003%uint64(c.Levels)) / float64(c.Levels)
				if index.Labels[row] == class {
					return c.Noise*draw*draw - 0.5
				}
				return c.Noise*draw*draw - 1.5
			})
			s := Summarize(index, folds, outcomes)
			same(t, "correct, low, high", []float64{float64(s.Correct), s.Low, s.High}, []float64{float64(c.Correct), c.Low, c.High})
			tolerance := 1e-9
			if outcomes[0].claims.binned() {
				tolerance = 4e-4 // one genuine pair in 3,000
			}
			v := s.Verification
			if math.Abs(v.EER-c.EER) > tolerance || math.Abs(*v.TAR1-c.TAR1) > tolerance || math.Abs(*v.TAR01-c.TAR01) > tolerance {
				t.Errorf("%s: EER %v, TAR %v and %v; want %+v", text, v.EER, *v.TAR1, *v.TAR01, c)
			}
		}
	}
}

func TestROCEqualsCountingAtEveryThreshold(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scores := rapid.SliceOfN(rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{-1, math.Copysign(0, -1), 0, 1})), 1, 40)
		genuine, impostors := scores.Draw(t, "genuine"), scores.Draw(t, "impostors")
		traced := func(marks ...mark) roc {
			var levels []scoreBits
			for _, score := range slices.Concat(genuine, impostors) {
				levels = append(levels, linalg.Level(score))
			}
			return trace(slices.Clone(levels[:len(genuine)]), scoreSet{levels: levels}, marks...)
		}
		accepted := func(scores []float64, threshold float64) (n int64) {
			for _, score := range scores {
				if float32(score) >= float32(threshold) {
					n++
				}
			}
			return n
		}
		counted := roc{{}}
		for _, threshold := range slices.Backward(slices.Sorted(slices.Values(slices.Concat(genuine, impostors)))) {
			counted = append(counted, rocPoint{accepted(impostors, threshold), accepted(genuine, threshold)})
		}
		counted = slices.Compact(counted)
		var turns roc
		for i, at := range counted {
			if i == 0 || i+1 == len(counted) || counted[i-1].genuine != counted[i+1].genuine &&
				counted[i-1].impostors != counted[i+1].impostors {
				turns = append(turns, at)
			}
		}
		if whole := traced(); !slices.Equal(whole, turns) {
			t.Fatalf("got the curve %v, want %v", whole, turns)
		}
		if got, want := traced(equalErrors).equalErrorRate(), counted.equalErrorRate(); !(math.Abs(got-want) < 1e-15) {
			t.Fatalf("got the EER %v, want %v", got, want)
		}
		for oneIn := int64(2); oneIn < 12; oneIn += 3 {
			got, _ := traced(equalErrors, impostorsOver(oneIn)).around(impostorsOver(oneIn))
			if want, _ := counted.around(impostorsOver(oneIn)); got.genuine != want.genuine {
				t.Fatalf("at one impostor in %d, got %v, want %v", oneIn, got, want)
			}
		}
	})
}

func TestTallyRanksByScoresAndReportsEvidence(t *testing.T) {
	tally := NewTally([]int{2, 5, 7, 3}, []int{2, 5, 7})
	scores := stages.Matrix{Rows: 4, Cols: 3, Stride: 3, Data: []float64{1, 1, 0, 1, 1, 0, 0, 3, 0, 0, 2, 2}}
	tally.Add(0, scores, stages.Matrix{Rows: 4, Cols: 3, Stride: 3, Data: []float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}})
	o := tally.Outcome()
	same(t, "predicted", o.Predicted, []int32{2, 2, 5, 5})
	same(t, "rank", o.Rank, []int32{1, 2, 3, 0})
	same(t, "score", o.Score, []float64{1, 4, 8, 11})
}

func TestOutcomeBytesIgnoreOrderAndRoundTrip(t *testing.T) {
	for _, classes := range []int{7, 600} {
		index := evenIndex(classes, 2)
		truth, present, m := scoresOf(index, mustSplit(t, "first:train=1", index, Options{}).Folds[0], noisy(index, 2))
		whole, pieces := NewTally(truth, present), NewTally(truth, present)
		whole.Add(0, m, m)
		_ = parallel.For(parallel.WithWorkers(t.Context(), 8), m.Rows, func(i int) error {
			row := m.RowRange(m.Rows-1-i, m.Rows-i)
			pieces.Add(m.Rows-1-i, row, row)
			return nil
		})
		want := whole.Outcome()
		decoded, rest, err := ViewOutcome(slices.Concat(pieces.Outcome().Bytes(), []byte("more")))
		if err != nil || string(rest) != "more" || !reflect.DeepEqual(decoded, want) {
			t.Errorf("%d classes: the outcomes differ (%v)", classes, err)
		}
		_, _, err = ViewOutcome(want.Bytes()[:len(want.Bytes())-1])
		refused(t, err, "not an encoded outcome")
	}
}

// ranked makes a summary from each test's rank alone.
func ranked(index *stages.Index, folds []stages.Fold, rank func(row int) int32) *Summary {
	var outcomes []*Outcome
	for _, fold := range folds {
		o := &Outcome{genuine: make([]scoreBits, len(fold.Test)), claims: scoreSet{levels: make([]scoreBits, len(fold.Test))}}
		for _, row := range fold.Test {
			o.Rank = append(o.Rank, rank(row))
		}
		outcomes = append(outcomes, o)
	}
	return Summarize(index, folds, outcomes)
}

func rankIf(correct bool) int32 {
	if correct {
		return 1
	}
	return 2
}

func TestSummaryByHand(t *testing.T) {
	index, ranks := indexOf(4, 2), []int32{1, 1, 1, 6, 5, 1}
	folds := []stages.Fold{{Test: []int{0, 1, 5}}, {Test: []int{2, 3, 4}}}
	s := ranked(index, folds, func(row int) int32 { return ranks[row] })
	same(t, "figures", []float64{s.Accuracy, s.Balanced, s.Rank5, s.Spread}, []float64{4. / 6, 0.625, 5. / 6, math.Sqrt2 / 3})
	again := ranked(index, slices.Repeat(folds, 10), func(row int) int32 { return ranks[row] })
	same(t, "repeats", []float64{again.Low, again.High, float64(again.Images)}, []float64{s.Low, s.High, 6})
	perfect := ranked(index, folds, func(int) int32 { return 1 })
	same(t, "perfect", []float64{perfect.Low, perfect.High}, []float64{6 / (6 + 3.841458820694124), 1})
	if _, err := json.Marshal([]*Summary{s, perfect, Summarize(index, nil, nil)}); err != nil {
		t.Error(err)
	}
}

func TestRetestsDoNotMakeEnoughPairs(t *testing.T) {
	index := evenIndex(10, 5) // 450 impostor pairs
	folds := mustSplit(t, "kfold:repeats=10", index, Options{}).Folds
	if v := Summarize(index, folds, tallyAll(index, folds, noisy(index, 2))).Verification; v.TAR1 == nil || v.TAR01 != nil {
		t.Errorf("want a rate at 1%% and none at 0.1%%: %+v", v)
	}
}

func TestCompareIsMcNemarsExactTest(t *testing.T) {
	for _, c := range readReference(t).McNemar {
		index := indexOf(c.A+c.B, 3)
		folds := []stages.Fold{{Test: stages.Span(0, index.Len())}}
		for _, folds := range [][]stages.Fold{folds, slices.Repeat(folds, 3)} {
			a := ranked(index, folds, func(row int) int32 { return rankIf(row < c.A || row >= c.A+c.B) })
			b := ranked(index, folds, func(row int) int32 { return rankIf(row >= c.A) })
			p, _ := Compare(a, b)
			same(t, "p", p, c.P)
		}
	}
	same(t, "unequal sizes", signFlipTest([]int{1, 2, 3}, 4), 0.5) // +-6 and +-4, of 8
	sizes := slices.Repeat([]int{1, 2, 5}, 100)
	if normal, exact := signFlipTest(sizes, 110), 2*subsetSumTail(sizes, 345); math.Abs(normal-exact) > 1e-3 {
		t.Errorf("the normal limit gives %v, and counting %v", normal, exact)
	}
	on := func(row int) *Summary {
		return ranked(indexOf(2), []stages.Fold{{Test: []int{row}}}, func(int) int32 { return 1 })
	}
	if _, ok := Compare(on(0), on(1)); ok {
		t.Error("compared results on different images")
	}
}

// Two models are right on 90% of images. Each has its own hard images, on which it is nearly always wrong.
func TestIntervalAndComparisonHoldTheirLevels(t *testing.T) {
	index, rng := evenIndex(20, 10), rand.New(rand.NewPCG(3, 4))
	for _, text := range []string{"kfold", "kfold:repeats=5", "random:train=5"} {
		folds := mustSplit(t, text, index, Options{}).Folds
		model := func() *Summary {
			chance := make([]float64, index.Len())
			for row := range chance {
				chance[row] = 1 - math.Pow(rng.Float64(), 9)
			}
			return ranked(index, folds, func(row int) int32 { return rankIf(rng.Float64() < chance[row]) })
		}
		var covered, alarms ratio
		for range 1000 {
			a := model()
			p, _ := Compare(a, model())
			covered.add(a.Low <= 0.9 && 0.9 <= a.High)
			alarms.add(p < 0.05)
		}
		t.Logf("%s: coverage %.3f, false positives %.3f", text, covered.value(), alarms.value())
		if covered.value() < 0.935 || alarms.value() > 0.065 || alarms.value() < 0.015 { // two standard errors round 5%
			t.Fail()
		}
	}
}

func TestDetectionAndIdentification(t *testing.T) {
	index := evenIndex(40, 10)
	folds := mustSplit(t, "openset", index, Options{}).Folds
	outcomes := tallyAll(index, folds, noisy(index, 3))
	s := Summarize(index, folds, outcomes)
	var strangers []float64
	for t := range trials(folds, outcomes) {
		if t.rank() == 0 {
			strangers = append(strangers, t.score())
		}
	}
	slices.Sort(strangers)
	rate := func(alarms int) *float64 {
		var named ratio
		for t := range trials(folds, outcomes) {
			if t.rank() > 0 {
				named.add(t.rank() == 1 && t.score() > strangers[len(strangers)-1-alarms])
			}
		}
		return new(named.value())
	}
	same(t, "open set", s.OpenSet, &OpenSet{Strangers: 400, DIR10: rate(40), DIR1: rate(4)})
	same(t, "known tests", s.Tested, 320)
	dir := Curves(index, folds, outcomes).DIR
	same(t, "the curve's end", dir[len(dir)-1], Point{1, s.Accuracy})
}

func TestThreshold(t *testing.T) {
	scores := make([]float64, 99)
	for i := range scores {
		scores[i] = float64(99 - i)
	}
	for rate, passed := range map[float64]float64{0.01: 99, 0.29: 71} {
		if got, err := Threshold(scores, rate); err != nil || got != math.Nextafter(passed, 100) {
			t.Errorf("rate %v: got %v, %v; want just above %v", rate, got, err, passed)
		}
	}
	_, err := Threshold(scores[1:], 0.01)
	refused(t, err, "at least 99 images of strangers, and there are 98")
	_, err = Threshold(scores, math.NaN())
	refused(t, err, "between 0 and 1")
}

func TestCurvesStaySmall(t *testing.T) {
	index := evenIndex(1500, 2)
	folds := mustSplit(t, "first:train=1", index, Options{}).Folds
	outcomes := tallyAll(index, folds, noisy(index, 2))
	c, s := Curves(index, folds, outcomes), Summarize(index, folds, outcomes)
	for _, curve := range [][]Point{c.CMC, c.ROC, c.DET} {
		if len(curve) < 100 || len(curve) > maxPoints {
			t.Fatalf("a curve has %d points", len(curve))
		}
	}
	same(t, "ends", []Point{c.CMC[0], c.CMC[4], c.CMC[len(c.CMC)-1], c.ROC[0], c.DET[len(c.DET)-1]},
		[]Point{{1, s.Accuracy}, {5, s.Rank5}, {1500, 1}, {0, 0}, {1, 0}})
	same(t, "lists", []int{len(c.Confusions), len(c.Mistakes), c.Mistakes[0].Rank},
		[]int{maxConfusions, maxMistakes, int(slices.Max(outcomes[0].Rank))})
}

func BenchmarkSweepCell(b *testing.B) {
	index := evenIndex(40, 10)
	folds := mustSplit(b, "kfold:n=10", index, Options{}).Folds
	const cells = 50 // enough that the branch predictor cannot learn them
	score, truths, present := noisy(index, 4), make([][]int, len(folds)), []int(nil)
	var scores [cells][10]stages.Matrix
	for c := range cells {
		for f, fold := range folds {
			truths[f], present, scores[c][f] = scoresOf(index, fold, func(row, class int) float64 { return score(row, class) - 10 })
		}
	}
	outcomes := make([]*Outcome, len(folds))
	for c := 0; b.Loop(); c++ {
		for f, m := range scores[c%cells] {
			tally := NewTally(truths[f], present)
			tally.Add(0, m, m)
			outcomes[f] = tally.Outcome()
		}
		Summarize(index, folds, outcomes)
	}
}

func BenchmarkLargeTally(b *testing.B) {
	index := evenIndex(2000, 2)
	truth, present, m := scoresOf(index, mustSplit(b, "first:train=1", index, Options{}).Folds[0], noisy(index, 4))
	for b.Loop() {
		tally := NewTally(truth, present)
		tally.Add(0, m, m)
		tally.Outcome()
	}
}
