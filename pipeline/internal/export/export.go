// Package export writes a plan's features, coordinates or scores as tables for other programs.
package export

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/runpipe/internal/atomicfile"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/dataset"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/internal/schedule"
	"example.com/runpipe/pipeline/internal/step"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/project"
)

// Options says what [Write] writes, and where.
type Options struct {
	To     string // its extension gives the format: .arrow, .parquet, .csv or .npy
	All    bool   // lets a fit learn from all the images and labels, with no split
	Scores bool   // writes each test image's evidence for each class, in place of features
}

// Exported is what [Write] wrote.
type Exported struct {
	Files  []string    `json:"files"`
	Stages step.Counts `json:"stages"`
	Notes  []string    `json:"notes,omitempty"`
}

// Write does the work of pipeline.Export.
func Write(ctx context.Context, e config.Experiment, o Options) (*Exported, error) {
	format, err := table.FormatOf(o.To)
	if err != nil {
		return nil, config.Usagef("--to %w", err)
	}
	x := &exporter{Options: o, format: format, fits: len(e.Fit) > 0, split: len(e.Split) > 0 || e.Train != "" || o.Scores}
	setup, err := config.CheckOne(e, "export")
	if err != nil {
		return nil, err
	}
	if err := x.check(setup.Grid.Fit(0)); err != nil {
		return nil, err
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
	split  bool
	files  []string
}

func (x *exporter) check(s stages.Spec) error {
	switch {
	case x.All && x.split:
		return config.Usagef("--all learns from every image, so it goes with neither --split nor --scores")
	case x.Scores && x.format == table.Npy:
		return config.Usagef("--scores writes a table; name a .arrow, .parquet or .csv file")
	case x.Scores || !x.fits:
	case !fit.HasCoordinates(s):
		return config.Usagef("--fit %v has no discriminant coordinates; use lda, msd or ridge, export its --scores, or leave out --fit for the projected features", s)
	case !x.split && !x.All:
		return config.Usagef("coordinates learned from all the labels make any later cross-validation far too good; add --split kfold:n=5 for one table a fold, or --all if nothing will be tested on them")
	}
	return nil
}

func (x *exporter) prepareFolds(ctx context.Context) ([]*plan.Fold, error) {
	if err := x.LoadData(ctx); err != nil {
		return nil, err
	}
	folds := []*plan.Fold{x.WholeFold()}
	switch {
	case x.split:
		if err := x.MakeSplits(); err != nil {
			return nil, err
		}
		folds = x.Splits[0].Outer
	case x.fits:
		x.Log.Note("These coordinates were learned from all the images and their labels. Do not test a classifier on them.")
	case x.learnsBasis():
		x.Log.Note("The basis was learned from all the images. To cross-validate, add --split kfold:n=5, which learns one for each fold.")
	}
	if !x.fits && !x.Scores {
		x.Grid.Models = nil // nothing is fitted, so nothing is too large to fit
	}
	_, err := schedule.Admit(x.Plan, folds)
	return folds, err
}

// learnsBasis reports whether the projection learns more than the one factor that scales a user's table.
func (x *exporter) learnsBasis() bool {
	return slices.ContainsFunc(x.Grid.Axes[config.Project][0].Specs, func(s stages.Spec) bool { return project.Learns(s) && !project.OnlyScales(s) })
}

// learnedFrom says what went into the exported values, counting any export that they were made from.
func (x *exporter) learnedFrom() string {
	switch from := x.Data.LearnedFrom(); {
	case x.fits || x.Scores:
		return dataset.FromLabels
	case from == dataset.FromNothing && x.learnsBasis():
		return dataset.FromImages
	default:
		return from
	}
}

func (x *exporter) writeFolds(ctx context.Context, folds []*plan.Fold) error {
	extension := filepath.Ext(x.To)
	foldPath := func(i int) string {
		return fmt.Sprintf("%s.fold%d%s", strings.TrimSuffix(x.To, extension), i, extension)
	}
	for i, f := range folds {
		path := x.To
		if len(folds) > 1 {
			path = foldPath(i)
		}
		if err := x.writeFold(ctx, f, i, path); err != nil {
			return err
		}
		x.Log.Advance("export", "folds", 1, len(folds))
	}
	for _, path := range []string{x.To, foldPath(0), foldPath(len(folds))} {
		if _, err := os.Stat(path); err == nil && !slices.Contains(x.files, path) {
			x.Log.Note(fmt.Sprintf("%s was there before. It is not part of this export, and nor is any later fold beside it.", path))
			break
		}
	}
	return nil
}

// rowSource gives the exported values of some of the input's rows.
type rowSource func(rows []int) (stages.Matrix, error)

// source returns f's features or coordinates.
func (x *exporter) source(ctx context.Context, f *plan.Fold) (rowSource, error) {
	if x.fits {
		m, err := x.CellSteps(config.Cell{}, f).Fitted(ctx)
		if err != nil {
			return nil, err
		}
		x.Log.Note(m.Notes()...)
		return func(rows []int) (stages.Matrix, error) {
			return m.Model.Coordinates(ctx, m.Problem, m.Features.Find(rows), x.Grid.Fit(0))
		}, nil
	}
	v, err := x.Steps(x.Inputs[0], f).Projection(0).Features.Get(ctx)
	if err != nil {
		return nil, err
	}
	x.Log.Note(v.Notes()...)
	return func(rows []int) (stages.Matrix, error) { return v.Features.Gather(ctx, v.Find(rows)) }, nil
}

// metadata is the settings that go into the schema.
func (x *exporter) metadata() map[string]string {
	metadata := x.Inputs[0].Metadata(x.Grid.Axes[config.Project][0].Specs.Canonical())
	metadata["dataset"], metadata[dataset.LearnedKey] = x.Data.Name, x.learnedFrom()
	if x.Align != "" {
		metadata["align"] = x.Align
	}
	if x.Crop != "" {
		metadata["crop"] = x.Crop
	}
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

// create writes one file of the export. It never replaces a file that the export reads.
func (x *exporter) create(path string, fill func(io.Writer) error) error {
	if target, err := os.Stat(path); err == nil {
		for _, input := range config.InputPaths(x.Experiment) {
			if info, err := os.Stat(input); err == nil && os.SameFile(info, target) {
				return config.Usagef("%s is an input of this export; choose another name with --to", path)
			}
		}
	}
	x.files = append(x.files, path)
	return atomicfile.WriteDurably(path, fill)
}
