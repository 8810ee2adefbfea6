// Package plan turns an experiment and its dataset into steps. It says what each step reads, what it computes and how it
// is stored, but not when it runs: that is package schedule's job.
//
// For one [Input] and one [Fold], the steps are:
//
//	table --\
//	table ---> features --> problem --> model --> scoring --> trial, trial, ...
//
// Tables, models and trials are stored. The steps between them only live in memory.
package plan

import (
	"context"
	"sync"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/config"
)

// Plan is an experiment together with its loaded dataset and its folds. Every command makes one with [Build], and asks it
// for [Plan.Steps]. It never changes after that, so many goroutines may use it.
type Plan struct {
	*config.Setup
	*Workspace

	Inputs []*Input // by size, then by prep
	Splits []*Split

	joined     map[string]*joinedTable // the user's own feature tables, by path
	embeddings map[store.Key]*embedding
	fits       fitNames
	costs      parallel.Memo[costID, *Costs]
	whole      func() *Fold // trains on every image
	dataID     func() store.Key
}

// Draft is a plan that [Build] is still making. All the methods that change a plan are a draft's.
type Draft struct{ *Plan }

// A Cut makes a command's folds. It returns all those on which the command may compute steps.
type Cut func(*Draft) ([]*Fold, error)

// NoFolds is the [Cut] of a command that only loads the dataset.
func NoFolds(*Draft) ([]*Fold, error) { return nil, nil }

// RunFolds is the [Cut] of a run: the experiment's splits, with default fits that suit them.
func RunFolds(d *Draft) ([]*Fold, error) {
	if err := d.MakeSplits(); err != nil {
		return nil, err
	}
	if err := d.adaptFitsToSplits(); err != nil {
		return nil, err
	}
	if err := d.dropSlowDefaultFits(); err != nil {
		return nil, err
	}
	return d.Folds(), d.CheckInputs(d.Data.HasImages())
}

// Build loads the workspace's dataset and cuts it into folds. It refuses a fold that is beyond one of the fits.
// If the images were read but cannot be used, the workspace still has its Data, for inspection.
func Build(ctx context.Context, w *Workspace, cut Cut) (*Plan, error) {
	d := &Draft{&Plan{Setup: w.setup, Workspace: w, embeddings: map[store.Key]*embedding{}}}
	err := d.loadWithScripts(ctx)
	if w.Data != nil && (err == nil || w.access.ReadOnly) {
		w.Log.Note(w.Data.Notes...)
	}
	if err != nil {
		return nil, err
	}
	d.whole = sync.OnceValue(d.WholeFold)
	d.dataID = sync.OnceValue(d.digestData)
	folds, err := cut(d)
	if err != nil {
		return nil, err
	}
	d.fits = nameFits(d.Grid)
	if err := d.chooseGramMatrices(folds); err != nil {
		return nil, err
	}
	return d.Plan, nil
}

// Start checks an experiment, and builds the plan of its run in a workspace of its own. The context that it
// returns carries the workers. Unless there is an error, the caller closes the plan.
func Start(ctx context.Context, e config.Experiment, access Access) (context.Context, *Plan, error) {
	setup, err := config.Check(e)
	if err != nil {
		return nil, nil, err
	}
	ctx, w := Open(ctx, setup, access)
	p, err := Build(ctx, w, RunFolds)
	if err != nil {
		w.Close()
	}
	return ctx, p, err
}

// DataError is a failure to read the dataset after it was loaded. It ends the command, where any other failure of a step is one cell's.
type DataError struct{ error }

func (e DataError) Unwrap() error { return e.error }
