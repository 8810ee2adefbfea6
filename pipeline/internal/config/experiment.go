// Package config is what the user asked for: an experiment's settings, its file, its recipe and its grid of cells.
// It reads no images.
package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/runpipe/pipeline/internal/dataset"
	"example.com/runpipe/pipeline/result"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/load/tables"
	"example.com/runpipe/stages/project"
	"example.com/runpipe/stages/score"
)

// Experiment has the very fields of the public pipeline.Experiment, which documents them. That package lies above this one,
// so it converts between the two, and does not compile if they differ.
type Experiment struct {
	Dataset string

	Align       string
	Crop        string
	Size        []string
	Exclude     []string
	Label       string
	Root        string
	Meta        []string
	Tag         []string
	Features    string
	LabelColumn string
	Template    string
	Shape       string
	MinPerClass int
	SkipBad     bool

	Recipe  string
	Prep    []string
	Mirror  bool
	Project []string
	Fit     []string
	Python  string

	Split          []string
	Train, Test    string
	Gallery        string
	Group          string
	By             []string
	FalseAccept    []string
	Degrade        []string
	KeepDuplicates bool
	Select         bool

	Name      string
	Artifacts string
	Out       string
	Workers   int
	Memory    string

	OnProgress func(result.Progress)
	OnNote     func(string)
}

const (
	defaultArtifacts   = "artifacts"
	defaultProjection  = "meansvd:k=7"
	defaultMinPerClass = 2
)

// defaultPairFits are for pairs, which flmc cannot score.
var defaultPairFits = []string{"plda", "nearest:metric=cosine"}

// FitsForOneImageEach gives a replacement for each default fit that learns how one person's images differ,
// and so cannot be trained on one image of each person.
var FitsForOneImageEach = map[string]string{"lda": "nearest", "plda": "nearest:metric=cosine"}

// Patterns returns the regular expressions that take the place of a split, if there are any.
func (e *Experiment) Patterns() score.Patterns {
	return score.Patterns{Train: e.Train, Gallery: e.Gallery, Test: e.Test}
}

// anySplit reports whether one of e's splits has some property.
func (e *Experiment) anySplit(has func(stages.Spec) bool) bool {
	return slices.ContainsFunc(e.Split, func(text string) bool {
		specs, _ := score.Parse(text) // the grid reports a mistake
		return slices.ContainsFunc(specs, has)
	})
}

// ArtifactsDir returns the folder that holds e's cache.
func (e *Experiment) ArtifactsDir() string { return cmp.Or(e.Artifacts, defaultArtifacts) }

// The names of the folders that [RunsDir] and [JobsDir] return.
const (
	RunsFolder = "runs"
	JobsFolder = "jobs"
)

// RunsDir returns the folder that holds the results for which the user named none.
func RunsDir(e Experiment) string { return filepath.Join(e.ArtifactsDir(), RunsFolder) }

// JobsDir returns the folder for the scripts and logs of e's jobs on a cluster.
func JobsDir(e Experiment) string { return filepath.Join(e.ArtifactsDir(), JobsFolder) }

// UsageError reports settings that are wrong whatever the data.
type UsageError = result.UsageError

// Usagef returns a [UsageError] with the formatted text.
func Usagef(format string, args ...any) error { return &UsageError{Err: fmt.Errorf(format, args...)} }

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
	e.Project = orList(e.Project, defaultProjection)
	e.Fit = orList(e.Fit, defaultFits(e.Project)...)
	if namesNoFit && isFeatures {
		e.Fit = slices.Concat(e.Fit, []string{"cosine"})
	}
	return e
}

// form tells whether the dataset is a table, and of what.
func (e Experiment) form() tables.Form {
	return dataset.FormOf(e.Dataset, load.Options{Features: e.Features, LabelColumn: e.LabelColumn, Root: e.Root})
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
