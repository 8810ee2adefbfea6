package runs

import (
	"slices"
	"strings"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline/internal/config"
)

// matchCells returns, for each of b's results, the place of the same cell among a's, or -1.
//
// A setting that is the same throughout each run tells no cells apart, so it may differ between
// the runs: it is then what is being compared. Two runs of one cell each therefore always match.
func matchCells(a, b []Result) []int {
	telling := slice.Filter(allAxes, func(axis config.Axis) bool { return varies(a, axis) || varies(b, axis) })
	places, taken := slices.Repeat([]int{-1}, len(b)), make([]bool, len(a))
	// A file's path depends on where a run was started, so cells that are left over may match by its last part.
	for _, spell := range []func(string) string{strings.Clone, shortPaths} {
		identity := func(r Result) (id axisValues) {
			for _, axis := range telling {
				id[axis] = spell(axis.Canonical(r.Values()[axis]))
			}
			return id
		}
		placeOf := map[axisValues]int{}
		for place, r := range slices.Backward(a) {
			if !taken[place] {
				placeOf[identity(r)] = place
			}
		}
		for i, r := range b {
			if place, found := placeOf[identity(r)]; found && places[i] < 0 {
				places[i] = place
				taken[place] = true
			}
		}
	}
	return places
}
