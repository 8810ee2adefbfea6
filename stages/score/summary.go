package score

import (
	"iter"
	"math"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// Summary is how one model did over all the folds of a split. Rates run from 0 to 1, and are never NaN.
// A test is an image to identify, or a pair to verify. Strangers count only in Verification, as impostors, and in OpenSet.
type Summary struct {
	Correct int `json:"correct"`
	Tested  int `json:"tested"`
	// Unscored counts the tests that the split took out, as [Partition.Unscored] does.
	Unscored int `json:"unscored,omitempty"`
	// Images counts the different images in the tests, while Tested counts every repeat.
	Images   int     `json:"images"`
	Accuracy float64 `json:"accuracy"`
	// Spread is the sample standard deviation of the folds' accuracies; 0 with one fold.
	Spread float64 `json:"spread"`
	// Low and High bound a 95% interval for Accuracy. All the tests of one picture, or of one group, count as one.
	// For pairs, it takes only different people to be independent.
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	// Balanced is the mean of the tested people's own accuracies or, for pairs, of those on genuine and on impostor pairs.
	Balanced float64 `json:"balanced"`
	// Rank5 is how often the true class is among the first five. It is 0 for pairs, which have no ranks.
	Rank5 float64 `json:"rank5,omitzero"`
	// Guess is the accuracy of always giving the answer that is right most often.
	Guess float64 `json:"guess"`
	// AUC is the area under the ROC curve. Like Pairs, it is nil unless the folds test pairs.
	AUC          *float64      `json:"auc,omitempty"`
	Pairs        *PairFigures  `json:"pairs,omitempty"`
	Verification *Verification `json:"verification,omitempty"`
	OpenSet      *OpenSet      `json:"open_set,omitempty"` // nil unless strangers were tested
	// Rates are the operating points: those of pairs and then those of strangers, each from the loosest to the strictest.
	Rates []Rate `json:"rates,omitempty"`
	// Gaps compares the subgroups at each of them, as the function [Gaps] does.
	Gaps []Gap `json:"gaps,omitempty"`

	// What [Compare] needs. All the summaries of a grid share their index and folds.
	index   *stages.Index
	folds   []stages.Fold
	results []result // by test
}

// Summarize pools outcomes[f], the outcome on folds[f], over the folds. The summary refers to index and folds,
// but not to outcomes. The outcome of a fold with nothing to test may be nil.
func Summarize(index *stages.Index, folds []stages.Fold, outcomes []*Outcome) *Summary {
	s := &Summary{index: index, folds: folds, results: make([]result, countTests(folds)), High: 1}
	if testsPairs(folds) {
		s.summarizePairs(outcomes)
		return s
	}
	samples, sampleCount := Samples(index, folds)
	byFold, byClass := make([]ratio, len(folds)), make([]ratio, len(index.Classes))
	tests, isTested := make([]int32, sampleCount), make([]bool, index.Len())
	var rank5 ratio
	serial := 0
	for f, fold := range folds {
		for probe, row := range fold.Test {
			rank := int(outcomes[f].Rank[probe])
			s.results[serial+probe] = resultOf(rank)
			if rank > 0 {
				rank5.add(rank <= 5)
				byFold[f].add(rank == 1)
				byClass[index.Labels[row]].add(rank == 1)
				tests[samples[serial+probe]]++
				isTested[row] = true
			}
		}
		serial += len(fold.Test)
	}
	if rank5.of == 0 {
		return s
	}
	s.setAccuracy(byFold, isTested)
	_, effective := sampleSize(tests)
	s.Low, s.High = wilson(s.Accuracy, effective)
	s.Rank5 = rank5.value()
	s.Balanced, _ = meanAndSpread(byClass)
	s.Guess = float64(slices.MaxFunc(byClass, func(a, b ratio) int { return a.of - b.of }).of) / float64(s.Tested)
	s.Verification = verify(outcomes, float64(s.Images)/float64(s.Tested))
	if s.Tested < len(samples) {
		s.OpenSet = detect(index, folds, outcomes)
	}
	return s
}

// setAccuracy takes each fold's right answers, and whether each row is in a test.
func (s *Summary) setAccuracy(byFold []ratio, isTested []bool) {
	all := total(byFold)
	s.Correct, s.Tested, s.Accuracy = all.hits, all.of, all.value()
	s.Images = len(slices.DeleteFunc(isTested, func(tested bool) bool { return !tested }))
	_, s.Spread = meanAndSpread(byFold)
}

// BeatsGuessing reports whether the model is right more often than one that always gives the commonest answer.
// Where every test has the same answer there is nothing to beat, and it reports true.
func (s *Summary) BeatsGuessing() bool { return s.Accuracy > s.Guess || s.Guess == 1 }

// OfUnseenPeople reports whether the figures are for a gallery or for pairs, which test people apart from those in training.
func (s *Summary) OfUnseenPeople() bool {
	return s.Pairs != nil || len(s.folds) > 0 && s.folds[0].Gallery != nil
}

// Samples returns the sample that each test belongs to, fold after fold, as a number below count. Intervals and paired
// tests take only different samples to be independent. The frames of one clip, or the copies of one
// picture, are a single sample. So are all the pairs between the same two people.
func Samples(index *stages.Index, folds []stages.Fold) (samples []int32, count int) {
	if testsPairs(folds) {
		pairs := samplePairs(index, folds)
		return pairs.of, len(pairs.people)
	}
	samples = make([]int32, 0, countTests(folds))
	for _, fold := range folds {
		for _, row := range fold.Test {
			samples = append(samples, int32(sampleOf(index, row)))
		}
	}
	return samples, index.Len()
}

func countTests(folds []stages.Fold) (tests int) {
	for _, fold := range folds {
		tests += len(fold.Test) + len(fold.Pairs)
	}
	return tests
}

// trial is one test: of an image, or of a pair.
type trial struct {
	fold    int
	row     int          // the image, or the first of the pair
	pair    *stages.Pair // nil for an image
	outcome *Outcome
	probe   int // the test's place in outcome
	serial  int // its place among the tests of all the folds
}

func (t trial) rank() int      { return int(t.outcome.Rank[t.probe]) }
func (t trial) predicted() int { return int(t.outcome.Predicted[t.probe]) }
func (t trial) score() float64 { return t.outcome.Score[t.probe] }

func trials(folds []stages.Fold, outcomes []*Outcome) iter.Seq[trial] {
	return func(yield func(trial) bool) {
		serial := 0
		for f, fold := range folds {
			for probe := range len(fold.Test) + len(fold.Pairs) {
				t := trial{fold: f, outcome: outcomes[f], probe: probe, serial: serial}
				if fold.Pairs != nil {
					t.pair, t.row = &fold.Pairs[probe], fold.Pairs[probe].A
				} else {
					t.row = fold.Test[probe]
				}
				serial++
				if !yield(t) {
					return
				}
			}
		}
	}
}

// ratio counts hits among trials.
type ratio struct{ hits, of int }

func (r *ratio) add(hit bool) {
	r.hits += linalg.Count(hit)
	r.of++
}

func (r *ratio) value() float64 { return float64(r.hits) / float64(r.of) }

func total(ratios []ratio) (all ratio) {
	for _, r := range ratios {
		all.hits += r.hits
		all.of += r.of
	}
	return all
}

// known is value, or nil if there was nothing to count.
func (r *ratio) known() *float64 {
	if r.of == 0 {
		return nil
	}
	return new(r.value())
}

// meanAndSpread returns the mean and sample standard deviation of the ratios that are not 0/0.
func meanAndSpread(ratios []ratio) (mean, spread float64) {
	var n, sum, squares float64
	for _, r := range ratios {
		if r.of > 0 {
			n++
			sum += r.value()
		}
	}
	mean = sum / n
	for _, r := range ratios {
		if r.of > 0 {
			squares += (r.value() - mean) * (r.value() - mean)
		}
	}
	return mean, math.Sqrt(squares / max(n-1, 1))
}

// sampleSize takes how often each sample was tested, m. It returns the number of samples tested, and Kish's
// effective sample size (sum m)^2 / sum m^2, which assumes that retesting a sample tells nothing new.
func sampleSize(tests []int32) (samples int, effective float64) {
	var sum, squares float64
	for _, m := range tests {
		if m > 0 {
			samples++
			sum += float64(m)
			squares += float64(m) * float64(m)
		}
	}
	return samples, sum * sum / squares
}

// wilson returns Wilson's 95% interval for a rate p seen in n trials. It keeps a width at p = 0 and p = 1.
func wilson(p, n float64) (low, high float64) {
	const z = 1.959963984540054
	lower := func(p float64) float64 {
		// The smaller root of (p-x)^2 = z^2 x(1-x)/n, in the form that is exactly 0 at p = 0.
		return p * p / (p + z*z/(2*n) + z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n)))
	}
	return lower(p), 1 - lower(1-p)
}
