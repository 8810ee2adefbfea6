// Package score decides what is tested, and says how well it went.
//
// [Split] or [ByPattern] cuts a dataset into folds. On each fold a [Tally] takes a model's scores as
// they stream by and keeps an [Outcome]. [Summarize] pools the folds' outcomes into figures,
// [Compare] tests two summaries against each other, and [Curves] gives what a report draws.
package score

import (
	"example.com/runpipe/internal/spec"
	"example.com/runpipe/stages"
)

// splitter is an entry of the table of splits.
type splitter struct {
	stages.Description
	// assign gives the images their roles. Twins and absent people are dealt with afterwards.
	assign func(s stages.Spec, index *stages.Index, o Options) (*Partition, error)
}

var methods = []splitter{kfold, first, random, leaveOneOut, folders, file, openSet}

// Methods describes the splits.
func Methods() []stages.Description { return spec.Describe(methods) }

// Parse expands the SPEC of a split into its grid.
func Parse(text string) ([]stages.Spec, error) { return spec.Parse(text, Methods()) }
