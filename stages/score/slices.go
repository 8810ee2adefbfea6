package score

import (
	"cmp"
	"maps"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

// The values of a [Slice] that no image has.
const (
	noValue     = "(none)"  // the images whose cell is empty
	mixedValues = "(mixed)" // the pairs whose two images have different values
)

// Slice is how a model did on the tests that have one value in one column.
type Slice struct {
	Column   string  `json:"column"`
	Value    string  `json:"value"`
	Correct  int     `json:"correct"`
	Tested   int     `json:"tested"`
	Accuracy float64 `json:"accuracy"`
	Low      float64 `json:"low"`
	High     float64 `json:"high"`
	// FalseAccept and FalseReject are the subgroup's error rates at the threshold that all subgroups share.
	// For pairs that is each fold's own. Otherwise it is the threshold of the equal error rate.
	// Each is nil if the subgroup has no pair of that kind.
	FalseAccept *float64 `json:"false_accept,omitempty"`
	FalseReject *float64 `json:"false_reject,omitempty"`
	// Rates are the subgroup's rates at the whole set's operating points, with the impostors from within the subgroup.
	Rates []Rate `json:"rates,omitempty"`
}

// Slices cuts the tests that s sums up by their values in each column in turn, with the least accurate value first.
// outcomes are those that s was made from. A large fold's outcome has only a histogram of its impostors' scores,
// which does not say whose they are, so recount is called for each such fold.
func (s *Summary) Slices(columns []stages.Column, outcomes []*Outcome, recount Recount) (all []Slice, err error) {
	if len(columns) == 0 {
		return nil, nil
	}
	a, err := s.accept(outcomes, recount)
	if err != nil {
		return nil, err
	}
	for _, column := range columns {
		all = append(all, s.slicesOf(column, outcomes, a)...)
	}
	return all, nil
}

func (s *Summary) slicesOf(column stages.Column, outcomes []*Outcome, a *acceptances) []Slice {
	type subgroup struct {
		right  ratio
		errors errorRates
		tests  map[int32]ratio // by sample
	}
	subgroups := map[string]*subgroup{}
	samples, interval := s.subgroupIntervals()
	rates := s.subgroupRates(column.Values, outcomes)
	for t := range trials(s.folds, outcomes) {
		value := cmp.Or(column.Values[t.row], noValue)
		if t.pair != nil {
			value = valueOfPair(column.Values, *t.pair)
		}
		g := subgroups[value]
		if g == nil {
			g = &subgroup{tests: map[int32]ratio{}}
			subgroups[value] = g
		}
		if t.pair != nil {
			g.errors.add(t.pair.Same, t.predicted() == 1)
		} else if a != nil {
			a.addTo(&g.errors, t)
		}
		if t.rank() > 0 {
			g.right.add(t.rank() == 1)
			sample := g.tests[samples[t.serial]]
			sample.add(t.rank() == 1)
			g.tests[samples[t.serial]] = sample
		}
	}
	var all []Slice
	for _, value := range distinct(slices.Collect(maps.Keys(subgroups))) {
		g := subgroups[value]
		if g.right.of == 0 {
			continue // only strangers have this value
		}
		next := Slice{
			Column: column.Name, Value: value, Correct: g.right.hits, Tested: g.right.of, Accuracy: g.right.value(),
			FalseAccept: g.errors.accepts.known(), FalseReject: g.errors.rejects.known(), Rates: rates[value],
		}
		next.Low, next.High = interval(g.tests)
		all = append(all, next)
	}
	slices.SortStableFunc(all, func(a, b Slice) int { return cmp.Compare(a.Accuracy, b.Accuracy) })
	return all
}

// subgroupIntervals returns each test's sample, and the function that gives the interval of an accuracy on some of the samples.
func (s *Summary) subgroupIntervals() (samples []int32, interval func(bySample map[int32]ratio) (low, high float64)) {
	if s.Pairs == nil {
		samples, _ = Samples(s.index, s.folds)
		return samples, func(bySample map[int32]ratio) (low, high float64) {
			right := slices.Collect(maps.Values(bySample))
			_, effective := sampleSize(slice.Map(right, func(r ratio) int32 { return int32(r.of) }))
			all := total(right)
			return wilson(all.value(), effective)
		}
	}
	pairs := samplePairs(s.index, s.folds)
	return pairs.of, func(bySample map[int32]ratio) (low, high float64) {
		var own sampling
		var right []ratio
		for _, sample := range slices.Sorted(maps.Keys(bySample)) {
			own.people, right = append(own.people, pairs.people[sample]), append(right, bySample[sample])
		}
		_, low, high = own.estimate(right, total(right).of*pairs.different/s.Tested)
		return low, high
	}
}

// sharedThreshold returns the least genuine score that is accepted at the equal error rate.
func (s *Summary) sharedThreshold(outcomes []*Outcome) scoreBits {
	var genuine []scoreBits
	for t := range trials(s.folds, outcomes) {
		if t.rank() > 0 {
			genuine = append(genuine, t.outcome.genuine[t.probe])
		}
	}
	slices.Sort(genuine)
	const rounding = 1e-9
	return genuine[min(len(genuine)-1, int(s.Verification.EER*float64(len(genuine))+rounding))]
}

// Cutoff is the least score that is accepted, in the form in which a [Tally] compares scores.
type Cutoff scoreBits

// Count returns how many of the scores reach t.
func (t Cutoff) Count(scores []float64) (accepted int32) {
	for _, score := range scores {
		if linalg.Level(score) >= scoreBits(t) {
			accepted++
		}
	}
	return accepted
}

// A Recount scores a fold's test images again. It returns, for each, the [Cutoff.Count] of its evidence for all the known people.
type Recount func(fold int, t Cutoff) ([]int32, error)

// acceptances is what one threshold makes of the pairs of each tested image with each known person.
type acceptances struct {
	threshold scoreBits
	people    []int     // by fold: the known people
	accepted  [][]int32 // by fold and tested image: the people for whom it is accepted
}

// accept applies the threshold that all subgroups share. It returns nil if s has no such pairs.
func (s *Summary) accept(outcomes []*Outcome, recount Recount) (a *acceptances, err error) {
	if s.Verification == nil || s.Pairs != nil {
		return nil, nil
	}
	a = &acceptances{s.sharedThreshold(outcomes), make([]int, len(outcomes)), make([][]int32, len(outcomes))}
	for f, o := range outcomes {
		if !hasTests(s.folds[f]) {
			continue
		}
		a.people[f] = int(o.claims.size()) / len(o.Rank)
		if o.claims.binned() {
			if a.accepted[f], err = recount(f, Cutoff(a.threshold)); err != nil {
				return nil, err
			}
			continue
		}
		a.accepted[f] = make([]int32, len(o.Rank))
		for i, level := range o.claims.levels {
			if level >= a.threshold {
				a.accepted[f][i/a.people[f]]++
			}
		}
	}
	return a, nil
}

// addTo counts the errors in the pairs of one tested image.
func (a *acceptances) addTo(e *errorRates, t trial) {
	e.accepts.hits += int(a.accepted[t.fold][t.probe])
	e.accepts.of += a.people[t.fold]
	if t.rank() == 0 {
		return
	}
	accepted := t.outcome.genuine[t.probe] >= a.threshold // one of the pairs is genuine
	e.add(true, accepted)
	e.accepts.of--
	if accepted {
		e.accepts.hits--
	}
}
