// Package score decides what is tested, and says how well it went. It opens no file.
//
// [Split] or [Patterns.Split] cuts a dataset into folds. On each fold a [Tally] takes a model's scores as
// they stream by and keeps an [Outcome]; on a fold of pairs, [Decide] makes the outcome.
// [Summarize] pools the folds' outcomes into figures, [Summary.Slices] gives them for each subgroup,
// [Compare] tests two summaries against each other, and [Curves] gives what a report draws.
package score

import (
	"fmt"
	"slices"

	"example.com/runpipe/internal/spec"
	"example.com/runpipe/stages"
)

// splitter is an entry of the table of splits.
type splitter struct {
	stages.Description
	// assign makes the folds. [Partition.finish] then takes out the twins, and checks what is left.
	assign func(s stages.Spec, index *stages.Index, o Options) (*Partition, error)
	// verifies says that the folds test pairs, and unseen that they always test people whom they do not train on.
	verifies, unseen bool
	// hasGallery is set if the dataset or a file decides whether the folds have galleries.
	hasGallery func(index *stages.Index, o Options) bool
}

var methods = []splitter{kfold, first, random, leaveOneOut, folders, file, byColumn, openSet, disjoint, pairs, allPairs}

// Methods describes the splits.
func Methods() []stages.Description { return spec.Describe(methods) }

// Parse expands the SPEC of a split into its grid.
func Parse(text string) ([]stages.Spec, error) { return spec.Parse(text, Methods()) }

// TestsPairs reports whether the folds of a split verify pairs of images instead of identifying single ones.
func TestsPairs(s stages.Spec) bool { return spec.Find(methods, s).verifies }

// ListsFolds reports whether a split takes its folds from [Options.Files].
func ListsFolds(s stages.Spec) bool { return s.Name() == file.Name }

// FollowsRoles reports whether a split is the dataset's own.
func FollowsRoles(s stages.Spec) bool { return s.Name() == folders.Name }

// TestsUnseen reports whether a split always tests people whom it does not train on.
// Such a split has a use for people with a single image.
func TestsUnseen(s stages.Spec) bool { return spec.Find(methods, s).unseen }

// HasGallery reports whether the roles that a split takes from the dataset, or from a file, include a gallery.
// Such a split also has a use for people with a single image.
func HasGallery(s stages.Spec, index *stages.Index, o Options) bool {
	has := spec.Find(methods, s).hasGallery
	return has != nil && has(index, o)
}

// DefaultSplit returns the split for a run that names none: the dataset's own roles,
// or else its own column of folds, or else cross-validation.
func DefaultSplit(index *stages.Index) stages.Spec {
	text := fmt.Sprintf("%s:n=%d", kfold.Name, usualFolds)
	switch groups := countGroups(index); {
	case index.Roles != nil:
		text = folders.Name
	case hasFoldColumn(index):
		text = byColumn.Name + ":column=" + foldColumn
	case groups >= 2 && groups < usualFolds:
		text = fmt.Sprintf("%s:n=%d", kfold.Name, groups)
	}
	return mustParse(text)
}

// hasFoldColumn reports whether the dataset names folds of its own. A single value, as in one fold's export, is no split.
func hasFoldColumn(index *stages.Index) bool {
	values := index.Column(foldColumn)
	return slices.ContainsFunc(values, func(v string) bool { return v != values[0] })
}

// mustParse reads a SPEC that this package wrote.
func mustParse(text string) stages.Spec {
	specs, err := Parse(text)
	if err != nil {
		panic(err)
	}
	return specs[0]
}
