package linalg

import (
	"math"
	"slices"

	"example.com/runpipe/internal/kernel"
)

// The functions of this file compare and order scores. They are serial, and allocate nothing.

// Level quantises a score: it rounds it to float32, and renumbers that so that levels sort as their scores do.
func Level(score float64) int32 { return kernel.Level(score) }

// Levels sets dst[i] to the [Level] of scores[i], of which there is at least one. It returns the bits in which any two levels differ.
func Levels(dst []int32, scores []float64) (differing int32) { return kernel.Levels(dst, scores) }

// Partition moves the values below cut to the front, and counts them. Room is scratch space for as many values.
func Partition(values, room []int32, cut int32) int { return kernel.Partition(values, room, cut) }

// Rivals counts the scores that are above own, and those that equal it.
func Rivals(scores []float64, own float64) (above, equal int) { return kernel.Rivals(scores, own) }

// Highest returns the greatest score that is a number, or -Inf if there is none.
func Highest(scores []float64) float64 { return kernel.Highest(scores) }

// FirstWithin returns the place of the first score from low to high, both included, or len(scores) if there is none.
func FirstWithin(scores []float64, low, high float64) int {
	return kernel.FirstWithin(scores, low, high)
}

// TopPlaces returns the places of the n highest scores, highest first. A tie goes to the earlier place. N is at least 1.
func TopPlaces(scores []float64, n int) []int {
	var top []int
	for place := 0; place < len(scores); place++ {
		if len(top) == n {
			place += FirstWithin(scores[place:], scores[top[n-1]], math.Inf(1))
			if place == len(scores) {
				break
			}
		}
		at := len(top)
		for at > 0 && scores[place] > scores[top[at-1]] {
			at--
		}
		top = slices.Insert(top, at, place)[:min(len(top)+1, n)]
	}
	return top
}

// Extremes returns the first highest of the values where at < upper, and the first lowest
// of those where at > lower, with their places. With no such value they are -Inf and +Inf, at 0.
func Extremes(values, at, lower, upper []float64) (highest, lowest int, high, low float64) {
	return kernel.Extremes(values, at, lower, upper)
}

// Count returns 1 or 0. Adding it costs less than a branch that the CPU cannot predict.
func Count(condition bool) int { return kernel.Count(condition) }
