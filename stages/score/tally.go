package score

import (
	"math"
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
	empty   []int // the probes that match nobody, in order

	mu   sync.Mutex
	idle []*counter // each call of Add borrows one, so that counting needs no lock
	// keep and floor are what each counter's leaders start with.
	keep  int
	floor scoreBits
}

// A counter holds a part of a large fold's scores.
type counter struct {
	bins    histogram
	highest leaders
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
		t.keep, t.floor = linalg.ExactHighest(pairs), linalg.Level(math.Inf(-1))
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

// Keep sets how many of the highest impostors a large fold keeps one by one. It comes before any call of Add.
func (t *Tally) Keep(impostors int) { t.keep = impostors }

// Reject lists, in order, the probes that match nobody, whatever their scores. It comes before any call of Add.
func (t *Tally) Reject(probes []int) { t.empty = probes }

// rejecting returns the scores of the probes from first on, with the lowest for those that match nobody.
// Among the scores that rank, such a probe's own class comes last.
func (t *Tally) rejecting(first int, scores stages.Matrix, ranks bool) stages.Matrix {
	from, _ := slices.BinarySearch(t.empty, first)
	to, _ := slices.BinarySearch(t.empty, first+scores.Rows)
	if from == to {
		return scores
	}
	scores = scores.Clone() // the model may need its own again
	for _, probe := range t.empty[from:to] {
		row := scores.Row(probe - first)
		for class := range row {
			row[class] = AbsentScore
		}
		if own := t.columns[probe]; ranks && own >= 0 {
			row[own] = math.Inf(-1)
		}
	}
	return scores
}

// ExactAbove says that the impostors' scores are exact only above a floor. It comes before Add is given any such score.
func (t *Tally) ExactAbove(floor float64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.floor = linalg.Level(floor)
}

// Add takes the probes from first on, a row each. scores rank the classes, a tie going to the earlier one;
// evidence is what thresholds apply to. Calls on different probes may be concurrent, and their order has no effect.
func (t *Tally) Add(first int, scores, evidence stages.Matrix) {
	scores, evidence = t.rejecting(first, scores, true), t.rejecting(first, evidence, false)
	for i := range scores.Rows {
		t.identify(first+i, scores.Row(i), evidence.Row(i))
	}
	var c *counter
	if t.binned {
		c = t.borrow()
		defer t.giveBack(c)
		for i := range evidence.Rows {
			c.highest.add(first+i, t.columns[first+i], evidence.Row(i))
		}
	}
	if evidence.Rows > 1 && evidence.Stride == evidence.Cols { // one long row is quicker to count than many short ones
		evidence = linalg.Vector(evidence.Data[:evidence.Rows*evidence.Cols]...)
	}
	for i := range evidence.Rows {
		if t.binned {
			c.bins.count(evidence.Row(i))
		} else {
			linalg.Levels(t.outcome.claims.levels[(first+i)*len(t.present):], evidence.Row(i))
		}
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

func (t *Tally) borrow() *counter {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.idle) == 0 {
		return &counter{highest: leaders{keep: t.keep, floor: t.floor}}
	}
	c := t.idle[len(t.idle)-1]
	t.idle = t.idle[:len(t.idle)-1]
	return c
}

func (t *Tally) giveBack(c *counter) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.idle = append(t.idle, c)
}

// Outcome returns the result, once every probe has been added.
func (t *Tally) Outcome() *Outcome {
	if t.binned {
		var bins []*histogram
		highest := leaders{keep: t.keep}
		for _, c := range t.idle {
			bins, highest.claims = append(bins, &c.bins), append(highest.claims, c.highest.claims...)
		}
		t.outcome.claims, t.outcome.highest = mergeBins(bins...), highest.sorted()
	}
	return t.outcome
}
