package score

import (
	"math"
	"slices"

	"example.com/runpipe/stages"
)

// Calibrate returns the threshold of fold f, given one model's scores for the pairs of the fold's calibration fold.
// It also returns the accuracy of that threshold on those pairs, by which settings can be chosen without the fold's own.
//
// Only pairs of the fold's training rows count. The threshold is the one that is right most often, where genuine
// and impostor pairs weigh as they do in the other folds, or equally if there are none. It lies midway between two scores.
func (p *Partition) Calibrate(f int, index *stages.Index, scores []float64) (threshold, accuracy float64) {
	trains := rowSet(index, p.Folds[f].Train)
	var genuine, impostors []float64
	for i, pair := range p.Calibration[p.CalibratedBy[f]].Pairs {
		switch {
		case !trains[pair.A] || !trains[pair.B]:
		case pair.Same:
			genuine = append(genuine, scores[i])
		default:
			impostors = append(impostors, scores[i])
		}
	}
	var others ratio
	for other, fold := range p.Folds {
		if other != f {
			others.hits, others.of = others.hits+countSame(fold.Pairs), others.of+len(fold.Pairs)
		}
	}
	if others.hits == 0 || others.hits == others.of {
		others = ratio{1, 2}
	}
	return bestThreshold(genuine, impostors, others.value())
}

// bestThreshold returns the threshold that is right most often if the given share of the pairs is genuine,
// and how often. Of equals it takes the lowest. It sorts both lists, neither of which may be empty.
func bestThreshold(genuine, impostors []float64, share float64) (threshold, accuracy float64) {
	slices.Sort(genuine)
	slices.Sort(impostors)
	right := func(genuineBelow, impostorsBelow int) float64 {
		return share*float64(len(genuine)-genuineBelow)/float64(len(genuine)) + (1-share)*float64(impostorsBelow)/float64(len(impostors))
	}
	const rounding = 1e-12
	threshold, accuracy = math.Inf(-1), right(0, 0)
	// Raising the threshold pays only as it passes an impostor, so the best lies between an impostor and the next genuine score.
	below := 0
	for i, score := range impostors {
		for below < len(genuine) && genuine[below] <= score {
			below++
		}
		if now := right(below, i+1); now > accuracy+rounding {
			threshold, accuracy = math.Inf(1), now
			if below < len(genuine) {
				threshold = score/2 + genuine[below]/2
			}
		}
	}
	return threshold, accuracy
}

// Decide returns the outcome of a fold of pairs, which has an element for each pair. A pair is accepted if its score
// reaches the threshold. Its Predicted is then 1, and otherwise 0. Its Rank is 1 if that is right, and 2 if not.
func Decide(pairs []stages.Pair, scores []float64, threshold float64) *Outcome {
	o := &Outcome{Score: scores, Predicted: make([]int32, len(pairs)), Rank: make([]int32, len(pairs))}
	for i, pair := range pairs {
		accepted := scores[i] >= threshold
		if accepted {
			o.Predicted[i] = 1
		}
		if o.Rank[i] = 1; accepted != pair.Same {
			o.Rank[i] = 2
		}
	}
	return o
}
