package score

import (
	"cmp"
	"slices"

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
	// Each is nil if the subgroup has no pair of that kind, or if its scores were not kept one by one.
	FalseAccept *float64 `json:"false_accept,omitempty"`
	FalseReject *float64 `json:"false_reject,omitempty"`
}

// Slices cuts the tests that s sums up by their values in a column, and returns the least accurate first.
// outcomes are those that s was made from.
func (s *Summary) Slices(column stages.Column, outcomes []*Outcome) []Slice {
	type subgroup struct {
		right  ratio
		errors errorRates
		tests  map[int32]int32 // by sample
	}
	var values []string
	subgroups, threshold := map[string]*subgroup{}, s.sharedThreshold(outcomes)
	samples, _ := Samples(s.index, s.folds)
	for t := range trials(s.folds, outcomes) {
		value := cmp.Or(column.Values[t.row], noValue)
		if t.pair != nil && column.Values[t.pair.A] != column.Values[t.pair.B] {
			value = mixedValues
		}
		g := subgroups[value]
		if g == nil {
			g = &subgroup{tests: map[int32]int32{}}
			subgroups[value], values = g, append(values, value)
		}
		if t.pair != nil {
			g.errors.add(t.pair.Same, t.predicted() == 1)
		} else if s.Verification != nil {
			g.errors.addClaims(t, threshold)
		}
		if t.rank() > 0 {
			g.right.add(t.rank() == 1)
			g.tests[samples[t.serial]]++
		}
	}
	var all []Slice
	for _, value := range distinct(values) {
		g := subgroups[value]
		if g.right.of == 0 {
			continue // only strangers have this value
		}
		var tests []int32
		for _, n := range g.tests {
			tests = append(tests, n)
		}
		slice := Slice{
			Column: column.Name, Value: value, Correct: g.right.hits, Tested: g.right.of, Accuracy: g.right.value(),
			FalseAccept: g.errors.accepts.known(), FalseReject: g.errors.rejects.known(),
		}
		_, effective := sampleSize(tests)
		slice.Low, slice.High = wilson(slice.Accuracy, effective)
		all = append(all, slice)
	}
	slices.SortStableFunc(all, func(a, b Slice) int { return cmp.Compare(a.Accuracy, b.Accuracy) })
	return all
}

// sharedThreshold returns the least genuine score that is accepted at the equal error rate.
func (s *Summary) sharedThreshold(outcomes []*Outcome) scoreBits {
	if s.Verification == nil || s.Pairs != nil {
		return 0
	}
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

// addClaims counts the pairs that a tested image makes with each known person.
func (e *errorRates) addClaims(t trial, threshold scoreBits) {
	o := t.outcome
	if t.rank() > 0 {
		e.add(true, o.genuine[t.probe] >= threshold)
	}
	claims := o.claimsOf(t.probe)
	for _, score := range claims {
		e.add(false, score >= threshold)
	}
	if t.rank() > 0 && claims != nil { // one of them was the genuine pair
		if e.accepts.of--; o.genuine[t.probe] >= threshold {
			e.accepts.hits--
		}
	}
}

// claimsOf returns a probe's score for each known person, or nil if the outcome only counted them.
func (o *Outcome) claimsOf(probe int) []scoreBits {
	if o.claims.binned() {
		return nil
	}
	people := len(o.claims.levels) / len(o.Rank)
	return o.claims.levels[probe*people:][:people]
}
