package search

import (
	"math"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// Geometry returns the points so placed that a pair's score, which is [Pair]'s plus shift, goes by their distance.
// The metric is Euclidean or Cosine.
func Geometry(metric Metric, centre []float64, points linalg.Points, shift float64) stages.Geometry {
	g := stages.Geometry{Points: points, Radius: func(score float64) float64 { return shift - score }}
	g.Score = func(a, b []float64) float64 { return shift + metric.score(linalg.SquaredDistance(a, b)) }
	if metric != Cosine {
		return g
	}
	g.Points = sphere{centre: centre}.directions(points, func(_ int, spare []float64) { spare[0] = 1 })
	g.Radius = func(score float64) float64 { return math.Sqrt(2 * (shift - score)) }
	g.Score = func(a, b []float64) float64 {
		if cosine := linalg.Dot(a, b); cosine < 1-leastGap {
			return shift - 1 + cosine
		}
		if spare := points.Cols; a[spare] != 0 { // a point without a direction is like no other
			return shift - 1
		}
		return shift + metric.score(linalg.SquaredDistance(a, b))
	}
	return g
}
