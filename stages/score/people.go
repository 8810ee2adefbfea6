package score

import "math"

// Tests that share a person are not independent. Intervals and paired tests therefore take their variance from the
// sums for each person, as Fogliato, Patil and Perona do (arXiv 2306.01198).

// sampling says which samples depend on each other. A sample is the tests that count as one, such as all the pairs
// between two people. The zero value takes every sample to be independent of the others.
type sampling struct {
	people [][2]int32 // by sample: the people on its two sides, who may be the same
}

// variance estimates that of a sum over the samples, whose terms have the mean 0. It adds up the products of all
// the terms that share a person, and is never less than it would be for independent samples, which it returns too.
func (s sampling) variance(samples int, term func(sample int) float64) (variance, independent float64) {
	var byPerson []float64
	for sample := range samples {
		x := term(sample)
		independent += x * x
		if s.people == nil || x == 0 {
			continue
		}
		a, b := s.people[sample][0], s.people[sample][1]
		if missing := int(max(a, b)) + 1 - len(byPerson); missing > 0 {
			byPerson = append(byPerson, make([]float64, missing)...)
		}
		byPerson[a] += x
		if a != b {
			byPerson[b] += x
			variance -= x * x // the squares of both people's sums hold it
		}
	}
	for _, sum := range byPerson {
		variance += sum * sum
	}
	return max(variance, independent), independent
}

// estimate returns the rate of hits over all the samples, and its 95% interval. That is Wilson's, for the number of
// independent trials that would give the rate the same variance, which is taken to be at most the number of different tests.
func (s sampling) estimate(samples []ratio, different int) (rate, low, high float64) {
	var all ratio
	for _, r := range samples {
		all.hits += r.hits
		all.of += r.of
	}
	if all.of == 0 {
		return 0, 0, 1
	}
	rate, tests := all.value(), float64(all.of)
	// If all of a person's tests went the same way, they would be worth so many trials. With no miss or no hit, that may be so.
	squares, _ := s.variance(len(samples), func(i int) float64 { return float64(samples[i].of) })
	people := tests * tests / squares
	trials := people
	if all.hits > 0 && all.hits < all.of {
		variance, _ := s.variance(len(samples), func(i int) float64 { return float64(samples[i].hits) - rate*float64(samples[i].of) })
		trials = max(people, min(rate*(1-rate)*tests*tests/variance*fewPeople(people), float64(different)))
	}
	low, high = wilson(rate, trials)
	return rate, low, high
}

// fewPeople is the factor on a number of trials that allows for its variance having been estimated from so many people.
// It is Bessel's correction, times (z/t)^2 for Student's t by the first terms of its series in the degrees of freedom.
func fewPeople(people float64) float64 {
	freedom := math.Max(people-1, 1)
	t := 1 + 1.21/freedom + 1.44/(freedom*freedom) + 1.3/(freedom*freedom*freedom)
	return freedom / (freedom + 1) / (t * t)
}
