// Package train makes a saved model from a plan's steps.
package train

import (
	"context"
	"fmt"
	"slices"

	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/internal/schedule"
	"example.com/runpipe/pipeline/model"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/project"
)

// Model does the work of pipeline.Train.
func Model(ctx context.Context, e config.Experiment, falseAccept float64) (*model.Model, error) {
	if !(falseAccept >= 0 && falseAccept < 1) {
		return nil, config.Usagef("--false-accept takes a share between 0 and 1, such as 0.01, not %g", falseAccept)
	}
	e.Split, e.Train, e.Test = []string{thresholdSplit}, "", ""
	setup, err := config.CheckOne(e, "train")
	if err != nil {
		return nil, err
	}
	ctx, p := plan.New(ctx, setup, plan.Access{})
	defer p.Close()
	if err := p.LoadData(ctx); err != nil {
		return nil, err
	}
	if !p.Data.HasImages() || slices.ContainsFunc(p.Grid.Specs(config.Project), func(s stages.Spec) bool { return project.File(s) != "" }) {
		return nil, config.Usagef("a model names the people in images, and cannot make a table's features from one; train on images, with another --project")
	}
	whole := p.WholeFold()
	if _, err := schedule.Admit(p, []*plan.Fold{whole}); err != nil {
		return nil, err
	}
	m, err := trainOn(ctx, p, whole)
	if err == nil && falseAccept > 0 {
		if m.Threshold, err = threshold(ctx, p, falseAccept); err != nil {
			return nil, fmt.Errorf("--false-accept: %w", err)
		}
	}
	return m, err
}

func trainOn(ctx context.Context, p *plan.Plan, f *plan.Fold) (*model.Model, error) {
	var only config.Cell
	in := p.InputOf(only)
	fitted, err := p.CellSteps(only, f).Fitted(ctx)
	if err != nil {
		return nil, err
	}
	p.Log.Note(fitted.Notes()...)
	m := &model.Model{
		Dataset: p.Data.Name, Images: p.Index().Len(), Classes: p.Index().Classes,
		Original: p.Data.Original(), Crop: p.Load.Crop, Resize: p.Grid.At(only, config.Size).Size != stages.Size{}, Size: in.Size, Prep: in.Prep,
		Projection: p.Grid.At(only, config.Project).Specs, Variant: p.Grid.Fit(0), Bases: slices.Clone(fitted.Features.Bases),
	}
	pixels, err := in.Rows(ctx)
	if err != nil {
		return nil, err
	}
	for i, basis := range m.Bases {
		if m.Bases[i], err = basis.Standalone(ctx, pixels, f.TrainingRows()); err != nil {
			return nil, err
		}
	}
	problem := fitted.Problem
	var needsRows bool
	if m.Classifier, needsRows, err = fitted.Model.Standalone(ctx, problem); err != nil || !needsRows {
		return m, err
	}
	m.Gallery = &model.Gallery{Labels: problem.Labels}
	if images := problem.Features.Images(); images != nil {
		m.Gallery.Images, err = stages.Hold(ctx, images, problem.Train)
	} else {
		m.Gallery.Rows, err = problem.Features.Gather(ctx, problem.Train)
	}
	return m, err
}
