package score

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// Compare returns the two-sided p-value of the hypothesis that two models are equally accurate, by [PairedTest].
// ok is false unless both were tested on the same images or pairs of one dataset, equally often.
func Compare(a, b *Summary) (p float64, ok bool) {
	if a.Tested == 0 || a.Tested != b.Tested || len(a.results) == 0 || len(b.results) == 0 || a.index.Len() != b.index.Len() {
		return 0, false
	}
	if a.Pairs != nil || b.Pairs != nil {
		return comparePairs(a, b)
	}
	// By sample: how many more tests a had than b, and how many more it got right.
	var moreTests, moreRight []int
	add := func(s *Summary, sign int) {
		samples, count := Samples(s.index, s.folds)
		if moreTests == nil {
			moreTests, moreRight = make([]int, count), make([]int, count)
		}
		for i, v := range s.results {
			if v != stranger {
				moreTests[samples[i]] += sign
			}
			if v == right {
				moreRight[samples[i]] += sign
			}
		}
	}
	add(a, +1)
	add(b, -1)
	if slices.ContainsFunc(moreTests, func(n int) bool { return n != 0 }) {
		return 0, false
	}
	return PairedTest(moreRight), true
}

func comparePairs(a, b *Summary) (p float64, ok bool) {
	if !slices.EqualFunc(a.folds, b.folds, func(a, b stages.Fold) bool { return slices.Equal(a.Pairs, b.Pairs) }) {
		return 0, false
	}
	moreRight, serial := map[[2]int32]int{}, 0
	for _, fold := range a.folds {
		for _, pair := range fold.Pairs {
			if a.results[serial] != b.results[serial] {
				moreRight[peopleOf(a.index, pair)] += linalg.Count(a.results[serial] == right) - linalg.Count(b.results[serial] == right)
			}
			serial++
		}
	}
	return PairedTestOfPeople(moreRight), true
}

// PairedTest returns the two-sided p-value of the hypothesis that two models are equally accurate.
//
// Each image, or each group of images, gives one difference: how many more of its tests the first model got right.
// Under the hypothesis, each difference is as likely to have the other sign. With one test an image, this is McNemar's exact test.
func PairedTest(differences []int) float64 { return signFlipTest(sizesAndTotal(differences)) }

// sizesAndTotal returns the magnitudes of the differences that are not 0, and that of their sum.
func sizesAndTotal(differences []int) (sizes []int, total int) {
	for _, d := range differences {
		if d != 0 {
			sizes = append(sizes, max(d, -d))
			total += d
		}
	}
	return sizes, max(total, -total)
}

// signFlipTest returns the chance that the sizes, given random signs, add up to at least total in magnitude.
func signFlipTest(sizes []int, total int) float64 {
	if total == 0 {
		return 1
	}
	sum, squares := 0, 0.0
	for _, size := range sizes {
		sum += size
		squares += float64(size) * float64(size)
	}
	minority := (sum - total) / 2 // the sum of the sizes that have the losing sign
	const exactSteps = 50_000
	var tail float64
	switch n := len(sizes); {
	case slices.Max(sizes)*n == sum: // equal sizes: the binomial distribution
		k := minority / sizes[0]
		tail = mathext.RegIncBeta(float64(n-k), float64(k+1), 0.5)
	case n*minority <= exactSteps:
		tail = subsetSumTail(sizes, minority)
	default: // the normal limit; totals lie 2 apart, so the continuity correction is 1
		tail = math.Erfc(float64(total-1)/math.Sqrt(2*squares)) / 2
	}
	return min(1, 2*tail)
}

// subsetSumTail returns the chance that a random subset of sizes adds up to at most limit.
func subsetSumTail(sizes []int, limit int) float64 {
	atMost := slices.Repeat([]float64{1}, limit+1)
	for _, size := range sizes {
		for sum := limit; sum >= 0; sum-- {
			if sum >= size {
				atMost[sum] += atMost[sum-size]
			}
			atMost[sum] /= 2
		}
	}
	return atMost[limit]
}

// Verdict reads the p-value of one of several comparisons with the top cell. Among many, some
// fall under 5% by chance, so a difference is called real only if it passes Bonferroni's correction.
func Verdict(p float64, comparisons int) string {
	const significance = 0.05
	switch {
	case p < significance/float64(comparisons):
		return "worse"
	case p < significance:
		return "perhaps worse"
	default:
		return "too close to call"
	}
}

// A result is what one test came to.
type result uint8

const (
	stranger result = iota
	right
	wrong
)

func resultOf(rank int) result { return result(min(rank, int(wrong))) }
