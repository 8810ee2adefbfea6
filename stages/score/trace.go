package score

import (
	"math"
	"slices"
)

// trace returns the curve of the genuine scores against the others, and reorders both lists. The set all holds the genuine scores too.
//
// It halves the range of levels until the curve is straight across each part, as quicksort would. Given marks,
// it follows only the parts that hold one, as quickselect would: the corners are then all true, and the sides at the marks.
func trace(genuine []scoreBits, all scoreSet, marks ...mark) roc {
	t := tracer{curve: roc{{}}, total: countScores(genuine, all), marks: marks}
	t.follow(wholeBand(genuine, all))
	return t.curve
}

// countScores counts the lists that [trace] takes.
func countScores(genuine []scoreBits, all scoreSet) rocPoint {
	return rocPoint{all.size() - int64(len(genuine)), int64(len(genuine))}
}

// band is the scores from one level to another, both included.
type band struct {
	low, high    scoreBits
	genuine, all scoreSet
}

func wholeBand(genuine []scoreBits, all scoreSet) band {
	return band{math.MinInt32, math.MaxInt32, scoreSet{levels: genuine}, all}
}

// halves cuts b between its genuine scores or, if those are all equal, beside them.
func (b band) halves() (lower, upper band) {
	least, most := slices.Min(b.genuine.levels), slices.Max(b.genuine.levels)
	cut := scoreBits((int64(least) + int64(most) + 1) >> 1)
	if cut == b.low {
		cut++
	}
	return b.cut(cut)
}

// cut returns the scores below a level, and the rest.
func (b band) cut(cut scoreBits) (lower, upper band) {
	lower, upper = band{low: b.low, high: cut - 1}, band{low: cut, high: b.high}
	lower.genuine, upper.genuine = b.genuine.split(cut)
	lower.all, upper.all = b.all.split(cut)
	return lower, upper
}

type tracer struct {
	curve roc
	total rocPoint
	marks []mark
}

// follow takes the curve, which has reached the top of b, down to its bottom.
func (t *tracer) follow(b band) {
	from, side := t.curve.total(), countScores(b.genuine.levels, b.all)
	to := rocPoint{from.impostors + side.impostors, from.genuine + side.genuine}
	passed := func(past mark) bool { return !past(from, t.total) && past(to, t.total) }
	if side.genuine == 0 || side.impostors == 0 || b.low == b.high || t.marks != nil && !slices.ContainsFunc(t.marks, passed) {
		t.extend(to)
		return
	}
	lower, upper := b.halves()
	t.follow(upper)
	t.follow(lower)
}

// extend adds a side to the curve, or lengthens the last if both are level or both upright.
func (t *tracer) extend(to rocPoint) {
	switch last := len(t.curve) - 1; {
	case to == t.curve[last]:
	case last > 0 && (t.curve[last-1].genuine == to.genuine || t.curve[last-1].impostors == to.impostors):
		t.curve[last] = to
	default:
		t.curve = append(t.curve, to)
	}
}
