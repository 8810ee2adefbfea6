package score

import (
	"cmp"
	"math"
	"slices"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

// AllPairs is one model's scores on all the blocks of a split.
type AllPairs struct {
	Matches
	index   *stages.Index
	folds   []*Block // the first block of each
	genuine int64    // all the genuine pairs, scored or not
	curve   roc
}

// PoolBlocks takes the blocks of one fold after another, and their scores.
func PoolBlocks(blocks []*Block, scores []*BlockScores) *AllPairs {
	a := poolScored(blocks, scores)
	whole := withBad(a.index)
	for _, b := range a.folds {
		a.genuine += a.addRejected(whole, slices.Concat(b.fold.Among, b.fold.BadAmong), a.index.Len(), b.genuineStride())
	}
	all := rocPoint{a.Impostors, int64(len(a.Genuine))}
	for _, pairs := range a.rejected {
		all.genuine += int64(pairs)
	}
	a.curve = slices.Compact(append(a.curve, all))
	return a
}

func (b *Block) genuineStride() int { return genuineStride(b.counts.genuine, len(b.fold.Among)) }

// poolScored is [PoolBlocks] without the pairs of bad files.
func poolScored(blocks []*Block, scores []*BlockScores) *AllPairs {
	a := &AllPairs{index: blocks[0].index, Matches: Matches{Kind: OfPairs, People: blocks[0].index.Labels}}
	floor, others := math.Inf(-1), new(histogram)
	for _, own := range group.By(blocks, func(b *Block) int { return b.fold.Among[0] }) {
		b := blocks[own[0]]
		a.folds = append(a.folds, b)
		a.genuine += b.counts.genuine
		a.Impostors += b.counts.impostors
		floor = max(floor, scores[own[0]].Floor)
		others.addBelowFloor(slice.Pick(scores, own), b.counts.impostors)
	}
	a.Genuine = slices.Concat(slice.Map(scores, func(s *BlockScores) []Match { return s.Genuine })...)
	a.Highest = slices.Concat(slice.Map(scores, func(s *BlockScores) []Match { return s.Highest })...)
	if int64(len(a.Highest)) == a.Impostors {
		all := slice.Map(slices.Concat(a.Genuine, a.Highest), func(m Match) scoreBits { return linalg.Level(m.Score) })
		a.curve = trace(slices.Clone(all[:len(a.Genuine)]), scoreSet{levels: all})
		return a
	}
	a.curve = binnedROC(new(histogram).addMatches(a.Genuine), others.addMatches(a.Highest))
	// Only above every fold's floor is the list whole.
	a.Highest = slices.DeleteFunc(a.Highest, func(m Match) bool { return m.Score <= floor })
	return a
}

// addBelowFloor counts those of a fold's impostors that its blocks did not keep, by sharing them out among the sample.
func (h *histogram) addBelowFloor(blocks []*BlockScores, impostors int64) {
	var sample []float64
	for _, b := range blocks {
		impostors -= int64(len(b.Highest))
		sample = append(sample, b.Sample...)
	}
	if len(sample) == 0 && impostors > 0 {
		sample = []float64{blocks[0].Floor}
	}
	n := int64(len(sample))
	for i, score := range sample {
		h.add(linalg.Level(score), uint64((impostors+int64(i))/n))
	}
}

func (h *histogram) addMatches(matches []Match) *histogram {
	for _, m := range matches {
		h.add(linalg.Level(m.Score), 1)
	}
	return h
}

// binnedROC returns the curve that has a corner below each bin.
func binnedROC(genuine, impostors *histogram) roc {
	t := tracer{curve: roc{{}}}
	for _, l := range slices.Backward(mergeBins(genuine, impostors).levels) {
		at := t.curve.total()
		t.extend(rocPoint{at.impostors + int64(impostors.pageOf(l)[binOf(l)]), at.genuine + int64(genuine.pageOf(l)[binOf(l)])})
	}
	return t.curve
}

// Complete replaces what a summary of the listed pairs says of rates and curves by what all the pairs say.
// Without any rates it takes the [DefaultRates] that the highest impostors reach.
func (a *AllPairs) Complete(s *Summary, at []float64) {
	if at == nil {
		at = DefaultRates(a.Impostors)
	}
	wanted := append(slices.Clone(at), 0.01, 0.001)
	slices.SortFunc(wanted, func(a, b float64) int { return cmp.Compare(b, a) })
	rates := a.Rates(slices.Compact(wanted))
	acceptedAt := func(oneIn int64) *float64 {
		accepted := a.curve.acceptedAt(oneIn, a.curve.total().genuine, 1)
		if i := slices.IndexFunc(rates, func(r Rate) bool { return r.At == 1/float64(oneIn) }); i >= 0 && accepted != nil {
			return &rates[i].TrueAccept
		}
		return accepted
	}
	s.AUC = new(a.curve.area())
	s.Verification = &Verification{
		Genuine: a.genuine, Impostors: a.Impostors, EER: a.curve.equalErrorRate(), TAR1: acceptedAt(100), TAR01: acceptedAt(1000),
	}
	s.Rates = slice.Filter(rates, func(r Rate) bool { return slices.Contains(at, r.At) })
}

// CompleteSlices gives the slices of one column their rates at the whole set's thresholds, from all the pairs within each.
func (a *AllPairs) CompleteSlices(all []Slice, column stages.Column, whole []Rate) {
	index := withBad(a.index)
	within, byValue := make([]*Matches, index.Len()), map[string]*Matches{}
	for _, b := range a.folds {
		for _, rows := range group.Items(slices.Concat(b.fold.Among, b.fold.BadAmong), func(row int) string { return column.Values[row] }) {
			value := cmp.Or(column.Values[rows[0]], noValue)
			if byValue[value] == nil {
				byValue[value] = &Matches{Kind: OfPairs, People: a.People}
			}
			good, _ := slices.BinarySearch(rows, a.index.Len())
			byValue[value].Impostors += countPairs(a.index, rows[:good]).impostors
			byValue[value].addRejected(index, rows, a.index.Len(), b.genuineStride())
			for _, row := range rows {
				within[row] = byValue[value]
			}
		}
	}
	for _, m := range a.Genuine {
		if own := within[m.A]; own == within[m.B] {
			own.Genuine = append(own.Genuine, m)
		}
	}
	for _, m := range a.Highest {
		if own := within[m.A]; own == within[m.B] {
			own.Highest = append(own.Highest, m)
		}
	}
	for i, s := range all {
		switch {
		case s.Column != column.Name:
		case byValue[s.Value] == nil: // pairs of mixed values are no subgroup
			all[i].Rates = nil
		default:
			all[i].Rates = byValue[s.Value].RatesAt(whole)
		}
	}
}

// FalseAccepts returns the impostors that an operating point accepts.
func (a *AllPairs) FalseAccepts(r Rate) []Match {
	return slice.Filter(a.Highest, func(m Match) bool { return m.Score > r.Threshold })
}

// Curves returns what a report draws. Its worst pairs are those on the wrong side of the best pair of the other kind.
func (a *AllPairs) Curves() *CurveSet {
	c := new(CurveSet)
	c.setROC(a.curve)
	c.FalseAccepts, c.FalseRejects = worstMatches(a.Highest, false), worstMatches(a.Genuine, true)
	if len(c.FalseAccepts) > 0 && len(c.FalseRejects) > 0 {
		highest, lowest := c.FalseAccepts[0].Score, c.FalseRejects[0].Score
		c.FalseAccepts = slice.Filter(c.FalseAccepts, func(p ScoredPair) bool { return p.Score >= lowest })
		c.FalseRejects = slice.Filter(c.FalseRejects, func(p ScoredPair) bool { return p.Score <= highest })
	}
	return c
}

// worstMatches returns the lowest of some genuine pairs, or the highest of some impostors.
func worstMatches(matches []Match, genuine bool) (kept []ScoredPair) {
	sign := -1.0
	if genuine {
		sign = 1
	}
	order := func(a, b ScoredPair) int { return cmp.Or(cmp.Compare(sign*a.Score, sign*b.Score), a.A-b.A, a.B-b.B) }
	for _, m := range matches {
		if len(kept) < maxMistakes || sign*m.Score <= sign*kept[maxMistakes-1].Score {
			kept = keepLeading(kept, ScoredPair{stages.Pair{A: int(m.A), B: int(m.B), Same: genuine}, m.Score}, maxMistakes, order)
		}
	}
	return kept
}
