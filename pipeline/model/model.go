// Package model is a trained recogniser: everything from an image file to a name, in one
// self-contained file. pipeline.Train makes one. docs/models.md gives the file's format.
package model

import (
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/project"
)

// Model names the people in images. Its fields follow an image through the stages.
type Model struct {
	Dataset string // the name of what it was trained on
	Images  int
	Classes []string

	Original stages.Size // that all training images had; zero if they differed
	Crop     *load.Crop
	Resize   bool // whether images are brought to Size; if not, they must have it
	Size     stages.Size
	Prep     stages.Chain

	Projection stages.Chain
	Bases      []*project.Basis // one for each link of Projection

	Variant    stages.Spec // the --fit, with its scoring keys
	Classifier *fit.Model
	Gallery    *Gallery // nil unless the classifier compares with its training rows

	Threshold *Threshold // nil if the model always names the closest known person
}

// Gallery is a classifier's training rows, class by class: prepared images if the features are pixels, or else Rows.
type Gallery struct {
	Images stages.ImageList
	Rows   stages.Matrix
	Labels []int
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
