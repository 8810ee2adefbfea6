package score

import (
	"math"
	"slices"
)

// trace returns the curve of the genuine scores against the others, and reorders both lists. all holds the
// genuine scores too, and may leave out a number of lower scores that lie below every genuine one.
//
// It halves the range of levels until the curve is straight across each part, as quicksort would. Given marks,
// it follows only the parts that hold one, as quickselect would: the corners are then all true, and the sides at the marks.
func trace(genuine []level, all bag, lower int64, marks ...mark) roc {
	held := all.size()
	t := tracer{curve: roc{{}}, total: corner{held + lower - int64(len(genuine)), int64(len(genuine))}, marks: marks}
	t.follow(band{math.MinInt32, math.MaxInt32, bag{levels: genuine}, all})
	t.extend(t.total)
	return t.curve
}

// band is the scores from one level to another, both included.
type band struct {
	low, high    level
	genuine, all bag
}

// halves cuts b between its genuine scores or, if those are all equal, beside them.
func (b band) halves() (lower, upper band) {
	least, most := slices.Min(b.genuine.levels), slices.Max(b.genuine.levels)
	cut := level((int64(least) + int64(most) + 1) >> 1)
	if cut == b.low {
		cut++
	}
	lower, upper = band{low: b.low, high: cut - 1}, band{low: cut, high: b.high}
	lower.genuine, upper.genuine = b.genuine.split(cut)
	lower.all, upper.all = b.all.split(cut)
	return lower, upper
}

type tracer struct {
	curve roc
	total corner
	marks []mark
}

// follow takes the curve, which has reached the top of b, down to its bottom.
func (t *tracer) follow(b band) {
	genuine := b.genuine.size()
	impostors := b.all.size() - genuine
	from := t.curve.total()
	to := corner{from.impostors + impostors, from.genuine + genuine}
	passed := func(past mark) bool { return !past(from, t.total) && past(to, t.total) }
	if genuine == 0 || impostors == 0 || b.low == b.high || t.marks != nil && !slices.ContainsFunc(t.marks, passed) {
		t.extend(to)
		return
	}
	lower, upper := b.halves()
	t.follow(upper)
	t.follow(lower)
}

// extend adds a side to the curve, or lengthens the last if both are level or both upright.
func (t *tracer) extend(to corner) {
	switch last := len(t.curve) - 1; {
	case to == t.curve[last]:
	case last > 0 && (t.curve[last-1].genuine == to.genuine || t.curve[last-1].impostors == to.impostors):
		t.curve[last] = to
	default:
		t.curve = append(t.curve, to)
	}
}
