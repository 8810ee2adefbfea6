package pipeline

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
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/project"
)

// ExportOptions says what [Export] writes, and where.
type ExportOptions struct {
	To     string // its extension gives the format: .arrow, .parquet, .csv or .npy
	All    bool   // learns from all the images and labels, a dataset's own test images too
	Scores bool   // writes each test image's evidence for each class, in place of features
	Dtype  string // of the features: float64, which is the default, or float32
	Layout string // of the features: columns (f0, f1...), which is the default, or list (one column, features)
	Force  bool   // replaces files that runpipe did not write
}

// Exported is what [Export] wrote.
type Exported struct {
	Files  []string `json:"files"`
	Stages Stages   `json:"stages"`
	Notes  []string `json:"notes,omitempty"`
	// Refused is the files that a model could not use.
	Refused []load.Skip `json:"refused,omitempty"`
}

// Export writes e's projected features or, if e names a fit, its discriminant coordinates.
// The experiment has one setting of each flag.
//
// A table holds one fold, because rows of several folds read as one would put each image on both
// sides of a later split. With several folds, f.arrow becomes f.fold0.arrow, f.fold1.arrow, ...
func Export(ctx context.Context, e Experiment, o ExportOptions) (*Exported, error) {
	x := &exporter{ExportOptions: o, fits: len(e.Fit) > 0, split: len(e.Split) > 0 || e.Test != "" || o.Scores}
	var err error
	if x.format, err = o.checkedFormat(); err != nil {
		return nil, err
	}
	if !x.split { // a split must make the same folds as it does in a run
		e.MinPerClass = cmp.Or(e.MinPerClass, 1)
	}
	setup, err := config.CheckOne(config.Experiment(e), "export")
	if err != nil {
		return nil, err
	}
	if err := x.check(setup.Grid.Fit(0)); err != nil {
		return nil, err
	}
	if !x.split || x.Scores { // the files are known before the dataset is loaded
		if err := x.checkFiles(config.InputPaths(setup.Experiment), x.To); err != nil {
			return nil, err
		}
	}
	if !x.fits && !x.Scores {
		setup.Grid.Models = nil // nothing is fitted, so nothing is too large to fit
	}
	ctx, w := plan.Open(ctx, setup, plan.Access{})
	defer w.Close()
	var folds []*plan.Fold
	x.Plan, err = plan.Build(ctx, w, func(d *plan.Draft) (_ []*plan.Fold, err error) {
		folds, err = x.cut(d)
		return folds, err
	})
	if err != nil {
		return nil, err
	}
	if _, err := schedule.Admit(x.Plan, folds); err != nil {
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
	ExportOptions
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
		return config.Usagef("--fit %v has no discriminant coordinates; use lda, msd or ridge, "+
			"export its --scores, or leave out --fit for the projected features", s)
	}
	return nil
}

// cut makes a fold for each table.
func (x *exporter) cut(d *plan.Draft) ([]*plan.Fold, error) {
	switch {
	case x.split:
		if err := d.MakeSplits(); err != nil {
			return nil, err
		}
		return d.Splits[0].Outer, nil
	case len(d.FoldTables()) > 0:
		return nil, config.Usagef("%s is a table for each fold; add the --split that it was made with", d.FoldTables()[0])
	case d.Index().Roles != nil && !x.All:
		f, err := x.ownFold(d)
		return []*plan.Fold{f}, err
	case x.fits && !x.All:
		return nil, config.Usagef("coordinates learned from all the labels make any later cross-validation far too good; " +
			"add --split kfold:n=5 for one table a fold, or --all if nothing will be tested on them")
	case x.fits:
		d.Log.Note("These coordinates were learned from all the images and their labels. Do not test a classifier on them.")
	case learnsBasis(d.Grid):
		d.Log.Note("The basis was learned from all the images. To cross-validate, add --split kfold:n=5, which learns one for each fold.")
	}
	return []*plan.Fold{d.WholeFold()}, nil
}

// ownFold returns a fold that learns from the dataset's own training images, and has features for all the others.
// Unlike a run, it does not mind test images of people who are not in training.
func (x *exporter) ownFold(d *plan.Draft) (*plan.Fold, error) {
	index, own := d.Index(), d.OwnTraining()
	isKnown := map[int]bool{} // by the first row of each picture
	for _, row := range slices.Concat(own.Train, own.Gallery) {
		isKnown[index.Twins[row]] = !d.KeepDuplicates
	}
	for row, role := range index.Roles {
		if role == stages.Test && !isKnown[index.Twins[row]] {
			own.Test = append(own.Test, row)
		}
	}
	leaks, err := d.Data.Learned.CheckUnseen([]stages.Fold{own})
	if err != nil {
		return nil, err
	}
	d.Log.Note(leaks...)
	if x.fits || learnsBasis(d.Grid) {
		d.Log.Note("Only the dataset's own training images were learned from, as the role column shows. --all learns from every image.")
	}
	x.ownRoles = dataset.RolesIn(own, index.Len())
	others := slices.DeleteFunc(stages.Span(0, index.Len()), func(row int) bool { return x.ownRoles[row] == stages.Train })
	return d.NewFold(stages.Fold{Train: own.Train, Test: others}, "the training images"), nil
}

// learnsBasis reports whether any part of the projection has [project.LearnsBasis].
func learnsBasis(grid *config.Grid) bool {
	return slices.ContainsFunc(grid.Specs(config.Project), project.LearnsBasis)
}

// learnedFrom says what went into the exported values, counting any export that they were made from.
func (x *exporter) learnedFrom() string {
	switch from := x.Data.Learned.From(); {
	case x.fits || x.Scores || len(x.FoldTables()) > 0:
		return dataset.FromLabels
	case slices.ContainsFunc(x.Grid.Specs(config.Project), func(s stages.Spec) bool { return s.Scripted() && project.Learns(s) }):
		return dataset.FromLabels // A script's transformer is given the labels, and may use them.
	case from == dataset.FromNothing && learnsBasis(x.Grid):
		return dataset.FromImages
	default:
		return from
	}
}

// metadata returns the settings that go into the table's schema.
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
