package score

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// A method that learns nothing scores all the folds alike, so each fold's threshold can come from all the others, as LFW asks.

// partsOfOneFold is how many parts stand for the folds of a list that has none.
const partsOfOneFold = 10

// parts deals the pairs of each kind to so many parts in turn, so that each gets its share of both, however the list is sorted.
type parts struct {
	count int
	turns [2]int // of impostor and of genuine pairs
}

func (p *parts) next(pair stages.Pair) int {
	turn := &p.turns[linalg.Count(pair.Same)]
	part := *turn
	*turn++
	if *turn == p.count {
		*turn = 0
	}
	return part
}

// A partScore is a pair's score with the fold, or the part of the only fold, that holds the pair.
type partScore struct {
	score float64
	part  int
}

// Decided is how a method that learns nothing did on each fold of pairs.
type Decided struct {
	Outcomes []*Outcome // as [Decide] makes them
	OnOthers []float64  // how often the fold's threshold is right on the other folds, by which settings can be chosen
}

// DecideByOthers takes a method's scores for each fold. A fold's threshold is the one that is right most often on all the other folds.
func DecideByOthers(folds []stages.Fold, scores [][]float64) (*Decided, error) {
	partsEach := 1
	if len(folds) == 1 {
		partsEach = partsOfOneFold
	}
	genuine, impostors, sizes := decisiveScores(folds, scores, partsEach)
	total := 0
	for _, size := range sizes {
		total += size
	}
	thresholds, d := make([]float64, len(sizes)), &Decided{OnOthers: make([]float64, len(folds))}
	for part := range thresholds {
		same, different := scoresOutside(part, genuine), scoresOutside(part, impostors)
		if len(same) == 0 || len(different) == 0 {
			return nil, errors.New("a fold's threshold comes from the other folds, and they lack pairs of one kind; " +
				"list two or more of each kind, in different folds")
		}
		var accuracy float64
		count := float64(len(same) + len(different))
		thresholds[part], accuracy = bestThreshold(same, different, float64(len(same))/count)
		mistakes := math.Round((1 - accuracy) * count)
		d.OnOthers[part/partsEach] += (1 - mistakes/float64(total-sizes[part])) / float64(partsEach)
	}
	for f, fold := range folds {
		d.Outcomes = append(d.Outcomes, decide(fold.Pairs, scores[f], thresholds[f*partsEach:][:partsEach]))
	}
	return d, nil
}

// decisiveScores returns, in rising order, the scores that can move a threshold, and the number of pairs in each part.
//
// No threshold is the best if it accepts more impostors than some other makes mistakes on all the pairs.
// So of the millions of impostors that a part may have, only that many of the highest count.
func decisiveScores(folds []stages.Fold, scores [][]float64, partsEach int) (genuine, impostors []partScore, sizes []int) {
	enough := 1 + mistakesOfAFairThreshold(folds, scores)
	sizes = make([]int, len(folds)*partsEach)
	highest, floors := make([][]float64, len(sizes)), slices.Repeat([]float64{math.Inf(-1)}, len(sizes))
	for f, fold := range folds {
		dealer := parts{count: partsEach}
		for i, pair := range fold.Pairs {
			part, score := f*partsEach+dealer.next(pair), scores[f][i]
			sizes[part]++
			switch {
			case pair.Same:
				genuine = append(genuine, partScore{score, part})
			case score > floors[part]:
				highest[part] = append(highest[part], score)
				if kept := highest[part]; len(kept) == 2*enough {
					slices.Sort(kept)
					floors[part], highest[part] = kept[enough], append(kept[:0], kept[enough:]...)
				}
			}
		}
	}
	for part, kept := range highest {
		for _, score := range kept {
			impostors = append(impostors, partScore{score, part})
		}
	}
	rising := func(a, b partScore) int { return cmp.Compare(a.score, b.score) }
	slices.SortFunc(genuine, rising)
	slices.SortFunc(impostors, rising)
	return genuine, impostors, sizes
}

// mistakesOfAFairThreshold counts the mistakes of the threshold that rejects a tenth of the genuine pairs, or else of rejecting all.
func mistakesOfAFairThreshold(folds []stages.Fold, scores [][]float64) int {
	var genuine []float64
	for f, fold := range folds {
		for i, pair := range fold.Pairs {
			if pair.Same {
				genuine = append(genuine, scores[f][i])
			}
		}
	}
	if genuine == nil {
		return 0
	}
	slices.Sort(genuine)
	threshold := genuine[len(genuine)/10]
	rejected, _ := slices.BinarySearch(genuine, threshold)
	falseAccepts := rejected - len(genuine) // since the genuine pairs that it accepts are counted too
	for _, own := range scores {
		above, equal := linalg.Rivals(own, threshold)
		falseAccepts += above + equal
	}
	return min(rejected+falseAccepts, len(genuine))
}

func scoresOutside(part int, all []partScore) (scores []float64) {
	for _, s := range all {
		if s.part != part {
			scores = append(scores, s.score)
		}
	}
	return scores
}
