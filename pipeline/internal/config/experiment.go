// Package config is what the user asked for: an experiment's settings, its file, its recipe and its grid of cells.
// It reads no images.
package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"example.com/runpipe/pipeline/settings"

	"example.com/runpipe/pipeline/internal/dataset"
	"example.com/runpipe/pipeline/result"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/load/tables"
	"example.com/runpipe/stages/score"
)

// Experiment is the fields of a pipeline.Experiment, with the methods that only the pipeline's own packages need.
type Experiment settings.Experiment

// Setting ties a flag to its field.
type Setting = settings.Setting

// Settings lists e's fields, all but the dataset.
func (e *Experiment) Settings() []Setting { return (*settings.Experiment)(e).Settings() }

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
func (e *Experiment) ArtifactsDir() string { return cmp.Or(e.Artifacts, settings.DefaultArtifacts) }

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

// form tells whether the dataset is a table, and of what.
func (e Experiment) form() tables.Form {
	return dataset.FormOf(e.Dataset, load.Options{Features: e.Features, LabelColumn: e.LabelColumn, Root: e.Root})
}
