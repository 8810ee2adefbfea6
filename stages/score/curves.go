package score

import (
	"cmp"
	"math"
	"slices"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

// The most that a [CurveSet] holds, however large the dataset.
const (
	maxPoints     = 256
	maxConfusions = 20
	maxMistakes   = 24
)

// Point is a point of a curve.
type Point struct{ X, Y float64 }

// CurveSet is what a report draws of one model. Each curve rises in X and Y, and has at most 256 points, all exact.
type CurveSet struct {
	// CMC is the share of tests (Y) whose true class is within a rank (X), from rank 1 to the number of known people.
	CMC []Point
	// ROC is the true-accept rate (Y) against the false-accept rate (X), from (0, 0) to (1, 1).
	// DET is the same with the false-reject rate, 1-Y, which falls. Both hold zeros, which a log axis must leave out.
	ROC, DET []Point
	// DIR is the detection-and-identification rate (Y) against the false-alarm rate (X). It is nil without strangers.
	DIR []Point
	// Confusions are the commonest mistakes, and Mistakes the worst; each starts with its most.
	Confusions []Confusion
	Mistakes   []Mistake
	// FalseAccepts and FalseRejects are the worst mistakes on pairs. Pairs have only those, ROC and DET.
	FalseAccepts, FalseRejects []ScoredPair
}

// Confusion counts the tests of class Truth that were taken for class Predicted.
type Confusion struct{ Truth, Predicted, Count int }

// Mistake is a test of the image Row that named the class Predicted, with evidence Score, and put the true class at Rank.
// The higher the Rank, and then the Score, the worse it is. An image is listed once, with its worst fold.
type Mistake struct {
	Row, Predicted, Fold, Rank int
	Score                      float64
}

// Curves takes what [Summarize] takes.
func Curves(index *stages.Index, folds []stages.Fold, outcomes []*Outcome) *CurveSet {
	c := new(CurveSet)
	if testsPairs(folds) {
		c.setROC(pairROC(folds, outcomes))
		c.FalseAccepts, c.FalseRejects = worstPairs(folds, outcomes, false), worstPairs(folds, outcomes, true)
		return c
	}
	known := 0
	for _, fold := range folds {
		known = max(known, countClasses(index, fold.Enrolled()))
	}
	atRank := make([]int, known+1)
	var mistakes []Mistake
	for t := range trials(folds, outcomes) {
		atRank[t.rank()]++
		if t.rank() > 1 {
			mistakes = append(mistakes, Mistake{Row: t.row, Predicted: t.predicted(), Fold: t.fold, Rank: t.rank(), Score: t.score()})
		}
	}
	c.CMC, c.Confusions, c.Mistakes = cumulativeMatch(atRank[1:]), commonest(index, mistakes), worst(mistakes)
	c.setROC(verificationROC(outcomes))
	if atRank[0] > 0 {
		curve, known := detectionROC(folds, outcomes)
		c.DIR = curve.points(known)
	}
	return c
}

func (c *CurveSet) setROC(curve roc) {
	c.ROC = curve.points(curve.total().genuine)
	for _, p := range c.ROC {
		c.DET = append(c.DET, Point{p.X, 1 - p.Y})
	}
}

// cumulativeMatch takes the number of tests at each rank from 1 on.
func cumulativeMatch(atRank []int) []Point {
	points := make([]Point, len(atRank))
	tests := 0
	for i, n := range atRank {
		tests += n
		points[i] = Point{float64(i + 1), float64(tests)}
	}
	if tests == 0 {
		return nil
	}
	for i := range points {
		points[i].Y /= float64(tests)
	}
	return thin(points, func(p Point) float64 { return math.Log(p.X) })
}

// points turns counts into rates, the genuine ones as a share of all.
func (c roc) points(all int64) []Point {
	impostors := c.total().impostors
	if all == 0 || impostors == 0 {
		return nil
	}
	points := slice.Map(c, func(at rocPoint) Point {
		return Point{float64(at.impostors) / float64(impostors), float64(at.genuine) / float64(all)}
	})
	// The log-odds keep detail in the tails, for logarithmic axes; the linear term keeps it in the middle.
	stretch := func(rate float64, n int64) float64 {
		const linearWeight = 10
		step := 1 / float64(n)
		return math.Log((rate+step)/(1-rate+step)) + linearWeight*rate
	}
	return thin(points, func(p Point) float64 { return stretch(p.X, impostors) + stretch(p.Y, all) })
}

// thin cuts a long curve into equal stretches of position, which rises along it, and keeps the ends of each.
func thin(points []Point, position func(Point) float64) []Point {
	if len(points) <= maxPoints {
		return points
	}
	start, last := position(points[0]), len(points)-1
	length := (position(points[last]) - start) / (maxPoints/2 - 1)
	stretches := slice.Map(points, func(p Point) int { return int((position(p) - start) / length) })
	var kept []Point
	for i, p := range points {
		if i == 0 || i == last || stretches[i-1] != stretches[i+1] {
			kept = append(kept, p)
		}
	}
	return kept
}

func commonest(index *stages.Index, mistakes []Mistake) (kept []Confusion) {
	classes, pairs := len(index.Classes), make([]int, len(mistakes))
	for i, m := range mistakes {
		pairs[i] = index.Labels[m.Row]*classes + m.Predicted
	}
	slices.Sort(pairs)
	order := func(a, b Confusion) int { return cmp.Or(b.Count-a.Count, a.Truth-b.Truth, a.Predicted-b.Predicted) }
	for first, end := 0, 0; first < len(pairs); first = end {
		for end < len(pairs) && pairs[end] == pairs[first] {
			end++
		}
		kept = keepLeading(kept, Confusion{pairs[first] / classes, pairs[first] % classes, end - first}, maxConfusions, order)
	}
	return kept
}

// worst returns the worst mistakes, with each image's once.
func worst(mistakes []Mistake) (kept []Mistake) {
	order := func(a, b Mistake) int {
		return cmp.Or(b.Rank-a.Rank, cmp.Compare(b.Score, a.Score), a.Row-b.Row, a.Fold-b.Fold)
	}
	for _, m := range mistakes {
		if i := slices.IndexFunc(kept, func(k Mistake) bool { return k.Row == m.Row }); i >= 0 {
			m = slices.MinFunc([]Mistake{m, kept[i]}, order)
			kept = slices.Delete(kept, i, i+1)
		}
		kept = keepLeading(kept, m, maxMistakes, order)
	}
	return kept
}

// keepLeading adds an item to a sorted list, of which it keeps only so many.
func keepLeading[T any](sorted []T, item T, most int, order func(a, b T) int) []T {
	if len(sorted) == most && order(item, sorted[most-1]) >= 0 {
		return sorted
	}
	place, _ := slices.BinarySearchFunc(sorted, item, order)
	return slices.Insert(sorted, place, item)[:min(len(sorted)+1, most)]
}
