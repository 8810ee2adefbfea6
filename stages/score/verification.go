package score

import (
	"slices"
	"sync"

	"example.com/runpipe/internal/slice"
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

// verify pools the outcomes' pairs. Fresh is the share of the tests that are not repeats of an image.
// Only that share of the impostors counts towards the number that a rate needs.
func verify(outcomes []*Outcome, fresh float64) *Verification {
	curve := verificationROC(outcomes, equalErrors, impostorsOver(100), impostorsOver(1000))
	total := curve.total()
	if total.genuine == 0 || total.impostors == 0 {
		return nil
	}
	return &Verification{
		Genuine: total.genuine, Impostors: total.impostors, EER: curve.equalErrorRate(),
		TAR1: curve.acceptedAt(100, total.genuine, fresh), TAR01: curve.acceptedAt(1000, total.genuine, fresh),
	}
}

// pooledPairs is the copy of the folds' scores that [trace] reorders.
type pooledPairs struct{ genuine, all []scoreBits }

var pairBuffers = sync.Pool{New: func() any { return new(pooledPairs) }}

// poolPairs copies the outcomes' scores to a buffer from pairBuffers. If any fold kept only a histogram,
// it copies just the genuine scores, rounded to its bins.
func poolPairs(outcomes []*Outcome) *pooledPairs {
	p := pairBuffers.Get().(*pooledPairs)
	p.genuine, p.all = p.genuine[:0], p.all[:0]
	binned, mask := slices.ContainsFunc(outcomes, (*Outcome).isLarge), ^scoreBits(0)
	if binned {
		mask <<= coarseBits
	}
	for _, o := range outcomes {
		if o == nil {
			continue
		}
		for probe, rank := range o.Rank {
			if rank > 0 {
				p.genuine = append(p.genuine, o.genuine[probe]&mask)
			}
		}
		if !binned {
			p.all = append(p.all, o.claims.levels...)
		}
	}
	return p
}

// verificationROC pools the folds' pairs. If any fold kept only a histogram, all scores are rounded to its bins.
func verificationROC(outcomes []*Outcome, marks ...mark) roc {
	p := poolPairs(outcomes)
	defer pairBuffers.Put(p)
	all := scoreSet{levels: p.all}
	if slices.ContainsFunc(outcomes, (*Outcome).isLarge) {
		all = poolBins(slice.Filter(outcomes, func(o *Outcome) bool { return o != nil }))
	}
	return trace(p.genuine, all, marks...)
}

func poolBins(outcomes []*Outcome) scoreSet {
	all := new(histogram)
	for _, o := range outcomes {
		for i, l := range o.claims.levels {
			if o.claims.binned() {
				all.add(l, o.claims.counts[i])
			} else {
				all.add(l, 1)
			}
		}
	}
	return mergeBins(all)
}
