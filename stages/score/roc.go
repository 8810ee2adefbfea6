package score

import (
	"slices"

	"example.com/runpipe/internal/linalg"
)

// rocPoint is a corner of an ROC curve: how many scores of each kind some threshold accepts.
type rocPoint struct{ impostors, genuine int64 }

// roc is a curve from accepting nothing to accepting everything, straight between its corners.
type roc []rocPoint

func (c roc) total() rocPoint { return c[len(c)-1] }

// errors returns the shares of the total's impostors that are accepted at a corner, and of its genuine scores that are not.
func (at rocPoint) errors(total rocPoint) (falseAccept, falseReject float64) {
	return float64(at.impostors) / float64(total.impostors), float64(total.genuine-at.genuine) / float64(total.genuine)
}

// A mark is a place on a curve. It reports whether a corner lies past that place.
type mark func(at, total rocPoint) bool

func equalErrors(at, total rocPoint) bool {
	falseAccept, falseReject := at.errors(total)
	return falseAccept >= falseReject
}

func impostorsOver(oneIn int64) mark {
	return func(at, total rocPoint) bool { return at.impostors*oneIn > total.impostors }
}

// around returns the ends of the side on which the mark lies.
func (c roc) around(past mark) (before, after rocPoint) {
	i := slices.IndexFunc(c, func(at rocPoint) bool { return past(at, c.total()) })
	return c[i-1], c[i]
}

// equalErrorRate returns where the curve crosses false accepts = false rejects.
func (c roc) equalErrorRate() float64 {
	before, after := c.around(equalErrors)
	accept0, reject0 := before.errors(c.total())
	accept1, reject1 := after.errors(c.total())
	if reject0 == reject1 { // so that the rate has the same digits however long the side is
		return reject0
	}
	along := (reject0 - accept0) / (reject0 - accept0 + accept1 - reject1)
	return accept0 + along*(accept1-accept0)
}

// acceptedAt returns the most genuine scores that a threshold accepts while it accepts at most one impostor
// in oneIn, divided by of. It returns nil if there are too few impostors, of which only the share fresh are not retests.
func (c roc) acceptedAt(oneIn, of int64, fresh float64) *float64 {
	if int64(float64(c.total().impostors)*fresh+0.5) < minFalseAccepts*oneIn {
		return nil
	}
	before, _ := c.around(impostorsOver(oneIn))
	return new(float64(before.genuine) / float64(of))
}

// AcceptedAt counts the genuine scores that are accepted at a rate of false accepts. Of N impostor scores, with k = floor(rate N),
// those are the ones above the (k+1)th highest. It is not ok if k is 0, since so few impostors say nothing of that rate.
func AcceptedAt(genuine, impostors []float32, rate float64) (accepted int, ok bool) {
	k := int64(rate*float64(len(impostors)) + slack)
	if k < 1 || k >= int64(len(impostors)) {
		return 0, false
	}
	levels := make([]scoreBits, 0, len(genuine)+len(impostors))
	for _, scores := range [][]float32{genuine, impostors} {
		for _, score := range scores {
			levels = append(levels, linalg.Level(float64(score)))
		}
	}
	tooMany := func(at, _ rocPoint) bool { return at.impostors > k }
	before, _ := trace(slices.Clone(levels[:len(genuine)]), scoreSet{levels: levels}, tooMany).around(tooMany)
	return int(before.genuine), true
}
