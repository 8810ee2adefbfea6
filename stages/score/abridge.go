package score

import (
	"math"

	"example.com/runpipe/internal/kernel"
	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/raw"
)

// Abridged is [Tally.Outcome] without the lowest impostors' scores, which are most of an accurate model's outcome
// and seldom bear on a figure. Where they do, the summary is [Summary.Undecided]. It ends the tally: use it in place of Outcome.
//
// What it keeps must reach the threshold of the equal error rate e of all the folds, which one fold cannot know. So it keeps
// all that reach its least genuine score, and a share of at least 6/g of the pairs, if g are genuine. That falls short only
// if e is over 6/g and yet none of the g is rejected, which has a chance of (1-e)^g, under exp(-6).
func (t *Tally) Abridged() *Outcome {
	const expectedRejects, leastShare = 6, 1. / 16 // the second covers the figure at 1% false accepts
	defer linalg.Release(t.memory)
	o, pairs := t.outcome, t.outcome.pairs.levels
	var genuine float64
	least, most := int64(math.MaxInt32), int64(math.MinInt32)
	for probe, rank := range o.Rank {
		if rank > 0 {
			genuine, least, most = genuine+1, min(least, int64(o.genuine[probe])), max(most, int64(o.genuine[probe]))
		}
	}
	if t.binned || genuine <= expectedRejects {
		return t.Outcome()
	}
	scratch := linalg.Borrow(1, len(pairs)/2+1)
	defer linalg.Release(scratch)
	kept, _ := raw.Take[level](raw.Bytes(scratch.Data), len(pairs))
	wanted := int(max(expectedRejects/genuine, leastShare) * float64(len(pairs)))
	for floor, step := least, (most-least)/16+1; ; floor, step = max(floor-step, math.MinInt32), step+step/2+1 {
		if n := kernel.Sift(kept, pairs, level(floor)); n >= wanted {
			return o.withPairs(bag{levels: kept[:n]}, len(pairs)-n, level(floor))
		}
	}
}
