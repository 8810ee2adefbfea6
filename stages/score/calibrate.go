package score

import (
	"math"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// Calibrate returns the threshold of fold f, given one model's scores on the fold's calibration fold: for its pairs, and then its
// reference pairs. It also returns the threshold's accuracy on those pairs, by which settings can be chosen without the fold's own.
//
// Only pairs of the fold's training rows count. The threshold is the one that is right most often, where genuine
// and impostor pairs weigh as they do in the other folds, or equally if there are none. It lies midway between two scores.
// It is given in standard deviations above the mean of the reference pairs' scores, as [Decide] takes it.
func (p *Partition) Calibrate(f int, index *stages.Index, scores []float64) (threshold, accuracy float64) {
	trains, calibration := rowSet(index, p.Folds[f].Train), p.Calibration[p.CalibratedBy[f]]
	var genuine, impostors []float64
	for i, pair := range calibration.Pairs {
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
			others.hits += countSame(fold.Pairs)
			others.of += len(fold.Pairs)
		}
	}
	if others.hits == 0 || others.hits == others.of {
		others = ratio{1, 2}
	}
	threshold, accuracy = bestThreshold(genuine, impostors, others.value())
	mean, spread := scaleOf(scores[len(calibration.Pairs):])
	return (threshold - mean) / spread, accuracy
}

// referencePairs returns impostor pairs among rising rows: up to 2,000 of the first half, each with the row half the list further on.
//
// A calibration fold learns from fewer people than its fold, and that moves a model's scores: with plda on 400 axes, by more
// than lies between genuine and impostor pairs. The scores of training people move alike, so both models score the same
// pairs of people whom both learned from, and the threshold keeps its place among those.
//
// A model of few people sets those very people far apart, so their scores say nothing of how it scores others.
// There are then no reference pairs, and the threshold is carried over as it is.
func referencePairs(index *stages.Index, rows []int) (pairs []stages.Pair) {
	const most, fewestPeople = 2000, 50
	if countClasses(index, rows) < fewestPeople {
		return nil
	}
	firsts := len(rows) / 2
	for i := range min(firsts, most) {
		at := i * firsts / min(firsts, most)
		if a, b := rows[at], rows[at+len(rows)-firsts]; index.Labels[a] != index.Labels[b] {
			pairs = append(pairs, stages.Pair{A: a, B: b})
		}
	}
	return pairs
}

// scaleOf returns the mean and the standard deviation of the reference pairs' scores. Scores that do not vary give the unit 1.
func scaleOf(scores []float64) (mean, spread float64) {
	if len(scores) == 0 {
		return 0, 1
	}
	const rounding = 1e-9
	for _, score := range scores {
		mean += score / float64(len(scores))
	}
	for _, score := range scores {
		spread += (score - mean) * (score - mean)
	}
	if spread = math.Sqrt(spread / float64(len(scores))); spread <= rounding*math.Abs(mean) {
		return mean, 1
	}
	return mean, spread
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

// Decide returns the outcome of a fold of pairs, given its model's scores for its pairs and then its reference pairs, and a threshold
// from [Partition.Calibrate]. The outcome has an element for each pair. If the pair's score reaches the threshold,
// its Predicted is 1, and otherwise 0. Its Rank is 1 if that is right, and 2 if not.
func Decide(fold stages.Fold, scores []float64, threshold float64) *Outcome {
	mean, spread := scaleOf(scores[len(fold.Pairs):])
	return decide(fold.Pairs, scores, []float64{mean + threshold*spread})
}

// AbsentScore is the score of a pair that lacks an image. It is below any other, and yet a number that every tool can take.
const AbsentScore = -math.MaxFloat32

// decide takes the thresholds in turn, as [parts] deals the pairs.
func decide(pairs []stages.Pair, scores, thresholds []float64) *Outcome {
	n := len(pairs)
	o, dealer := &Outcome{Score: scores[:n], Predicted: make([]int32, n), Rank: make([]int32, n)}, parts{count: len(thresholds)}
	for i, pair := range pairs {
		accepted := scores[i] >= thresholds[dealer.next(pair)] && pair.Absent == 0
		o.Predicted[i], o.Rank[i] = int32(linalg.Count(accepted)), int32(1+linalg.Count(accepted != pair.Same))
	}
	return o
}
