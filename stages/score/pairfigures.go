package score

import (
	"cmp"
	"math"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

// PairFigures are the figures that only a split of pairs has.
type PairFigures struct {
	// Mean is the mean of the folds' accuracies, and StandardError is that of the mean; 0 with one fold.
	Mean          float64 `json:"mean"`
	StandardError float64 `json:"standard_error"`
	// FalseAccept is the share of the impostor pairs that their folds' thresholds accept,
	// and FalseReject is the share of the genuine pairs that they reject.
	FalseAccept float64 `json:"false_accept"`
	FalseReject float64 `json:"false_reject"`
}

func testsPairs(folds []stages.Fold) bool { return len(folds) > 0 && folds[0].Pairs != nil }

// summarizePairs is [Summarize] for listed pairs.
func (s *Summary) summarizePairs(outcomes []*Outcome) {
	samples := samplePairs(s.index, s.folds)
	byFold, isTested := make([]ratio, len(s.folds)), make([]bool, s.index.Len())
	// The samples lie scattered in memory, so each starts with all its tests right, and only a mistake visits it.
	bySample := slice.Map(samples.sizes, func(tests int32) ratio { return ratio{hits: int(tests), of: int(tests)} })
	var errors errorRates
	serial := 0
	for f, fold := range s.folds {
		for i, pair := range fold.Pairs {
			rank := int(outcomes[f].Rank[i])
			s.results[serial] = resultOf(rank)
			byFold[f].add(rank == 1)
			if rank != 1 {
				bySample[samples.of[serial]].hits--
			}
			errors.add(pair.Same, outcomes[f].Predicted[i] == 1)
			isTested[pair.A], isTested[pair.B] = true, true
			serial++
		}
	}
	if serial == 0 {
		return
	}
	s.setAccuracy(byFold, isTested)
	_, s.Low, s.High = samples.estimate(bySample, samples.different)
	genuine, impostors := errors.rejects.of, errors.accepts.of
	s.Balanced = 1 - (errors.accepts.value()+errors.rejects.value())/2
	s.Guess = float64(max(genuine, impostors)) / float64(s.Tested)
	s.Pairs = &PairFigures{
		StandardError: s.Spread / math.Sqrt(float64(len(byFold))), FalseAccept: errors.accepts.value(), FalseReject: errors.rejects.value(),
	}
	s.Pairs.Mean, _ = meanAndSpread(byFold)
	curve := pairROC(s.folds, outcomes)
	s.AUC = new(curve.area())
	s.Verification = &Verification{
		Genuine: int64(genuine), Impostors: int64(impostors), EER: curve.equalErrorRate(),
		TAR1: curve.acceptedAt(100, int64(genuine), 1), TAR01: curve.acceptedAt(1000, int64(genuine), 1),
	}
}

// errorRates counts the false accepts among impostor pairs, and the false rejects among genuine ones.
type errorRates struct{ accepts, rejects ratio }

func (e *errorRates) add(genuine, accepted bool) {
	if genuine {
		e.rejects.add(!accepted)
	} else {
		e.accepts.add(accepted)
	}
}

// pairROC pools the scores of all the folds' pairs.
func pairROC(folds []stages.Fold, outcomes []*Outcome) roc {
	var genuine []scoreBits
	all := make([]scoreBits, 0, countTests(folds))
	for f, fold := range folds {
		for i, pair := range fold.Pairs {
			level := linalg.Level(outcomes[f].Score[i])
			all = append(all, level)
			if pair.Same {
				genuine = append(genuine, level)
			}
		}
	}
	return trace(genuine, scoreSet{levels: all})
}

// area returns the area under the curve: the chance that a genuine score beats an impostor's, with a tie counting half.
func (c roc) area() float64 {
	var twice float64
	for i := 1; i < len(c); i++ {
		twice += float64(c[i].impostors-c[i-1].impostors) * float64(c[i].genuine+c[i-1].genuine)
	}
	return twice / 2 / float64(c.total().impostors) / float64(c.total().genuine)
}

// ScoredPair is a pair with the score that it got.
type ScoredPair struct {
	stages.Pair
	Score float64
}

// worstPairs returns the genuine pairs that were rejected with the lowest scores,
// or the impostor pairs that were accepted with the highest.
func worstPairs(folds []stages.Fold, outcomes []*Outcome, genuine bool) (kept []ScoredPair) {
	order := func(a, b ScoredPair) int {
		if !genuine {
			a.Score, b.Score = -a.Score, -b.Score
		}
		return cmp.Or(cmp.Compare(a.Score, b.Score), a.A-b.A, a.B-b.B)
	}
	for f, fold := range folds {
		for i := range fold.Pairs {
			if outcomes[f].Rank[i] != 1 && fold.Pairs[i].Same == genuine && fold.Pairs[i].Absent == 0 {
				kept = keepLeading(kept, ScoredPair{fold.Pairs[i], outcomes[f].Score[i]}, maxMistakes, order)
			}
		}
	}
	return kept
}
