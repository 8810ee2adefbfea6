package face

import (
	"cmp"
	"math"
	"slices"

	"example.com/runpipe/internal/slice"
)

// Tilts are the leans at which the scan looks for a face, as moves: upright, and 28 degrees to each side.
var Tilts = [...]Pose{{A: 1}, {A: 15.0 / 17, B: 8.0 / 17}, {A: 15.0 / 17, B: -8.0 / 17}}

const (
	// scanStep is the ratio of one size of window to the next.
	scanStep = 1.25
	// smallestWindow is the fewest pixels across that a face can be found in.
	smallestWindow = 20
	// overhang is how many of a window's cells may lie beyond the picture's edge.
	overhang = 2
	// mostCells limits the cells along a panorama. One that would need more is not searched for faces so small.
	mostCells = 1024
)

// Candidate is a window that may be on a face. A higher score makes that more likely.
type Candidate struct {
	Pose
	Score float64
}

// Scan slides windows over the picture, a cell at a time, and returns the best n that are apart from each other.
// The windows' sides run from largest down to smallest, both as shares of the picture's shorter side.
func (f *Finder) Scan(largest, smallest float64, n int) []Candidate {
	width, height := float64(f.Picture.Width), float64(f.Picture.Height)
	shorter := min(width, height)
	least := max(smallest*shorter, smallestWindow, max(width, height)*ScanCells/mostCells)
	var found []Candidate
	for side := largest * shorter; side >= least; side /= scanStep {
		cell := side / ScanCells
		count := func(length float64) int { return max(int(math.Round(length/cell))+2*overhang, ScanCells) }
		grid := Pose{X: width / 2, Y: height / 2, A: cell}
		f.cells.Describe(&f.Picture, grid, count(width), count(height))
		found = f.slide(found, grid)
	}
	return distinct(found, n, sameWindow)
}

// slide appends the windows on the grid of f.cells that score better than their four neighbours.
func (f *Finder) slide(found []Candidate, grid Pose) []Candidate {
	across, down := f.cells.Across-ScanCells+1, f.cells.Down-ScanCells+1
	f.scores = slice.Resize(f.scores, across*down)
	const rowBytes = ScanCells * channels
	for x := range across {
		// In a copy of the strip under one column of windows, each window's features lie together.
		f.strip = f.strip[:0]
		for y := range f.cells.Down {
			f.strip = append(f.strip, f.cells.Features[(y*f.cells.Across+x)*channels:][:rowBytes]...)
		}
		for y := range down {
			f.Model.Scan.Apply(f.scores[y*across+x][:], f.strip[y*rowBytes:][:ScanCells*rowBytes])
		}
	}
	best := func(x, y int) float64 {
		if x < 0 || x >= across || y < 0 || y >= down {
			return math.Inf(-1)
		}
		return slices.Max(f.scores[y*across+x][:])
	}
	for i := range f.scores {
		x, y := i%across, i/across
		if score := best(x, y); score > best(x-1, y) && score >= best(x+1, y) && score > best(x, y-1) && score >= best(x, y+1) {
			window := grid.Move(Pose{X: float64(2*x+1-across) / 2, Y: float64(2*y+1-down) / 2, A: ScanCells})
			found = append(found, Candidate{window.Move(Tilts[slices.Index(f.scores[i][:], score)]), score})
		}
	}
	return found
}

// distinct returns the best n candidates, best first, passing over any that is the same as a better one.
func distinct(all []Candidate, n int, same func(a, b Pose) bool) []Candidate {
	slices.SortStableFunc(all, func(a, b Candidate) int { return cmp.Compare(b.Score, a.Score) })
	kept := all[:0]
	for _, c := range all {
		if len(kept) == n {
			break
		}
		if !slices.ContainsFunc(kept, func(k Candidate) bool { return same(k.Pose, c.Pose) }) {
			kept = append(kept, c)
		}
	}
	return kept
}

// sameWindow reports whether two windows are so alike that a judge would move both to one place.
func sameWindow(a, b Pose) bool { return a.Near(b, 0.15, 1.3) }

// sameFace reports whether two windows overlap too much to be on different faces.
func sameFace(a, b Pose) bool { return a.Near(b, 0.4, 4) || b.Near(a, 0.4, 4) }
