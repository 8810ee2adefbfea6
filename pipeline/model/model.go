// Package model is a trained recogniser: everything from an image file to a name, in one
// self-contained file. pipeline.Train makes one. docs/storage.md gives the file's format.
package model

import (
	"context"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/load/align"
	"example.com/runpipe/stages/project"
)

// Model names the people in images, or in the rows of a table. Its fields follow an image through the stages.
// No method changes it, so many goroutines may use one at once.
type Model struct {
	Dataset string // the name of what it was trained on
	Images  int    // that it was trained on, or has enrolled since
	Classes []string

	Original stages.Size // that all training images had; zero if they differed
	Align    align.Mode
	Crop     *load.Crop
	White    int         // see [load.Dataset]
	Resize   bool        // whether images are brought to Size; if not, they must have it
	Size     stages.Size // zero if the model takes the rows of a table
	Columns  int         // of those rows
	Prep     stages.Chain
	Mirror   bool // whether the gallery also holds each image's mirrored copy

	Projection stages.Chain
	Bases      []*project.Basis // one for each link of Projection

	Variant    stages.Spec // the --fit, with its scoring keys
	Classifier *fit.Model
	gallery    *gallery // nil if the classifier holds all that it compares with

	Threshold *Threshold // nil if the model always names the closest known person

	// Traces are of the images that it was trained on or has enrolled. Without them it knows only their exact copies.
	Traces []load.Trace

	oldAlignVersion int // that the model was trained under; 0 if that is the latest
	seen            seen
}

// Threshold is the score that a face must reach to be given a name.
type Threshold struct {
	Score float64 `json:"score"`
	// FalseAccept is the share of strangers' images allowed to pass. Strangers counts those that it was set on.
	FalseAccept float64 `json:"false_accept"`
	Strangers   int     `json:"strangers"`
	// Identified is the share of known people's held-out images that passed with the right name.
	Identified float64 `json:"identified"`
}

// New completes a model whose other fields are set, with a classifier and the problem that it was fitted to.
// The model was given the listed rows of loaded, which holds images before their prep, and they show the named people.
func New(
	ctx context.Context, m Model, classifier *fit.Model, p *fit.Problem, loaded *stages.Features, rows []int, people []string,
) (*Model, error) {
	m.Images, m.Classifier = len(rows), classifier
	digests, err := digestsOf(ctx, loaded, rows)
	if err != nil {
		return nil, err
	}
	m.seen = m.seen.with(digests, people...)
	return &m, m.detachClassifier(ctx, p)
}

// features takes rows that have been read, and gives what the classifier takes.
func (m *Model) features(ctx context.Context, x *stages.Features) (*stages.Features, error) {
	return project.Transform{Prep: m.Prep, Links: m.Projection, Bases: m.Bases}.Apply(ctx, x)
}
