package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/internal/schedule"
	"example.com/runpipe/pipeline/model"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/project"
	"example.com/runpipe/stages/score"
)

// Train fits one model to e's images, without any that the dataset itself sets aside for testing.
// The experiment has one setting of each flag, and its fit defaults to lda.
//
// If falseAccept is above 0, the model also gets a threshold that, on average, lets at most that
// share of strangers' images through. It is set by cross-validation that keeps people out of training.
func Train(ctx context.Context, e Experiment, falseAccept float64) (*model.Model, error) {
	return trainModel(ctx, e, falseAccept, trainingFold)
}

// TrainOnAll is [Train] with the dataset's own test images too.
func TrainOnAll(ctx context.Context, e Experiment, falseAccept float64) (*model.Model, error) {
	e.Train, e.Gallery, e.Test = "", "", ""
	return trainModel(ctx, e, falseAccept, func(d *plan.Draft) (*plan.Fold, error) { return d.WholeFold(), nil })
}

// A foldChoice says which images a model is made from.
type foldChoice func(*plan.Draft) (*plan.Fold, error)

func trainModel(ctx context.Context, e Experiment, falseAccept float64, choose foldChoice) (*model.Model, error) {
	setup, err := checkTraining(e, falseAccept)
	if err != nil {
		return nil, err
	}
	ctx, w := plan.Open(ctx, setup, plan.Access{})
	defer w.Close()
	var f *plan.Fold
	p, err := plan.Build(ctx, w, func(d *plan.Draft) (_ []*plan.Fold, err error) {
		if f, err = choose(d); err != nil {
			return nil, err
		}
		if falseAccept > 0 {
			if err := addStrangerSplits(d, f); err != nil {
				return nil, err
			}
			if err := adaptRecipeToFewPeople(d, f); err != nil {
				return nil, err
			}
		}
		if f.TrainsOnOneImageEach() {
			err = d.AdaptFitsToOneImageEach()
		}
		return append(d.Folds(), f), err
	})
	if err != nil {
		return nil, err
	}
	if err := admitModel(p, f); err != nil {
		return nil, err
	}
	m, err := trainOn(ctx, p, f)
	if err == nil && falseAccept > 0 {
		if m.Threshold, err = strangerThreshold(ctx, p, f, falseAccept); err != nil {
			return nil, fmt.Errorf("--false-accept: %w", err)
		}
	}
	return m, err
}

func checkTraining(e Experiment, falseAccept float64) (*config.Setup, error) {
	if !(falseAccept >= 0 && falseAccept < 1) {
		return nil, config.Usagef("--false-accept takes a share between 0 and 1, such as 0.01, not %g", falseAccept)
	}
	e.Split, e.Degrade, e.By = nil, nil, nil
	e.MinPerClass = cmp.Or(e.MinPerClass, 1) // nothing is held out, so one image of a person is enough
	setup, err := config.CheckOne(config.Experiment(e), "train")
	if err != nil {
		return nil, err
	}
	for _, s := range setup.Grid.Specs(config.Project, config.Fit) {
		if s.Scripted() {
			return nil, config.Usagef("a model file never runs code, so it cannot hold %s; write the features to a table with "+
				"`runpipe export --project SPEC --to FILE`, and train one of runpipe's own fits on that table", s.Text("path"))
		}
	}
	for _, s := range setup.Grid.Specs(config.Project) {
		if path := project.File(s); path != "" {
			return nil, config.Usagef("a model cannot make the features in %s from an image; "+
				"to train on them, give that table as the dataset", path)
		}
	}
	return setup, nil
}

// admitModel refuses a model that cannot be trained within the memory budget.
// One that compares with the rows themselves keeps a copy of them.
func admitModel(p *plan.Plan, f *plan.Fold) error {
	s, err := schedule.Admit(p, []*plan.Fold{f})
	if err != nil {
		return err
	}
	costs := p.Costs(p.Inputs[0], f, 0)
	variant, rows, valueBytes := p.Grid.Fit(0), len(f.Enrolled()), 8
	byMean := model.KeepsMeans(variant)
	if byMean || fit.HasCoordinates(variant) || !fit.Embeds(variant) && rows > costs.Cols {
		return nil
	}
	if p.Mirror {
		rows *= 2
	}
	if links := p.Grid.Specs(config.Project); p.Data.HasImages() && len(links) == 1 && project.IsView(links[0]) {
		valueBytes = 4 // a pixel of up to 16 bits, and its copy on the way to the file
	}
	kept := int64(rows) * int64(costs.Cols*valueBytes)
	return p.Budget.Admit(s.Peak(1)+kept, "use fewer features, or a fit that keeps less, such as lda:rule=mean")
}

// trainingFold returns every image, less those that the experiment's patterns or the dataset's roles set aside.
func trainingFold(d *plan.Draft) (*plan.Fold, error) {
	var f stages.Fold
	switch patterns := d.Patterns(); {
	case patterns != score.Patterns{}:
		partition, err := patterns.Split(d.Index(), score.Options{KeepDuplicates: true})
		if err != nil {
			return nil, err
		}
		f.Train, f.Gallery = partition.Folds[0].Train, partition.Folds[0].Gallery
	case d.Index().Roles == nil:
		return d.WholeFold(), nil
	default:
		f = d.OwnTraining()
	}
	if left := d.Index().Len() - len(f.Train) - len(f.Gallery); left > 0 {
		d.Log.Note(fmt.Sprintf("The model leaves out %s set aside from training. To learn from them too, add --all.",
			english.Plural(left, "image that is", "images that are")))
	}
	return d.NewFold(f, "the training images"), nil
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
	if !p.Load.KeepDuplicates && !model.KeepsMeans(m.Variant) {
		m.Traces, err = p.Data.Traces(ctx, given)
		if err != nil {
			return nil, err
		}
	}
	return model.New(ctx, m, fitted.Model, fitted.Problem, loaded, given, peopleIn(p.Index(), given))
}

// peopleIn names the people whom the listed rows show.
func peopleIn(index *stages.Index, rows []int) []string {
	classes, _ := score.Classes(index, rows)
	return slice.Pick(index.Classes, classes)
}
