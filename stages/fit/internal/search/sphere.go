package search

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
)

// Cosines are found on the unit sphere, where 1 - cos = |a - b|^2 / 2. Unlike an inner product, that keeps
// its digits when the angle is minute, as all angles are among rows that lie far from the centre.

// spareAxes follow a point's own coordinates on the sphere. A point that has no direction lies along one of
// them, the first in the gallery and the second among the probes, where it is at right angles to every other.
const spareAxes = 2

// leastSquare is the least squared length that has lost no digits to underflow.
const leastSquare = 1e-280

// A sphere takes points to their directions from a centre.
type sphere struct {
	centre []float64 // nil for the origin
	spread float64   // if the centre is a mean, the typical distance from it
}

// toOffset takes the centre from point. It reports false if nothing but rounding is left, so that the point has no direction.
func (s sphere) toOffset(point []float64) bool {
	subtract(s.centre, point)
	return !s.isNoise(point)
}

func toUnitLength(point []float64) {
	squared := linalg.Dot(point, point)
	length := math.Sqrt(squared)
	if squared < leastSquare {
		length = floats.Norm(point, 2)
	}
	linalg.Divide(point, length)
}

// isNoise judges each coordinate of an offset from the centre alone, so that a huge column cannot drown the others.
func (s sphere) isNoise(offset []float64) bool {
	const rounding = 1e-13
	for j, v := range offset {
		size := s.spread
		if len(s.centre) > 0 {
			size += math.Abs(s.centre[j])
		}
		if math.Abs(v) > rounding*size {
			return false
		}
	}
	return true
}

// typicalDistance returns the points' mean distance from centre, for which a sample is enough.
func typicalDistance(points linalg.Points, centre []float64) (mean float64, err error) {
	point, count := make([]float64, points.Cols), min(points.Rows, 64)
	for i := range count {
		if err := points.Read(i*points.Rows/count, point); err != nil {
			return 0, err
		}
		subtract(centre, point)
		mean += math.Sqrt(linalg.Dot(point, point)) / float64(count)
	}
	return mean, nil
}

// directions returns the points on the sphere. It calls aim to lay one that has no direction, and is all zeros, along a spare axis.
func (s sphere) directions(points linalg.Points, aim func(i int, spare []float64)) linalg.Points {
	d := points.Cols
	return linalg.Points{Rows: points.Rows, Cols: d + spareAxes, Read: func(i int, dst []float64) error {
		if err := points.Read(i, dst[:d]); err != nil {
			return err
		}
		clear(dst[d:])
		if s.toOffset(dst[:d]) {
			toUnitLength(dst[:d])
		} else {
			clear(dst)
			aim(i, dst[d:])
		}
		return nil
	}}
}

// onSphere returns t with its points on the sphere, and the emit to search with.
func (t Task) onSphere(emit emitOne) (_ Task, _ emitOne, err error) {
	s := sphere{centre: t.Centre}
	if t.AboutMean {
		if s.spread, err = typicalDistance(t.Gallery, t.Centre); err != nil {
			return t, nil, err
		}
	}
	aimless := make([]bool, t.Probes.Rows)
	t.Gallery = s.directions(t.Gallery, func(_ int, spare []float64) { spare[0] = 1 })
	t.Probes = s.directions(t.Probes, func(i int, spare []float64) { spare[1], aimless[i] = 1, true })
	return t, func(first int, scores linalg.Matrix) error {
		for i := range scores.Rows {
			if aimless[first+i] {
				linalg.Fill(scores.Row(i), -1) // exactly, so that the tie goes to the first class
			}
		}
		return emit(first, scores)
	}, nil
}
