package score

import "slices"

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

// verify reads a curve whose pairs are new ones, and not retests, in the share fresh.
func verify(curve roc, fresh float64) *Verification {
	total := curve.total()
	if total.genuine == 0 || total.impostors == 0 {
		return nil
	}
	return &Verification{
		Genuine: total.genuine, Impostors: total.impostors, EER: curve.equalErrorRate(),
		TAR1: curve.acceptedAt(100, total.genuine, fresh), TAR01: curve.acceptedAt(1000, total.genuine, fresh),
	}
}

// verificationROC pools the folds' pairs. If any fold kept only a histogram, all scores are rounded to its bins.
func verificationROC(outcomes []*Outcome) roc {
	outcomes = slices.DeleteFunc(slices.Clone(outcomes), func(o *Outcome) bool { return o == nil })
	mask, probes := ^level(0), 0
	for _, o := range outcomes {
		probes += len(o.Rank)
		if len(o.counts) > 0 {
			mask = -1 << coarseBits
		}
	}
	genuine := make([]level, 0, probes)
	for _, o := range outcomes {
		for probe, rank := range o.Rank {
			if rank > 0 {
				genuine = append(genuine, o.genuine[probe]&mask)
			}
		}
	}
	return trace(genuine, func(l *ladder) {
		for _, o := range outcomes {
			l.add(o.pairs, o.counts, mask)
		}
	})
}
