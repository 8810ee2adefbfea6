package score

import (
	"fmt"
	"math"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// OpenSet says how well one threshold on the top candidate's evidence turns strangers away.
// A false alarm is a stranger who is given a name.
type OpenSet struct {
	// Strangers counts the tests of people who were not in training.
	Strangers int `json:"strangers"`
	// DIR10 and DIR1 are the detection-and-identification rates at false-alarm rates of at most 10% and 1%:
	// how often a known person is both accepted and named rightly. Each is nil where there are too few strangers to say.
	DIR10 *float64 `json:"dir_at_far_10pct,omitempty"`
	DIR1  *float64 `json:"dir_at_far_1pct,omitempty"`
}

func detect(index *stages.Index, folds []stages.Fold, outcomes []*Outcome) *OpenSet {
	curve, known := detectionROC(folds, outcomes)
	tests := make([]int32, index.Len())
	for t := range trials(folds, outcomes) {
		if t.rank() == 0 {
			tests[t.row]++
		}
	}
	images, _ := sampleSize(tests)
	strangers := curve.total().impostors
	fresh := float64(images) / float64(strangers)
	return &OpenSet{Strangers: int(strangers), DIR10: curve.acceptedAt(10, known, fresh), DIR1: curve.acceptedAt(100, known, fresh)}
}

// detectionROC sets the top scores of the probes that were named rightly against those of the strangers.
// It also counts the tests of known people.
func detectionROC(folds []stages.Fold, outcomes []*Outcome) (curve roc, known int64) {
	var named, all []scoreBits
	for t := range trials(folds, outcomes) {
		if t.rank() > 0 {
			known++
		}
		if t.rank() == 1 {
			named = append(named, linalg.Level(t.score()))
		}
		if t.rank() <= 1 {
			all = append(all, linalg.Level(t.score()))
		}
	}
	return trace(named, scoreSet{levels: all}), known
}

// Threshold returns the least evidence to accept, so that a new stranger is accepted with a chance of at most rate.
// strangers holds the top scores of different images of strangers.
//
// A new score is as likely to fall in any of the n+1 gaps that n scores leave, so it passes the
// k-th highest with chance k/(n+1). The threshold lies just above that score, for k = floor(rate (n+1)).
func Threshold(strangers []float64, rate float64) (float64, error) {
	if !(rate > 0 && rate < 1) {
		return 0, fmt.Errorf("a false-accept rate lies between 0 and 1, such as 0.01 for 1%%, not %g", rate)
	}
	n := len(strangers)
	k := min(n, int(rate*float64(n+1)+slack))
	if k < 1 {
		return 0, fmt.Errorf("a false-accept rate of %g needs at least %.0f images of strangers, and there are %d; "+
			"add images, or raise --false-accept", rate, max(1, math.Ceil(1/rate-1-slack)), n)
	}
	return math.Nextafter(slices.Sorted(slices.Values(strangers))[n-k], math.Inf(1)), nil
}
