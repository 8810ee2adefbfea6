package search

import (
	"math"

	"example.com/runpipe/internal/linalg"
)

// A cosine that is further than leastGap from 1 keeps enough digits in inner products, which are quicker than distances.
const leastGap = 1e-6

// Pair returns the score that a search would give a against b alone, to rounding. It may overwrite both.
func Pair(metric Metric, centre, a, b []float64) float64 {
	switch metric {
	case ChiSquared:
		subtract(centre, a)
		subtract(centre, b)
		return 0 - linalg.ChiSquared(a, b)
	case Cosine:
		if s := (sphere{centre: centre}); !s.toOffset(a) || !s.toOffset(b) {
			return -1
		}
		aa, bb := linalg.Dot(a, a), linalg.Dot(b, b)
		if score := linalg.Dot(a, b)/(math.Sqrt(aa)*math.Sqrt(bb)) - 1; score < -leastGap && min(aa, bb) > leastSquare {
			return score
		}
		toUnitLength(a)
		toUnitLength(b)
	}
	subtract(b, a)
	return metric.score(linalg.Dot(a, a))
}

// score turns a squared distance into a score.
func (m Metric) score(squared float64) float64 {
	if m == Euclidean {
		return 0 - math.Sqrt(squared)
	}
	return 0 - squared/2
}

// subtract takes the leading coordinates of centre, which may be nil, from point.
func subtract(centre, point []float64) {
	if len(centre) > 0 {
		linalg.Axpy(-1, centre[:len(point)], point)
	}
}
