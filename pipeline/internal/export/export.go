// Package export writes a plan's features, coordinates or scores as tables for other programs.
package export

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/dataset"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/internal/schedule"
	"example.com/runpipe/pipeline/internal/step"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/project"
)

// Options says what [Write] writes, and where.
type Options struct {
	To     string // its extension gives the format: .arrow, .parquet, .csv or .npy
	All    bool   // learns from all the images and labels, a dataset's own test images too
	Scores bool   // writes each test image's evidence for each class, in place of features
	Dtype  string // of the features: float64, which is the default, or float32
	Layout string // of the features: columns (f0, f1...), which is the default, or list (one column, features)
	Force  bool   // replaces files that runpipe did not write
}

// Exported is what [Write] wrote.
type Exported struct {
	Files  []string    `json:"files"`
	Stages step.Counts `json:"stages"`
	Notes  []string    `json:"notes,omitempty"`
	// Refused is the files that a model could not use.
	Refused []load.Skip `json:"refused,omitempty"`
}

// Write does the work of pipeline.Export.
func Write(ctx context.Context, e config.Experiment, o Options) (*Exported, error) {
	x := &exporter{Options: o, fits: len(e.Fit) > 0, split: len(e.Split) > 0 || e.Test != "" || o.Scores}
	var err error
	if x.format, err = o.checkedFormat(); err != nil {
		return nil, err
	}
	if !x.split { // a split must make the same folds as it does in a run
		e.MinPerClass = cmp.Or(e.MinPerClass, 1)
	}
	setup, err := config.CheckOne(e, "export")
	if err != nil {
		return nil, err
	}
	if err := x.check(setup.Grid.Fit(0)); err != nil {
		return nil, err
	}
	if !x.split || x.Scores { // the files are known before the dataset is loaded
		if err := x.checkFiles(config.InputPaths(e), x.To); err != nil {
			return nil, err
		}
	}
	ctx, x.Plan = plan.New(ctx, setup, plan.Access{})
	defer x.Close()
	folds, err := x.prepareFolds(ctx)
	if err != nil {
		return nil, err
	}
	if o.Scores {
		err = x.writeScores(ctx, folds)
	} else {
		err = x.writeFolds(ctx, folds)
	}
	if err != nil {
		return nil, err
	}
	return &Exported{Files: x.files, Stages: x.Cache.Ledger.Counts(), Notes: x.Log.Notes()}, nil
}

type exporter struct {
	*plan.Plan
	Options
	format table.Format
	fits   bool // whether the user named a fit
	split  bool // whether the user named a split, or asked for scores
	// ownRoles is set if the dataset's own train and test images stand in for a split.
	ownRoles []stages.Role
	files    []string
}

func (x *exporter) check(s stages.Spec) error {
	switch {
	case x.All && x.split:
		return config.Usagef("--all learns from every image, so it goes with neither --split nor --scores")
	case x.fits && !x.Scores && !fit.HasCoordinates(s):
		return config.Usagef("--fit %v has no discriminant coordinates; use lda, msd or ridge, export its --scores, or leave out --fit for the projected features", s)
	}
	return nil
}

func (x *exporter) prepareFolds(ctx context.Context) (folds []*plan.Fold, err error) {
	if err := x.LoadData(ctx); err != nil {
		return nil, err
	}
	folds = []*plan.Fold{x.WholeFold()}
	switch {
	case x.split:
		if err := x.MakeSplits(); err != nil {
			return nil, err
		}
		folds = x.Splits[0].Outer
	case len(x.FoldTables()) > 0:
		return nil, config.Usagef("%s is a table for each fold; add the --split that it was made with", x.FoldTables()[0])
	case x.Index().Roles != nil && !x.All:
		if folds[0], err = x.ownFold(); err != nil {
			return nil, err
		}
	case x.fits && !x.All:
		return nil, config.Usagef("coordinates learned from all the labels make any later cross-validation far too good; " +
			"add --split kfold:n=5 for one table a fold, or --all if nothing will be tested on them")
	case x.fits:
		x.Log.Note("These coordinates were learned from all the images and their labels. Do not test a classifier on them.")
	case x.learnsBasis():
		x.Log.Note("The basis was learned from all the images. To cross-validate, add --split kfold:n=5, which learns one for each fold.")
	}
	if !x.fits && !x.Scores {
		x.Grid.Models = nil // nothing is fitted, so nothing is too large to fit
	}
	_, err = schedule.Admit(x.Plan, folds)
	return folds, err
}

// ownFold returns a fold that learns from the dataset's own training images, and has features for all the others.
// Unlike a run, it does not mind test images of people who are not in training.
func (x *exporter) ownFold() (*plan.Fold, error) {
	index, own := x.Index(), x.OwnTraining()
	isKnown := map[int]bool{} // by the first row of each picture
	for _, row := range slices.Concat(own.Train, own.Gallery) {
		isKnown[index.Twins[row]] = !x.KeepDuplicates
	}
	for row, role := range index.Roles {
		if role == stages.Test && !isKnown[index.Twins[row]] {
			own.Test = append(own.Test, row)
		}
	}
	leaks, err := x.Data.CheckUnseen([]stages.Fold{own})
	if err != nil {
		return nil, err
	}
	x.Log.Note(leaks...)
	if x.fits || x.learnsBasis() {
		x.Log.Note("Only the dataset's own training images were learned from, as the role column shows. --all learns from every image.")
	}
	x.ownRoles = dataset.RolesIn(own, index.Len())
	others := slices.DeleteFunc(stages.Span(0, index.Len()), func(row int) bool { return x.ownRoles[row] == stages.Train })
	return x.NewFold(stages.Fold{Train: own.Train, Test: others}, "the training images"), nil
}

// learnsBasis reports whether the projection learns more than the one factor that scales a user's table.
func (x *exporter) learnsBasis() bool {
	return slices.ContainsFunc(x.Grid.Axes[config.Project][0].Specs, func(s stages.Spec) bool { return project.Learns(s) && !project.OnlyScales(s) })
}

// learnedFrom says what went into the exported values, counting any export that they were made from.
func (x *exporter) learnedFrom() string {
	switch from := x.Data.LearnedFrom(); {
	case x.fits || x.Scores || len(x.FoldTables()) > 0:
		return dataset.FromLabels
	case from == dataset.FromNothing && x.learnsBasis():
		return dataset.FromImages
	default:
		return from
	}
}

// metadata is the settings that go into the schema.
func (x *exporter) metadata() map[string]string {
	metadata := x.Inputs[0].Metadata(x.Grid.Axes[config.Project][0].Specs.Canonical())
	metadata["dataset"], metadata[dataset.LearnedKey] = x.Data.Name, x.learnedFrom()
	metadata["align"], metadata["crop"] = x.Align, x.Crop
	maps.DeleteFunc(metadata, func(_, value string) bool { return value == "" })
	if x.Mirror {
		metadata["mirror"] = "true"
	}
	if x.fits || x.Scores {
		metadata["fit"] = x.Grid.Fit(0).Canonical()
	}
	if x.split {
		metadata["split"] = x.Splits[0].Name
	}
	return metadata
}
