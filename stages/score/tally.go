package score

import (
	"slices"
	"sync"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// maxExactPairs is the most pairs of a probe and a class whose scores a fold keeps one by one.
const maxExactPairs = 1 << 18

// Tally turns one model's scores on one fold into an [Outcome], in memory that is bounded however many pairs there are.
type Tally struct {
	columns []int // each probe's own column among the scores, or -1 for a stranger
	present []int
	outcome *Outcome
	binned  bool

	mu   sync.Mutex
	idle []*histogram // each call of Add borrows one, so that counting needs no lock
}

// NewTally starts a tally. truth holds each probe's class in the dataset, and present the rising classes
// that the columns of the scores stand for. A probe whose class is not present is a stranger.
func NewTally(truth, present []int) *Tally { return NewTallies(1, truth, present)[0] }

// NewTallies starts so many tallies of the same probes, as [NewTally] does one.
func NewTallies(count int, truth, present []int) []*Tally {
	columns := make([]int, len(truth))
	for probe, class := range truth {
		var known bool
		if columns[probe], known = slices.BinarySearch(present, class); !known {
			columns[probe] = -1
		}
	}
	tallies, pairs := make([]*Tally, count), len(truth)*len(present)
	for i := range tallies {
		t := &Tally{columns: columns, present: present, outcome: newOutcome(len(truth)), binned: pairs > maxExactPairs}
		tallies[i] = t
		if !t.binned {
			t.outcome.claims.levels = make([]scoreBits, pairs)
		}
	}
	return tallies
}

// Truth returns each probe's column among the scores, or -1 for a stranger, for fit.Model.ScoresAgainst.
// It returns nil if the fold is small enough for every pair's score to be kept, as those must then be exact.
func (t *Tally) Truth() []int {
	if !t.binned {
		return nil
	}
	return t.columns
}

// Add takes the probes from first on, a row each. scores rank the classes, a tie going to the earlier one;
// evidence is what thresholds apply to. Calls on different probes may be concurrent, and their order has no effect.
func (t *Tally) Add(first int, scores, evidence stages.Matrix) {
	for i := range scores.Rows {
		t.identify(first+i, scores.Row(i), evidence.Row(i))
	}
	if evidence.Rows > 1 && evidence.Stride == evidence.Cols { // one long row is quicker to count than many short ones
		evidence = linalg.Vector(evidence.Data[:evidence.Rows*evidence.Cols]...)
	}
	if !t.binned {
		for i := range evidence.Rows {
			linalg.Levels(t.outcome.claims.levels[(first+i)*len(t.present):], evidence.Row(i))
		}
		return
	}
	bins := t.borrow()
	defer t.giveBack(bins)
	for i := range evidence.Rows {
		bins.count(evidence.Row(i))
	}
}

func (t *Tally) identify(probe int, scores, evidence []float64) {
	o, best := t.outcome, t.columns[probe]
	if best >= 0 {
		o.Rank[probe], o.genuine[probe] = rankOf(best, scores), linalg.Level(evidence[best])
	}
	if o.Rank[probe] != 1 {
		best = firstMaximum(scores)
	}
	o.Predicted[probe], o.Score[probe] = int32(t.present[best]), evidence[best]
}

// rankOf returns a class's place in the ranking, counted from 1.
func rankOf(class int, scores []float64) int32 {
	above, equal := linalg.Rivals(scores, scores[class])
	earlier := 0
	if equal > 1 {
		_, earlier = linalg.Rivals(scores[:class], scores[class])
	}
	return int32(1 + above + earlier)
}

// firstMaximum returns the first class that has the top score.
func firstMaximum(scores []float64) int {
	top := linalg.Highest(scores)
	return linalg.FirstWithin(scores, top, top) % len(scores) // the first class, if no score is a number
}

func (t *Tally) borrow() *histogram {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.idle) == 0 {
		return new(histogram)
	}
	h := t.idle[len(t.idle)-1]
	t.idle = t.idle[:len(t.idle)-1]
	return h
}

func (t *Tally) giveBack(h *histogram) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.idle = append(t.idle, h)
}

// Outcome returns the result, once every probe has been added.
func (t *Tally) Outcome() *Outcome {
	if t.binned {
		t.outcome.claims = mergeBins(t.idle...)
	}
	return t.outcome
}
