// Package train makes a saved model from a plan's steps.
package train

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/spec"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/internal/schedule"
	"example.com/runpipe/pipeline/model"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/project"
	"example.com/runpipe/stages/score"
)

// Model does the work of pipeline.Train. With all set, it also learns from the dataset's own test images.
func Model(ctx context.Context, e config.Experiment, falseAccept float64, all bool) (*model.Model, error) {
	if !(falseAccept >= 0 && falseAccept < 1) {
		return nil, config.Usagef("--false-accept takes a share between 0 and 1, such as 0.01, not %g", falseAccept)
	}
	if e.Split, e.Degrade, e.By = nil, nil, nil; all {
		e.Train, e.Gallery, e.Test = "", "", ""
	}
	e.MinPerClass = cmp.Or(e.MinPerClass, 1) // nothing is held out, so one image of a person is enough
	setup, err := config.CheckOne(e, "train")
	if err != nil {
		return nil, err
	}
	for _, s := range setup.Grid.Specs(config.Project) {
		if path := project.File(s); path != "" {
			return nil, config.Usagef("a model cannot make the features in %s from an image; to train on them, give that table as the dataset", path)
		}
	}
	ctx, p := plan.New(ctx, setup, plan.Access{})
	defer p.Close()
	if err := p.LoadData(ctx); err != nil {
		return nil, err
	}
	f, err := trainingFold(p, all)
	if err != nil {
		return nil, err
	}
	if falseAccept > 0 && f.Gallery != nil {
		return nil, config.Usagef("--false-accept needs a model that is trained on the people whom it names, and this dataset has a gallery apart from its training images; add --all, or train on the gallery alone")
	}
	if f.TrainsOnOneImageEach() {
		if err := p.AdaptFitsToOneImageEach(); err != nil {
			return nil, err
		}
	}
	if err := admit(p, f); err != nil {
		return nil, err
	}
	m, err := trainOn(ctx, p, f)
	if err == nil && falseAccept > 0 {
		if m.Threshold, err = threshold(ctx, p, f, falseAccept); err != nil {
			return nil, fmt.Errorf("--false-accept: %w", err)
		}
	}
	return m, err
}

// admit refuses a model that cannot be trained within the memory budget. One that compares with the rows themselves keeps a copy of them.
func admit(p *plan.Plan, f *plan.Fold) error {
	s, err := schedule.Admit(p, []*plan.Fold{f})
	if err != nil {
		return err
	}
	costs, _ := p.Costs(p.Inputs[0], f, 0) // Admit has met any error
	variant, rows, valueBytes := p.Grid.Fit(0), len(f.Enrolled()), 8
	byMean := slices.Contains(variant.Settings(), spec.Setting{Key: "rule", Value: "mean"})
	if byMean || fit.HasCoordinates(variant) || !fit.Embeds(variant) && rows > costs.Cols {
		return nil
	}
	if p.Mirror {
		rows *= 2
	}
	if links := p.Grid.Specs(config.Project); p.Data.HasImages() && len(links) == 1 && project.IsView(links[0]) {
		valueBytes = 4 // a pixel of up to 16 bits, and its copy on the way to the file
	}
	return p.Budget.Admit(s.Peak(1)+int64(rows)*int64(costs.Cols*valueBytes), "use fewer features, or a fit that keeps less, such as lda:rule=mean")
}

// trainingFold returns what the model is made from: every image, less those that the experiment's patterns or the dataset's roles set aside.
func trainingFold(p *plan.Plan, all bool) (*plan.Fold, error) {
	var f stages.Fold
	if patterns := p.Patterns(); patterns != (score.Patterns{}) {
		partition, err := patterns.Split(p.Index(), score.Options{KeepDuplicates: true})
		if err != nil {
			return nil, err
		}
		f.Train, f.Gallery = partition.Folds[0].Train, partition.Folds[0].Gallery
	} else if all || p.Index().Roles == nil {
		return p.WholeFold(), nil
	} else {
		f = p.OwnTraining()
	}
	if left := p.Index().Len() - len(f.Train) - len(f.Gallery); left > 0 {
		p.Log.Note(fmt.Sprintf("The model leaves out %s set aside from training. To learn from them too, add --all.", english.Plural(left, "image that is", "images that are")))
	}
	return p.NewFold(f, "the training images"), nil
}

func trainOn(ctx context.Context, p *plan.Plan, f *plan.Fold) (*model.Model, error) {
	var only config.Cell
	fitted, err := p.CellSteps(only, f).Fitted(ctx)
	if err != nil {
		return nil, err
	}
	p.Log.Note(fitted.Notes()...)
	in, given := p.InputOf(only), slices.Concat(f.Train, f.Gallery)
	m := model.Model{
		Dataset: p.Data.Name, Classes: peopleIn(p.Index(), f.Enrolled()),
		Original: p.Data.Original(), Align: p.Load.Align, Crop: p.Load.Crop, White: p.Data.White,
		Resize: p.Grid.At(only, config.Size).Size != stages.Size{}, Size: in.Size, Prep: in.Prep, Mirror: p.Mirror,
		Projection: p.Grid.At(only, config.Project).Specs, Bases: slices.Clone(fitted.Features.Bases), Variant: p.Grid.Fit(0),
	}
	if !p.Data.HasImages() {
		m.Columns = p.Data.Columns(in.Size)
	}
	prepared, err := in.Rows(ctx)
	if err != nil {
		return nil, err
	}
	for i, basis := range m.Bases {
		if m.Bases[i], err = basis.Standalone(ctx, prepared, f.TrainingRows()); err != nil {
			return nil, err
		}
	}
	loaded, err := p.Data.Features(ctx, in.Size)
	if err != nil {
		return nil, err
	}
	return model.New(ctx, m, fitted.Model, fitted.Problem, loaded, given, peopleIn(p.Index(), given))
}

// peopleIn names the people whom the listed rows show.
func peopleIn(index *stages.Index, rows []int) []string {
	classes, _ := score.Classes(index, rows)
	return slice.Pick(index.Classes, classes)
}
