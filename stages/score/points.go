package score

import (
	"math"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/slice"
)

// This file takes the operating points of a split from its folds' outcomes.

// MostFalseAccepts is the most impostors that an operating point of large folds may let through, since each is held in memory.
const MostFalseAccepts = 1 << 24

// A Retally scores a large fold again, with every score exact, into a tally on which [Tally.Keep] was called.
type Retally func(fold, keep int) (*Outcome, error)

// SetRates fills in s.Rates, at some rates of which the loosest comes first. outcomes are those that s was made from.
//
// A large fold keeps only its highest impostors. If they do not reach down to a threshold, the fold is scored again,
// and its outcome is replaced. With no rates, it takes each power of ten that the impostors support, and that should need no such pass.
func (s *Summary) SetRates(at []float64, outcomes []*Outcome, retally Retally) error {
	s.Rates = nil
	if v := s.Verification; v != nil {
		pairsAt := at
		if at == nil {
			pairsAt = slice.Filter(DefaultRates(s.freshImpostors()), func(rate float64) bool { return keepsEnough(outcomes, rate) })
		}
		pairsAt = slice.Filter(pairsAt, func(rate float64) bool { return Allowed(rate, v.Impostors) >= 1 })
		if err := s.setPairRates(pairsAt, outcomes, retally); err != nil {
			return err
		}
		v.takeExact(s.Rates)
	}
	if s.OpenSet != nil {
		m := s.matches(OfStrangers, outcomes, math.MinInt32)
		if at == nil {
			at = DefaultRates(int64(len(slice.Distinct(slice.Map(m.Highest, func(m Match) int32 { return m.A })))))
		}
		s.Rates = append(s.Rates, m.Rates(at)...)
	}
	return nil
}

// freshImpostors counts the impostors, less those that come from testing an image again.
func (s *Summary) freshImpostors() int64 {
	if s.Pairs != nil {
		return s.Verification.Impostors
	}
	return int64(math.Round(float64(s.Verification.Impostors) * float64(s.Images) / float64(s.Tested)))
}

// keepsEnough reports whether every large fold keeps several times as many impostors as a rate lets through.
func keepsEnough(outcomes []*Outcome, rate float64) bool {
	const margin = 3 // the folds' scores differ, and a search only estimates how many it makes exact
	return !slices.ContainsFunc(outcomes, func(o *Outcome) bool {
		return o.isLarge() && margin*rate*float64(o.claims.size()) > float64(linalg.ExactHighest(int(o.claims.size())))
	})
}

func (s *Summary) setPairRates(at []float64, outcomes []*Outcome, retally Retally) error {
	impostors := s.Verification.Impostors
	switch {
	case len(at) == 0:
		return nil
	case s.Pairs != nil:
		s.Rates = s.matches(OfPairs, outcomes, s.listedFloor(outcomes, Allowed(at[0], impostors))).Rates(at)
		return nil
	case !slices.ContainsFunc(outcomes, (*Outcome).isLarge):
		s.Rates = s.smallFoldRates(at, outcomes)
		return nil
	}
	at = slice.Filter(at, func(rate float64) bool { return Allowed(rate, impostors) <= MostFalseAccepts })
	// A fold is first asked for twice its share of the false accepts. At last it keeps as many as all the folds need.
	for share := 2.0; ; share *= 4 {
		floor := commonFloor(outcomes)
		s.Rates = s.matches(OfPairs, outcomes, floor).Rates(at)
		if len(s.Rates) == len(at) {
			return nil
		}
		needed, grown := Allowed(at[0], impostors)+1, false
		for f, o := range outcomes {
			if !o.isLarge() {
				continue
			}
			keep := int(min(needed, int64(share*at[0]*float64(o.claims.size()))+1))
			grown = grown || int64(keep) < needed
			if keep <= len(o.highest) {
				continue
			}
			again, err := retally(f, keep)
			if err != nil {
				return err
			}
			longer := *o
			longer.highest = again.highest
			outcomes[f], grown = &longer, grown || len(again.highest) > len(o.highest)
		}
		if !grown { // some scores are not numbers
			return nil
		}
	}
}

// commonFloor returns the level above which the outcomes know every impostor.
func commonFloor(outcomes []*Outcome) scoreBits {
	floor := scoreBits(math.MinInt32)
	for _, o := range slice.Filter(outcomes, (*Outcome).isLarge) {
		least, genuine := scoreBits(math.MaxInt32), 0
		for _, c := range o.highest {
			least = min(least, c.level)
		}
		for _, rank := range o.Rank {
			genuine += linalg.Count(rank > 0)
		}
		if int64(len(o.highest)+genuine) < o.claims.size() {
			floor = max(floor, least)
		}
	}
	return floor
}

