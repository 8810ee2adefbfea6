package pipeline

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
	"example.com/runpipe/pipeline/internal/dataset"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/project"
)

// ExportOptions says what [Export] writes, and where.
type ExportOptions struct {
	To     string // its extension gives the format: .arrow, .parquet, .csv or .npy
	All    bool   // lets a fit learn from all the images and labels, with no split
	Scores bool   // writes each test image's evidence for each class, in place of features
}

// Exported is what [Export] wrote.
type Exported struct {
	Files  []string `json:"files"`
	Stages Stages   `json:"stages"`
	Notes  []string `json:"notes,omitempty"`
}

// Export writes e's projected features or, if e names a fit, its discriminant coordinates.
// The experiment has one setting of each flag.
//
// A table holds one fold, because rows of several folds read as one would put each image on both
// sides of a later split. With several folds, f.arrow becomes f.fold0.arrow, f.fold1.arrow, ...
func Export(ctx context.Context, e Experiment, o ExportOptions) (*Exported, error) {
	format, err := table.FormatOf(o.To)
	if err != nil {
		return nil, usagef("--to %w", err)
	}
	x := &exporter{ExportOptions: o, format: format, fits: len(e.Fit) > 0, split: len(e.Split) > 0 || e.Train != "" || o.Scores}
	e.Select = false
	if ctx, x.runner, err = newSingleRunner(ctx, e, "export"); err != nil {
		return nil, err
	}
	if err := x.check(); err != nil {
		return nil, err
	}
	defer x.close()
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
	return &Exported{Files: x.files, Stages: x.ledger.stages(), Notes: x.events.notes}, nil
}

type exporter struct {
	*runner
	ExportOptions
	format table.Format
	fits   bool // whether the user named a fit
	split  bool
	files  []string
}

func (x *exporter) check() error {
	switch s := x.grid.fits[0]; {
	case x.All && x.split:
		return usagef("--all learns from every image, so it goes with neither --split nor --scores")
	case x.Scores && x.format == table.Npy:
		return usagef("--scores writes a table; name a .arrow, .parquet or .csv file")
	case x.Scores || !x.fits:
	case !fit.HasCoordinates(s):
		return usagef("--fit %v has no discriminant coordinates; use lda, msd or ridge, export its --scores, or leave out --fit for the projected features", s)
	case !x.split && !x.All:
		return usagef("coordinates learned from all the labels make any later cross-validation far too good; add --split kfold:n=5 for one table a fold, or --all if nothing will be tested on them")
	}
	return nil
}

func (x *exporter) prepareFolds(ctx context.Context) ([]*fold, error) {
	if err := x.open(ctx, access{}); err != nil {
		return nil, err
	}
	folds := []*fold{x.wholeFold()}
	switch {
	case x.split:
		if err := x.makeSplits(); err != nil {
			return nil, err
		}
		folds = x.splits[0].folds
	case x.fits:
		x.events.note("These coordinates were learned from all the images and their labels. Do not test a classifier on them.")
	case x.learnsBasis():
		x.events.note("The basis was learned from all the images. To cross-validate, add --split kfold:n=5, which learns one for each fold.")
	}
	if !x.fits && !x.Scores {
		x.grid.models = nil // nothing is fitted, so nothing is too large to fit
	}
	_, err := x.admitFolds(folds)
	return folds, err
}

// learnsBasis reports whether the projection learns more than the one factor that scales a user's table.
func (x *exporter) learnsBasis() bool {
	return slices.ContainsFunc(x.grid.projections[0], func(s stages.Spec) bool { return project.Learns(s) && s.Name() != "table" })
}

// learnedFrom says what went into the exported values, counting any export that they were made from.
func (x *exporter) learnedFrom() string {
	switch from := x.data.LearnedFrom(); {
	case x.fits || x.Scores:
		return dataset.FromLabels
	case from == dataset.FromNothing && x.learnsBasis():
		return dataset.FromImages
	default:
		return from
	}
}

func (x *exporter) writeFolds(ctx context.Context, folds []*fold) error {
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
		x.events.advance("export", "folds", 1, len(folds))
	}
	for _, path := range []string{x.To, foldPath(0), foldPath(len(folds))} {
		if _, err := os.Stat(path); err == nil && !slices.Contains(x.files, path) {
			x.events.note(fmt.Sprintf("%s was there before. It is not part of this export, and nor is any later fold beside it.", path))
			break
		}
	}
	return nil
}

// rowSource gives the exported values of some of the input's rows.
type rowSource func(rows []int) (stages.Matrix, error)

// source returns f's features or coordinates.
func (x *exporter) source(ctx context.Context, f *fold) (rowSource, error) {
	if x.fits {
		m, err := x.fitCell(ctx, cell{}, f, true)
		if err != nil {
			return nil, err
		}
		x.events.note(m.notes()...)
		return func(rows []int) (stages.Matrix, error) {
			return m.model.Coordinates(ctx, m.problem, m.view.find(rows), x.grid.fits[0])
		}, nil
	}
	v, err := x.view(ctx, x.inputs[0], f, x.grid.projections[0], false)
	if err != nil {
		return nil, err
	}
	x.events.note(v.notes()...)
	return func(rows []int) (stages.Matrix, error) { return v.x.Gather(ctx, v.find(rows)) }, nil
}

// metadata is the settings that go into the schema.
func (x *exporter) metadata() map[string]string {
	metadata := x.inputs[0].metadata(x.grid.projections[0].Canonical())
	metadata["dataset"], metadata[dataset.LearnedKey] = x.data.Name, x.learnedFrom()
	if x.e.Crop != "" {
		metadata["crop"] = x.e.Crop
	}
	if x.e.Mirror {
		metadata["mirror"] = "true"
	}
	if x.fits || x.Scores {
		metadata["fit"] = x.grid.fits[0].Canonical()
	}
	if x.split {
		metadata["split"] = x.splits[0].name
	}
	return metadata
}

// create writes one file of the export. It never replaces a file that the export reads.
func (x *exporter) create(path string, fill func(io.Writer) error) error {
	if target, err := os.Stat(path); err == nil {
		for _, input := range x.e.inputPaths() {
			if info, err := os.Stat(input); err == nil && os.SameFile(info, target) {
				return usagef("%s is an input of this export; choose another name with --to", path)
			}
		}
	}
	x.files = append(x.files, path)
	return atomicfile.WriteDurably(path, fill)
}
