package score

import "slices"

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
