package score

import (
	"slices"
	"sync"

	"example.com/runpipe/stages"
)

// maxExactPairs is the most pairs of a probe and a class whose scores a fold keeps one by one.
const maxExactPairs = 1 << 18

// Tally turns one model's scores on one fold into an [Outcome], in memory that is bounded however many pairs there are.
type Tally struct {
	truth, present []int
	outcome        Outcome
	binned         bool

	mu   sync.Mutex
	idle []*histogram // each call of Add borrows one, so that counting needs no lock
}

// NewTally starts a tally. truth holds each probe's class in the dataset, and present the rising classes
// that the columns of the scores stand for. A probe whose class is not present is a stranger.
func NewTally(truth, present []int) *Tally {
	n := len(truth)
	t := &Tally{truth: truth, present: present, binned: n*len(present) > maxExactPairs, outcome: Outcome{
		Predicted: make([]int32, n), Rank: make([]int32, n), Score: make([]float64, n), genuine: make([]level, n),
	}}
	if !t.binned {
		t.outcome.pairs = make([]level, n*len(present))
	}
	return t
}

// Add takes the probes from first on, a row each. scores rank the classes, a tie going to the earlier one;
// evidence is what thresholds apply to. Calls on different probes may be concurrent, and their order has no effect.
func (t *Tally) Add(first int, scores, evidence stages.Matrix) {
	var bins *histogram
	if t.binned {
		bins = t.borrow()
		defer t.giveBack(bins)
	}
	for i := range scores.Rows {
		probe, row := first+i, evidence.Row(i)
		t.identify(probe, scores.Row(i), row)
		if t.binned {
			bins.add(row)
			continue
		}
		pairs := t.outcome.pairs[probe*len(row):][:len(row)]
		for class, score := range row {
			pairs[class] = levelOf(score)
		}
	}
}

func (t *Tally) identify(probe int, scores, evidence []float64) {
	o := &t.outcome
	best, known := slices.BinarySearch(t.present, t.truth[probe])
	if known {
		o.Rank[probe], o.genuine[probe] = rankOf(best, scores), levelOf(evidence[best])
	}
	if o.Rank[probe] != 1 {
		best = firstMaximum(scores)
	}
	o.Predicted[probe], o.Score[probe] = int32(t.present[best]), evidence[best]
}

// rankOf returns a class's place in the ranking, counted from 1.
func rankOf(class int, scores []float64) int32 {
	own, rank := scores[class], int32(1)
	for _, score := range scores[:class] {
		if score >= own {
			rank++
		}
	}
	for _, score := range scores[class+1:] {
		if score > own {
			rank++
		}
	}
	return rank
}

func firstMaximum(scores []float64) int {
	best, top := 0, scores[0]
	for class, score := range scores {
		if score > top {
			best, top = class, score
		}
	}
	return best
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
	o := t.outcome
	if t.binned {
		o.pairs, o.counts = mergeBins(t.idle)
	}
	return &o
}
