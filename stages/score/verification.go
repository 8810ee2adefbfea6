package score

import (
	"math"
	"slices"
	"sync"

	"example.com/runpipe/internal/kernel"
)

// Verification says how well one threshold on the evidence, for all people and folds, answers "is this that person?".
// Each probe makes a pair with each class of its fold: a genuine pair with its own, an impostor pair with the others.
type Verification struct {
	Genuine   int64 `json:"genuine"`
	Impostors int64 `json:"impostors"`
	// EER is the equal error rate: where as large a share of impostors is accepted as of genuine pairs is rejected.
	EER float64 `json:"eer"`
	// TAR1 and TAR01 are the true-accept rates at false-accept rates of at most 1% and 0.1%.
	// Each is nil where there are too few pairs to say.
	TAR1  *float64 `json:"tar_at_far_1pct,omitempty"`
	TAR01 *float64 `json:"tar_at_far_0_1pct,omitempty"`
}

// verify pools the outcomes' pairs, which are new ones, and not retests, in the share fresh.
func verify(outcomes []*Outcome, fresh float64) (v *Verification, undecided bool) {
	curve, exact := verificationROC(outcomes, equalErrors, impostorsOver(100), impostorsOver(1000))
	total := curve.total()
	if total.genuine == 0 || total.impostors == 0 {
		return nil, false
	}
	reached := equalErrors(exact, total) && impostorsOver(100)(exact, total)
	if !reached && exact.genuine < total.genuine {
		return nil, true
	}
	return &Verification{
		Genuine: total.genuine, Impostors: total.impostors, EER: curve.equalErrorRate(),
		TAR1: curve.acceptedAt(100, total.genuine, fresh), TAR01: curve.acceptedAt(1000, total.genuine, fresh),
	}, false
}

// pooledPairs is the copy of the folds' scores that [trace] reorders.
type pooledPairs struct{ genuine, all []level }

var pairBuffers = sync.Pool{New: func() any { return new(pooledPairs) }}

// verificationROC pools the folds' pairs. If any fold kept only a histogram, all scores are rounded to its bins.
// It also returns the corner from which on it has only counted the scores: at the highest floor of an abridged outcome.
func verificationROC(outcomes []*Outcome, marks ...mark) (curve roc, exact corner) {
	outcomes = slices.DeleteFunc(slices.Clone(outcomes), func(o *Outcome) bool { return o == nil })
	p := pairBuffers.Get().(*pooledPairs)
	defer pairBuffers.Put(p)
	p.genuine, p.all = p.genuine[:0], p.all[:0]
	binned, mask := slices.ContainsFunc(outcomes, func(o *Outcome) bool { return o.pairs.binned() }), ^level(0)
	if binned {
		mask <<= coarseBits
	}
	var pairs int64
	floor, least := level(math.MinInt32), level(math.MaxInt32)
	for _, o := range outcomes {
		if pairs += o.pairs.size() + int64(o.dropped); o.dropped > 0 {
			floor = max(floor, (o.floor+^mask)&mask)
		}
		for probe, rank := range o.Rank {
			if rank > 0 {
				p.genuine, least = append(p.genuine, o.genuine[probe]&mask), min(least, o.genuine[probe]&mask)
			}
		}
	}
	total := corner{pairs - int64(len(p.genuine)), int64(len(p.genuine))}
	floor = max(floor, least) // the curve is level below every genuine score
	_, genuine := bag{levels: p.genuine}.split(floor)
	var all bag
	if binned {
		_, all = poolBins(outcomes).split(floor)
	} else {
		for _, o := range outcomes {
			n := len(p.all)
			p.all = slices.Grow(p.all, len(o.pairs.levels))
			p.all = p.all[:n+kernel.Sift(p.all[n:cap(p.all)], o.pairs.levels, floor)]
		}
		all.levels = p.all
	}
	return trace(genuine.levels, all, total, marks...), cornerOf(genuine.levels, all)
}

func poolBins(outcomes []*Outcome) bag {
	all := new(histogram)
	for _, o := range outcomes {
		for i, l := range o.pairs.levels {
			if o.pairs.binned() {
				all.add(l, o.pairs.counts[i])
			} else {
				all.add(l, 1)
			}
		}
	}
	return mergeBins(all)
}
