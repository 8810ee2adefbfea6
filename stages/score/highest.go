package score

import (
	"cmp"
	"math"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/slice"
)

// A claim is a pair of a probe and a class, which is a column of the fold's scores.
type claim struct {
	level        scoreBits
	probe, class int32
}

// leaders collects the impostors that have the highest scores. What it ends with does not depend on their order.
type leaders struct {
	keep   int
	floor  scoreBits // only a higher score is of use
	claims []claim
}

// add takes one probe's scores, among which own is the place of the genuine one, or -1.
func (l *leaders) add(probe, own int, scores []float64) {
	for class := 0; ; class++ {
		class += linalg.FirstWithin(scores[class:], scoreOf(l.floor), math.Inf(1))
		if class == len(scores) {
			return
		}
		if level := linalg.Level(scores[class]); level > l.floor && class != own {
			l.claims = append(l.claims, claim{level, int32(probe), int32(class)})
		}
		if len(l.claims) == 2*l.keep {
			l.trim()
		}
	}
}

// trim drops all but the highest claims. Those that tie for the last place lose their probe and class, which would tell
// in what order they came. No threshold that is taken from the list accepts them.
func (l *leaders) trim() {
	if len(l.claims) < l.keep {
		return
	}
	all := wholeBand(nil, scoreSet{levels: slice.Map(l.claims, func(c claim) scoreBits { return c.level })})
	all.narrowTo(int64(l.keep - 1))
	l.floor = all.low
	l.claims = slices.DeleteFunc(l.claims, func(c claim) bool { return c.level <= l.floor })
	for len(l.claims) < l.keep {
		l.claims = append(l.claims, claim{level: l.floor})
	}
}

// sorted returns the claims that are kept, in an order of their own.
func (l *leaders) sorted() []claim {
	l.trim()
	slices.SortFunc(l.claims, func(a, b claim) int {
		if a.probe != b.probe {
			return int(a.probe - b.probe)
		}
		return cmp.Or(int(a.class-b.class), cmp.Compare(a.level, b.level))
	})
	return slices.Clone(l.claims)
}
