package score

import (
	"math/bits"
	"slices"
)

// ladder counts scores against fixed rungs, without sorting them. An ROC curve turns only at genuine scores,
// so with those as the rungs it is enough to know how many others lie on each rung and between each two.
type ladder struct {
	rungs []level // distinct and rising
	// counts[2r] is the number of scores just below rung r, and counts[2r+1] the number on it.
	counts []int64
	// The levels from base on are cut into cells of 1<<shift, and firstRung[c] rungs lie below cell c.
	// Most cells hold no rung, so most scores are placed by one look-up.
	firstRung []int32
	base      int64
	shift     uint
}

// newLadder takes one rung or more.
func newLadder(rungs []level) *ladder {
	const cellsPerRung, maxCellBits = 4, 20
	low, high := int64(rungs[0]), int64(rungs[len(rungs)-1])
	cellBits := min(bits.Len(uint(cellsPerRung*len(rungs))), maxCellBits)
	l := &ladder{rungs: rungs, counts: make([]int64, 2*len(rungs)+1)}
	l.shift = uint(max(bits.Len64(uint64(high-low))-cellBits, 0))
	l.base = low - 1<<l.shift // the first cell is empty, and so is the last: they take all that lies outside
	l.firstRung = make([]int32, (high-l.base)>>l.shift+3)
	for _, rung := range rungs {
		l.firstRung[(int64(rung)-l.base)>>l.shift+1]++
	}
	var below int32
	for c, n := range l.firstRung {
		below += n
		l.firstRung[c] = below
	}
	return l
}

// add counts each of scores&mask once, or as many times as weights says.
func (l *ladder) add(scores []level, weights []uint64, mask level) {
	firstRung, counts, base, shift := l.firstRung, l.counts, l.base, l.shift&63
	lastCell := int64(len(firstRung) - 2)
	for i, score := range scores {
		score &= mask
		cell := min(max((int64(score)-base)>>shift, 0), lastCell)
		from, to := firstRung[cell], firstRung[cell+1]
		slot := 2 * int(from)
		if from != to {
			slot += slotAmong(l.rungs[from:to], score)
		}
		if i < len(weights) {
			counts[slot] += int64(weights[i])
		} else {
			counts[slot]++
		}
	}
}

func slotAmong(rungs []level, score level) int {
	r, on := slices.BinarySearch(rungs, score)
	if on {
		return 2*r + 1
	}
	return 2 * r
}

// corner is a point of an ROC curve: how many scores of each kind some threshold accepts.
type corner struct{ impostors, genuine int64 }

// roc is a curve from accepting nothing to accepting everything, straight between its corners.
type roc []corner

// trace returns the curve of the genuine scores, which it sorts, against the others.
// addAll adds every score to the ladder, the genuine ones included.
func trace(genuine []level, addAll func(*ladder)) roc {
	slices.Sort(genuine)
	rungs := slices.Compact(slices.Clone(genuine))
	if len(rungs) == 0 {
		rungs = []level{0} // any rung will do for counting the others
	}
	l := newLadder(rungs)
	addAll(l)
	curve := make(roc, 1, len(l.counts)+1)
	var at corner
	for slot, count := range slices.Backward(l.counts) {
		for slot%2 == 1 && len(genuine) > 0 && genuine[len(genuine)-1] == rungs[slot/2] {
			genuine = genuine[:len(genuine)-1]
			at.genuine++
			count--
		}
		at.impostors += count
		if at != curve[len(curve)-1] {
			curve = append(curve, at)
		}
	}
	return curve
}

func (c roc) total() corner { return c[len(c)-1] }

// equalErrorRate returns where the curve crosses false accepts = false rejects.
func (c roc) equalErrorRate() float64 {
	total := c.total()
	rates := func(at corner) (falseAccept, falseReject float64) {
		return float64(at.impostors) / float64(total.impostors), float64(total.genuine-at.genuine) / float64(total.genuine)
	}
	past, _ := slices.BinarySearchFunc(c, 0, func(at corner, _ int) int {
		if falseAccept, falseReject := rates(at); falseAccept < falseReject {
			return -1
		}
		return 1
	})
	accept0, reject0 := rates(c[past-1])
	accept1, reject1 := rates(c[past])
	along := (reject0 - accept0) / (reject0 - accept0 + accept1 - reject1)
	return accept0 + along*(accept1-accept0)
}

// minFalseAccepts is how many false accepts a rate must allow before it is reported. By the rule of three,
// with fewer than 3/rate impostors even accepting none of them would not show that the rate is met.
const minFalseAccepts = 3

// acceptedAt returns the most genuine scores that a threshold accepts while it accepts at most one impostor
// in oneIn, divided by of. It returns nil if there are too few impostors, of which only the share fresh are not retests.
func (c roc) acceptedAt(oneIn, of int64, fresh float64) *float64 {
	impostors := c.total().impostors
	if int64(float64(impostors)*fresh+0.5) < minFalseAccepts*oneIn {
		return nil
	}
	past := slices.IndexFunc(c, func(at corner) bool { return at.impostors*oneIn > impostors })
	return new(float64(c[past-1].genuine) / float64(of))
}