// listedFloor returns the level of the (k+1)th highest impostor among listed pairs.
func (s *Summary) listedFloor(outcomes []*Outcome, k int64) scoreBits {
	levels := make([]scoreBits, 0, s.Verification.Impostors)
	for f, fold := range s.folds {
		for i, pair := range fold.Pairs {
			if !pair.Same {
				levels = append(levels, linalg.Level(outcomes[f].Score[i]))
			}
		}
	}
	all := wholeBand(nil, scoreSet{levels: levels})
	all.narrowTo(k)
	return all.low
}

// smallFoldRates gives what [Matches.Rates] would, without listing the impostors. It runs for every cell of a sweep.
func (s *Summary) smallFoldRates(at []float64, outcomes []*Outcome) []Rate {
	pooled := poolPairs(outcomes)
	defer pairBuffers.Put(pooled)
	top, impostors := wholeBand(pooled.genuine, scoreSet{levels: pooled.all}), s.Verification.Impostors
	rates := slice.Map(at, func(rate float64) Rate {
		above := top.narrowTo(Allowed(rate, impostors))
		reached := float64(above) / float64(impostors)
		return Rate{Kind: OfPairs, At: rate, Threshold: scoreOf(top.low), FalseAccept: reached, Impostors: impostors}
	})
	s.matches(OfPairs, outcomes, math.MaxInt32).countGenuine(rates)
	return rates
}

// matches lists the genuine scores of a kind, and the impostors from a level up.
// Where images are identified, a match's B is a class and not a row.
func (s *Summary) matches(kind string, outcomes []*Outcome, floor scoreBits) *Matches {
	m := &Matches{Kind: kind, People: s.index.Labels, Genuine: make([]Match, 0, min(s.Tested, 1<<16))}
	for f, fold := range s.folds {
		switch o := outcomes[f]; {
		case o == nil:
		case kind == OfStrangers:
			for probe, row := range fold.Test {
				m.addDetection(row, o, probe, floor)
			}
		case s.Pairs != nil:
			for i, pair := range fold.Pairs {
				m.add(Match{o.Score[i], int32(pair.A), int32(pair.B)}, pair.Same, floor)
			}
		default:
			s.addClaims(m, f, o, floor)
		}
	}
	return m
}

func (m *Matches) add(match Match, genuine bool, floor scoreBits) {
	if genuine {
		m.Genuine = append(m.Genuine, match)
		return
	}
	m.Impostors++
	if linalg.Level(match.Score) >= floor {
		m.Highest = append(m.Highest, match)
	}
}

// addDetection adds a tested image's top score. No threshold accepts a known person who is named wrongly.
func (m *Matches) addDetection(row int, o *Outcome, probe int, floor scoreBits) {
	match := Match{o.Score[probe], int32(row), o.Predicted[probe]}
	if o.Rank[probe] > 1 {
		match.Score = math.Inf(-1)
	}
	m.add(match, o.Rank[probe] > 0, floor)
}

// addClaims adds the pairs of one fold's tested images with its known people.
func (s *Summary) addClaims(m *Matches, f int, o *Outcome, floor scoreBits) {
	rows, labels := s.folds[f].Test, s.index.Labels
	m.Impostors += o.claims.size()
	for probe, row := range rows {
		if o.Rank[probe] > 0 {
			m.Genuine = append(m.Genuine, Match{scoreOf(o.genuine[probe]), int32(row), int32(labels[row])})
			m.Impostors--
		}
	}
	if floor == math.MaxInt32 {
		return
	}
	present, _ := Classes(s.index, s.folds[f].Enrolled())
	for _, c := range o.highest {
		if c.level >= floor {
			m.Highest = append(m.Highest, Match{scoreOf(c.level), int32(rows[c.probe]), int32(present[c.class])})
		}
	}
	if o.isLarge() {
		return
	}
	for i, level := range o.claims.levels {
		if level < floor {
			continue
		}
		if row, class := rows[i/len(present)], present[i%len(present)]; class != labels[row] {
			m.Highest = append(m.Highest, Match{scoreOf(level), int32(row), int32(class)})
		}
	}
}

// takeExact replaces the figures that large folds gave from their histograms, where the rates have them too.
func (v *Verification) takeExact(rates []Rate) {
	for _, r := range rates {
		if r.At == 0.01 && v.TAR1 != nil {
			*v.TAR1 = r.TrueAccept
		}
		if r.At == 0.001 && v.TAR01 != nil {
			*v.TAR01 = r.TrueAccept
		}
	}
}
