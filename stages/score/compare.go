package score

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
)

// Compare returns the two-sided p-value of the hypothesis that two models are equally accurate.
// ok is false unless both were tested on the same images of one dataset, equally often.
//
// Each image gives one difference: how many more of its tests a got right than b. Under the hypothesis each
// difference is as likely to have the other sign. With one test an image, this is McNemar's exact test.
func Compare(a, b *Summary) (p float64, ok bool) {
	if a.rows != b.rows || a.Tested != b.Tested || a.verdicts.n == 0 {
		return 0, false
	}
	images := make([]lead, a.rows)
	a.addTo(images, +1)
	b.addTo(images, -1)
	var sizes []int
	total := 0
	for _, difference := range images {
		if difference.tests != 0 {
			return 0, false
		}
		if d := int(difference.hits); d != 0 {
			sizes, total = append(sizes, max(d, -d)), total+d
		}
	}
	return signFlipTest(sizes, max(total, -total)), true
}

// lead is how many more tests of an image one model had than another, and how many more it got right.
type lead struct{ tests, hits int32 }

// addTo adds sign times each image's hits and tests to images.
func (s *Summary) addTo(images []lead, sign int32) {
	i := 0
	for _, fold := range s.folds {
		for _, row := range fold.Test {
			switch s.verdicts.at(i) {
			case right:
				images[row].hits += sign
				images[row].tests += sign
			case wrong:
				images[row].tests += sign
			}
			i++
		}
	}
}

// signFlipTest returns the chance that the sizes, given random signs, add up to at least total in magnitude.
func signFlipTest(sizes []int, total int) float64 {
	if total == 0 {
		return 1
	}
	sum, squares := 0, 0.0
	for _, size := range sizes {
		sum, squares = sum+size, squares+float64(size)*float64(size)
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

type verdict uint8

const (
	stranger verdict = iota
	right
	wrong
)

func verdictOf(rank int) verdict { return verdict(min(rank, int(wrong))) }

// verdicts packs a list of verdicts four to a byte.
type verdicts struct {
	packed []byte
	n      int
}

func (v *verdicts) add(next verdict) {
	if v.n%4 == 0 {
		v.packed = append(v.packed, 0)
	}
	v.packed[v.n/4] |= byte(next) << (v.n % 4 * 2)
	v.n++
}

func (v *verdicts) at(i int) verdict { return verdict(v.packed[i/4] >> (i % 4 * 2) & 3) }
