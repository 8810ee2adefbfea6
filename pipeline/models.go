package pipeline

import (
	"cmp"
	"context"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
)

// fitted is a model with all that it was made from.
type fitted struct {
	view    *view
	problem *fit.Problem
	model   *fit.Model
}

// notes returns what the bases and the model have to say.
func (m fitted) notes() []string { return append(m.view.notes(), m.model.Notes...) }

// fitCell returns one cell's model of one fold, from the cache as far as it can.
func (r *runner) fitCell(ctx context.Context, c cell, f *fold, gram bool) (m fitted, err error) {
	if m.view, err = r.view(ctx, r.inputOf(c), f, r.grid.projections[c.projection], gram); err != nil {
		return m, err
	}
	if m.problem, err = r.problem(f, m.view); err != nil {
		return m, err
	}
	m.model, err = r.model(ctx, f, m.view, m.problem, r.grid.fits[c.fit])
	return m, err
}

// problem returns f's training rows in the view.
func (r *runner) problem(f *fold, v *view) (*fit.Problem, error) {
	_, labels := r.trainingClasses(f)
	return fit.NewProblem(v.x, v.find(r.training(f)), labels)
}

// model is the fit stage behind the cache. It returns the model that s and its variants share.
func (r *runner) model(ctx context.Context, f *fold, v *view, p *fit.Problem, s stages.Spec) (*fit.Model, error) {
	s = s.Model()
	key := modelKey(v.key, f, methodLine(s))
	if model, ok := r.cachedModel(f, v.key, s); ok {
		r.ledger.need(stageFit, key)
		return model, nil
	}
	model, err := fit.Fit(ctx, s, p)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	r.scope.Put(stageFit, key, v.label+" "+s.Canonical(), encodeLearned(model.Notes, model.Weights))
	r.ledger.compute(stageFit, key)
	return model, nil
}

func (r *runner) cachedModel(f *fold, features store.Key, s stages.Spec) (*fit.Model, bool) {
	s = s.Model()
	data, ok := r.scope.Get(stageFit, modelKey(features, f, methodLine(s)))
	if !ok {
		return nil, false
	}
	notes, weights, err := decodeLearned(data)
	return &fit.Model{Spec: s, Classes: f.classes, Weights: weights, Notes: notes}, err == nil
}
