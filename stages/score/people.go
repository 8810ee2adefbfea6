package score

import (
	"maps"
	"math"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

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
	all := total(samples)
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
	freedom := max(people-1, 1)
	t := 1 + 1.21/freedom + 1.44/(freedom*freedom) + 1.3/(freedom*freedom*freedom)
	return freedom / (freedom + 1) / (t * t)
}

// peopleOf returns the people on the two sides of a pair, with the lesser first. The rows of a group are one person's.
func peopleOf(index *stages.Index, pair stages.Pair) [2]int32 {
	a, b := PersonOf(index, pair.A), PersonOf(index, pair.B)
	return [2]int32{min(a, b), max(a, b)}
}

// PersonOf returns the person whom intervals and paired tests take a row to show.
func PersonOf(index *stages.Index, row int) int32 { return int32(index.Labels[sampleOf(index, row)]) }

// sampleOf returns the row that stands for all the frames of a clip, or all the copies of a picture.
func sampleOf(index *stages.Index, row int) int {
	row = pictureOf(index, row)
	if index.Groups != nil {
		return index.Groups[row]
	}
	return row
}

// pairSamples makes one sample of all the listed pairs between two people, or within one.
type pairSamples struct {
	sampling
	of        []int32 // by test
	sizes     []int32 // by sample: its tests
	different int     // the pairs that are left once repeats, in either order, are taken out
}

// samplePairs sorts the pairs by their earlier row, in an order that keeps each person's rows together.
// A mark on the other side then shows whether it has been met before, so that millions of pairs need no map.
func samplePairs(index *stages.Index, folds []stages.Fold) pairSamples {
	rows := stages.Span(0, index.Len())
	slices.SortStableFunc(rows, func(a, b int) int { return index.Labels[a] - index.Labels[b] })
	placeOf, personAt := make([]int32, len(rows)), make([]int32, len(rows))
	for place, row := range rows {
		placeOf[row], personAt[place] = int32(place), int32(index.Labels[row])
	}
	placeOf = slice.Map(stages.Span(0, len(rows)), func(row int) int32 { return placeOf[sampleOf(index, row)] })

	ends := make([]int32, len(rows)+1)
	for _, fold := range folds {
		for _, pair := range fold.Pairs {
			ends[min(placeOf[pair.A], placeOf[pair.B])+1]++
		}
	}
	for place := range rows {
		ends[place+1] += ends[place]
	}
	type partner struct{ place, test int32 }
	partners, test := make([]partner, ends[len(rows)]), int32(0)
	for _, fold := range folds {
		for _, pair := range fold.Pairs {
			a, b := placeOf[pair.A], placeOf[pair.B]
			partners[ends[min(a, b)]] = partner{max(a, b), test}
			ends[min(a, b)]++
			test++
		}
	}

	s := pairSamples{of: make([]int32, len(partners))}
	metAt, lastSample := slices.Repeat([]int{-1}, len(rows)), slices.Repeat([]int32{-1}, len(index.Classes))
	start := int32(0)
	for place, person := range personAt {
		for _, other := range partners[start:ends[place]] {
			s.different += linalg.Count(metAt[other.place] != place)
			metAt[other.place] = place
			sample := &lastSample[personAt[other.place]]
			if *sample < 0 || s.people[*sample][0] != person {
				*sample = int32(len(s.people))
				s.people = append(s.people, [2]int32{person, personAt[other.place]})
				s.sizes = append(s.sizes, 0)
			}
			s.sizes[*sample]++
			s.of[other.test] = *sample
		}
		start = ends[place]
	}
	return s
}

// PairedTestOfPeople is [PairedTest] for listed pairs. For each two people, with the lesser first, it takes how many more of
// the pairs between them the first model got right. The total is scaled down as far as sharing people widens its spread.
func PairedTestOfPeople(differences map[[2]int32]int) float64 {
	s := sampling{people: slices.SortedFunc(maps.Keys(differences), func(a, b [2]int32) int { return slices.Compare(a[:], b[:]) })}
	terms := slice.Map(s.people, func(people [2]int32) int { return differences[people] })
	sizes, total := sizesAndTotal(terms)
	if total == 0 {
		return 1
	}
	return signFlipTest(sizes, int(math.Round(float64(total)/math.Sqrt(s.widening(terms)))))
}

// widening returns how many times the variance of the terms' sum is what it would be if they were independent.
// A real difference makes the terms agree in sign, which must not pass for dependence. So they are also taken
// about the mean that their sizes would have, with the allowance for few people, and the lesser factor holds.
func (s sampling) widening(terms []int) float64 {
	sum, sizes := 0.0, 0.0
	size := func(i int) float64 { return math.Abs(float64(terms[i])) }
	for i, term := range terms {
		sum += float64(term)
		sizes += size(i)
	}
	variance, independent := s.variance(len(terms), func(i int) float64 { return float64(terms[i]) })
	if math.Abs(sum) == sizes { // with one sign, nothing is left about the mean
		return variance / independent
	}
	squares, _ := s.variance(len(terms), size)
	centred, independentCentred := s.variance(len(terms), func(i int) float64 { return float64(terms[i]) - sum/sizes*size(i) })
	return min(variance/independent, centred/independentCentred/fewPeople(sizes*sizes/squares))
}
