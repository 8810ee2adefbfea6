package pipeline

import (
	"context"
	"fmt"
	"slices"

	"example.com/runpipe/pipeline/model"
	"example.com/runpipe/stages"
)

// Train fits one model to all of e's images. The experiment has one setting of each flag,
// and its fit defaults to lda.
//
// If falseAccept is above 0, the model also gets a threshold that, on average, lets at most that
// share of strangers' images through. It is set by cross-validation that keeps people out of training.
func Train(ctx context.Context, e Experiment, falseAccept float64) (*model.Model, error) {
	if !(falseAccept >= 0 && falseAccept < 1) {
		return nil, usagef("--false-accept takes a share between 0 and 1, such as 0.01, not %g", falseAccept)
	}
	e.Split, e.Train, e.Test, e.Select = []string{thresholdSplit}, "", "", false
	ctx, r, err := newSingleRunner(ctx, e, "train")
	if err != nil {
		return nil, err
	}
	defer r.close()
	if err := r.open(ctx, access{}); err != nil {
		return nil, err
	}
	if !r.data.HasImages() || len(r.joined) > 0 {
		return nil, usagef("a model names the people in images, and cannot make a table's features from one; train on images, with another --project")
	}
	whole := r.wholeFold()
	if _, err := r.admitFolds([]*fold{whole}); err != nil {
		return nil, err
	}
	m, err := r.trainOn(ctx, whole)
	if err == nil && falseAccept > 0 {
		if m.Threshold, err = r.threshold(ctx, falseAccept); err != nil {
			return nil, fmt.Errorf("--false-accept: %w", err)
		}
	}
	return m, err
}

// newSingleRunner is [newRunner] for a command that makes one thing. Of the default fits it takes the first.
func newSingleRunner(ctx context.Context, e Experiment, command string) (context.Context, *runner, error) {
	e, err := e.withRecipe()
	if err != nil {
		return nil, nil, err
	}
	e.Fit = orList(e.Fit, e.withDefaults().Fit[0])
	ctx, r, err := newRunner(ctx, e)
	if err != nil {
		return nil, nil, err
	}
	return ctx, r, r.grid.requireOne(command)
}

func (r *runner) trainOn(ctx context.Context, f *fold) (*model.Model, error) {
	in := r.inputs[0]
	fitted, err := r.fitCell(ctx, cell{}, f, true)
	if err != nil {
		return nil, err
	}
	r.events.note(fitted.notes()...)
	m := &model.Model{
		Dataset: r.data.Name, Images: r.data.Index.Len(), Classes: r.data.Index.Classes,
		Original: r.data.Original(), Crop: r.load.Crop, Resize: in.asked != stages.Size{}, Size: in.size, Prep: in.prep,
		Projection: r.grid.projections[0], Variant: r.grid.fits[0], Bases: slices.Clone(fitted.view.bases),
	}
	pixels, err := r.inputRows(ctx, in)
	if err != nil {
		return nil, err
	}
	for i, basis := range m.Bases {
		if m.Bases[i], err = basis.Standalone(ctx, pixels, r.training(f)); err != nil {
			return nil, err
		}
	}
	p := fitted.problem
	var needsRows bool
	if m.Classifier, needsRows, err = fitted.model.Standalone(ctx, p); err != nil || !needsRows {
		return m, err
	}
	m.Gallery = &model.Gallery{Labels: p.Labels}
	if images := p.Features.Images(); images != nil {
		m.Gallery.Images, err = hold(ctx, images, p.Train)
	} else {
		m.Gallery.Rows, err = p.Features.Gather(ctx, p.Train)
	}
	return m, err
}
