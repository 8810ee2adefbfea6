package score

import (
	"iter"
	"math"

	"example.com/runpipe/stages"
)

// Summary is how one model did over all the folds of a split. Rates run from 0 to 1, and are never NaN.
// Strangers count only in Verification, as impostors, and in OpenSet.
type Summary struct {
	Correct int `json:"correct"`
	Tested  int `json:"tested"`
	// Images counts the different images among Tested, which counts every repeat.
	Images   int     `json:"images"`
	Accuracy float64 `json:"accuracy"`
	// Spread is the sample standard deviation of the folds' accuracies; 0 with one fold.
	Spread float64 `json:"spread"`
	// Low and High bound a 95% interval for Accuracy.
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	// Balanced is the mean of the tested people's own accuracies.
	Balanced float64 `json:"balanced"`
	// Rank5 is how often the true class is among the first five.
	Rank5        float64       `json:"rank5"`
	Verification *Verification `json:"verification,omitempty"`
	OpenSet      *OpenSet      `json:"open_set,omitempty"` // nil unless strangers were tested

	undecided bool

	// What [Compare] needs, at two bits a test: a grid's summaries all share their folds.
	rows     int
	folds    []stages.Fold
	verdicts verdicts
}

// Summarize pools outcomes[f], the outcome on folds[f], over the folds. The summary refers to folds, but not to outcomes.
// The outcome of a fold with nothing to test may be nil.
func Summarize(index *stages.Index, folds []stages.Fold, outcomes []*Outcome) *Summary {
	s := &Summary{rows: index.Len(), folds: folds, High: 1}
	byFold, byClass := make([]ratio, len(folds)), make([]ratio, len(index.Classes))
	tests := make([]int32, index.Len())
	var all, rank5 ratio
	strangers := false
	for t := range trials(folds, outcomes) {
		rank := t.rank()
		s.verdicts.add(verdictOf(rank))
		if rank == 0 {
			strangers = true
			continue
		}
		all.add(rank == 1)
		rank5.add(rank <= 5)
		byFold[t.fold].add(rank == 1)
		byClass[index.Labels[t.row]].add(rank == 1)
		tests[t.row]++
	}
	if all.of == 0 {
		return s
	}
	s.Correct, s.Tested, s.Accuracy, s.Rank5 = all.hits, all.of, all.value(), rank5.value()
	s.Balanced, _ = meanAndSpread(byClass)
	_, s.Spread = meanAndSpread(byFold)
	var effective float64
	s.Images, effective = sampleSize(tests)
	s.Low, s.High = wilson(s.Accuracy, effective)
	s.Verification, s.undecided = verify(outcomes, float64(s.Images)/float64(s.Tested))
	if strangers {
		s.OpenSet = detect(index, folds, outcomes)
	}
	return s
}

// Undecided reports whether s lacks its Verification only because [Tally.Abridged] left out scores that it depends on.
func (s *Summary) Undecided() bool { return s.undecided }

// trial is one test of one image.
type trial struct {
	fold, row int
	outcome   *Outcome
	probe     int // the row's place in outcome
}

func (t trial) rank() int      { return int(t.outcome.Rank[t.probe]) }
func (t trial) predicted() int { return int(t.outcome.Predicted[t.probe]) }
func (t trial) score() float64 { return t.outcome.Score[t.probe] }

func trials(folds []stages.Fold, outcomes []*Outcome) iter.Seq[trial] {
	return func(yield func(trial) bool) {
		for f, fold := range folds {
			for probe, row := range fold.Test {
				if !yield(trial{f, row, outcomes[f], probe}) {
					return
				}
			}
		}
	}
}

type ratio struct{ hits, of int }

func (r *ratio) add(hit bool) {
	r.of++
	if hit {
		r.hits++
	}
}

func (r *ratio) value() float64 { return float64(r.hits) / float64(r.of) }

// meanAndSpread returns the mean and sample standard deviation of the ratios that are not 0/0.
func meanAndSpread(ratios []ratio) (mean, spread float64) {
	var n, sum, squares float64
	for _, r := range ratios {
		if r.of > 0 {
			n, sum = n+1, sum+r.value()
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

// sampleSize takes how often each image was tested, m. It returns the number of images tested, and Kish's
// effective sample size (sum m)^2 / sum m^2, which assumes that retesting an image tells nothing new.
func sampleSize(tests []int32) (images int, effective float64) {
	var sum, squares float64
	for _, m := range tests {
		if m > 0 {
			images++
			sum, squares = sum+float64(m), squares+float64(m)*float64(m)
		}
	}
	return images, sum * sum / squares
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
