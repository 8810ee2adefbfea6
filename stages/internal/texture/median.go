package texture

import (
	"math"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// Median sets the plane dst to g, with each pixel replaced by the median of the square that reaches radius
// pixels from it. A pixel that lies within beyond times white of its median stays as it is.
func Median(dst linalg.Matrix, g stages.Gray, radius int, beyond float64) {
	side, width := 2*radius+1, g.Width+2*radius
	padded, columns := make([]int32, width*(g.Height+2*radius)), make([]int, width)
	for x := range columns {
		columns[x] = reflect(x-radius, g.Width)
	}
	for y := range g.Height + 2*radius {
		from, to := reflect(y-radius, g.Height)*g.Width, padded[y*width:]
		for x, column := range columns {
			to[x] = int32(g.Sample(from + column))
		}
	}
	medians, square, white := make([]int32, g.Width), make([]int32, side*side), float64(g.Max)
	for y := range g.Height {
		lines := padded[y*width:][:side*width]
		if radius == 1 {
			mediansOfNine(medians, lines[:width], lines[width:2*width], lines[2*width:])
		} else {
			mediansBySorting(medians, square, lines, side)
		}
		own, out := lines[radius*width+radius:], dst.Row(y)
		for x, median := range medians {
			if math.Abs(float64(own[x]-median)) <= beyond*white {
				median = own[x]
			}
			out[x] = float64(median) / white
		}
	}
}

// mediansBySorting sets dst[x] to the median of the square whose left edge is column x of the side lines.
func mediansBySorting(dst, square, lines []int32, side int) {
	width := len(lines) / side
	for x := range dst {
		for y := range side {
			copy(square[y*side:], lines[y*width+x:][:side])
		}
		slices.Sort(square)
		dst[x] = square[len(square)/2]
	}
}

// mediansOfNine does the same for three lines, many times faster. With each of a square's columns sorted, its median is
// the middle one of the largest low value, the middle middle value and the least high value.
func mediansOfNine(dst, top, centre, bottom []int32) {
	type column struct{ low, middle, high int32 }
	sorted := func(x int) column {
		a, b, c := top[x], centre[x], bottom[x]
		return column{min(a, b, c), middleOf(a, b, c), max(a, b, c)}
	}
	a, b := sorted(0), sorted(1)
	for x := range dst {
		c := sorted(x + 2)
		dst[x] = middleOf(max(a.low, b.low, c.low), middleOf(a.middle, b.middle, c.middle), min(a.high, b.high, c.high))
		a, b = b, c
	}
}

func middleOf(a, b, c int32) int32 { return max(min(a, b), min(max(a, b), c)) }
