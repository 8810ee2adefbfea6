package config

import (
	"cmp"
	"slices"
	"strings"

	"example.com/runpipe/pipeline/settings"

	"example.com/runpipe/stages/load/tables"
	"example.com/runpipe/stages/project"
	"example.com/runpipe/stages/score"
)

const defaultMinPerClass = 2

// defaultPairFits are for pairs, which flmc cannot score.
var defaultPairFits = []string{"plda", "nearest:metric=cosine"}

// FitsForOneImageEach gives a replacement for each default fit that learns how one person's images differ,
// and so cannot be trained on one image of each person.
var FitsForOneImageEach = map[string]string{"lda": "nearest", "plda": "nearest:metric=cosine"}

// orList returns list, or the fallback if list is empty.
func orList(list []string, fallback ...string) []string {
	if len(list) > 0 {
		return list
	}
	return fallback
}

// withDefaults spells out the defaults that do not depend on the dataset's content.
func (e Experiment) withDefaults() Experiment {
	if e.Gallery != "" || e.anySplit(score.TestsUnseen) {
		e.MinPerClass = cmp.Or(e.MinPerClass, 1)
	}
	namesNoFit, isFeatures := len(e.Fit) == 0, e.Shape == "" && e.form() == tables.OfFeatures
	if e.anySplit(score.TestsPairs) {
		e.Fit = orList(e.Fit, defaultPairFits...)
	}
	e.MinPerClass = cmp.Or(e.MinPerClass, defaultMinPerClass)
	e.Size, e.Prep = orList(e.Size, "native"), orList(e.Prep, "none")
	if len(e.Project) == 0 && isFeatures {
		e.Project = []string{"table"}
	}
	e.Project = orList(e.Project, settings.DefaultProjection)
	e.Fit = orList(e.Fit, defaultFits(e.Project)...)
	if namesNoFit && isFeatures {
		e.Fit = slices.Concat(e.Fit, []string{"cosine"})
	}
	return e
}

// defaultFits returns the fit that all the projections were published with, if there is one, and otherwise lda and flmc.
func defaultFits(projections []string) []string {
	var published []string
	for _, text := range projections {
		chains, _ := project.Parse(strings.TrimSpace(text)) // the grid reports a mistake
		for _, s := range slices.Concat(chains...) {
			published = append(published, project.DefaultFit(s))
		}
	}
	if published = slices.Compact(published); len(published) == 1 && published[0] != "" {
		return published
	}
	return []string{"lda", "flmc"}
}
