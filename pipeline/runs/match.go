package runs

import (
	"slices"
	"strings"

	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/project"
	"example.com/runpipe/stages/score"
)

// matchCells returns, for each of b's results, the place of the same cell among a's, or -1.
//
// A setting that is the same throughout each run tells no cells apart, so it may differ between
// the runs: it is then what is being compared. Two runs of one cell each therefore always match.
func matchCells(a, b []Result) []int {
	var telling []int // the axes that tell cells apart
	for axis := range axisNames {
		if varies(a, axis) || varies(b, axis) {
			telling = append(telling, axis)
		}
	}
	places, taken := slices.Repeat([]int{-1}, len(b)), make([]bool, len(a))
	// A file's path depends on where a run was started, so cells that are left over may match by its last part.
	for _, spell := range []func(string) string{strings.Clone, shortPaths} {
		identity := func(r Result) (id axisValues) {
			for _, axis := range telling {
				id[axis] = spell(canonicalSetting(axis, r.values()[axis]))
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
				places[i], taken[place] = place, true
			}
		}
	}
	return places
}

// canonicalSetting spells out a setting's defaults, so that lda and lda:shrink=auto are one cell.
// A setting that this program does not know, such as a method registered by another, stays as it is.
func canonicalSetting(axis int, text string) string {
	switch axis {
	case splitAxis:
		return canonical(text, score.Parse)
	case prepAxis:
		return canonical(text, project.ParsePrep)
	case projectAxis:
		return canonical(text, project.Parse)
	case fitAxis:
		return canonical(text, fit.Parse)
	case degradeAxis:
		return canonical(text, project.ParseDegrade)
	}
	return text
}

func canonical[S interface{ Canonical() string }](text string, parse func(string) ([]S, error)) string {
	if parsed, err := parse(text); err == nil && len(parsed) == 1 {
		return parsed[0].Canonical()
	}
	return text
}
