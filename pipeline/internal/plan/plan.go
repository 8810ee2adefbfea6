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
	"fmt"
	"os"
	"path/filepath"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/dataset"
	"example.com/runpipe/pipeline/internal/events"
	"example.com/runpipe/pipeline/internal/step"
	"example.com/runpipe/stages"
)

// Plan is an experiment together with its open cache, its loaded dataset and its folds. Every command makes one,
// and asks it for [Plan.Steps]. It does not change once the folds are made, so many goroutines may then use it.
type Plan struct {
	*config.Setup
	Access
	Log   *events.Log
	Store *store.Store
	Cache *step.Cache // its Scope is the dataset's part of the Store

	Data   *dataset.Dataset
	Inputs []*Input // by size, then by prep
	Splits []*Split

	joined map[string]*joinedTable // the user's own feature tables, by path
	fits   fitNames
	costs  *parallel.Memo[costID, *Costs]
}

// Access says how a command reaches the cache and the dataset. The zero value is that of an ordinary run.
type Access struct {
	ReadOnly bool
	// Open, if set, stands in for [dataset.Open].
	Open func(context.Context, string, dataset.Options) (*dataset.Dataset, error)

	// The rest is for tests. Streamed holds no pixels or records in memory, as if the dataset were far larger than the budget.
	FS       store.FS
	Streamed bool
}

// Start checks an experiment, loads its dataset and cuts it into folds. The context that it
// returns carries the workers. Unless there is an error, the caller closes the plan.
func Start(ctx context.Context, e config.Experiment, access Access) (context.Context, *Plan, error) {
	setup, err := config.Check(e)
	if err != nil {
		return nil, nil, err
	}
	ctx, p := New(ctx, setup, access)
	if err = p.LoadData(ctx); err == nil {
		err = p.MakeSplits()
	}
	if err == nil {
		err = p.adaptFitsToSplits()
	}
	if err == nil {
		err = p.dropSlowDefaultFits()
	}
	if err != nil {
		p.Close()
		return nil, nil, err
	}
	return ctx, p, nil
}

// New is the first part of [Start]: it only opens the cache. The caller closes the plan.
func New(ctx context.Context, setup *config.Setup, access Access) (context.Context, *Plan) {
	p := &Plan{
		Setup: setup, Access: access, Log: &events.Log{OnProgress: setup.OnProgress, OnNote: setup.OnNote},
		Cache: &step.Cache{Ledger: new(step.Ledger)}, joined: map[string]*joinedTable{}, fits: nameFits(setup.Grid),
	}
	p.ForgetCosts()
	path, _ := filepath.Abs(p.Dataset)
	_, err := os.Stat(path) // a mistyped dataset should leave no folders behind
	p.Store = store.Open(p.ArtifactsDir(), store.Options{
		Dataset: filepath.Base(path), ReadOnly: access.ReadOnly || err != nil, Warn: p.Log.Warn, FS: access.FS,
	})
	return setup.WithWorkers(ctx), p
}

// DatasetOptions says how the dataset is loaded.
func (p *Plan) DatasetOptions() dataset.Options {
	o := dataset.Options{
		Load: p.Load, Shape: p.RowShape, Store: p.Store, Allowance: p.Budget.Pixels(), Working: int64(p.Budget) * 3 / 4,
		TableAllowance: int64(p.Budget) / 4,
		OnSteps: func(images, decoded int) {
			p.Cache.Ledger.RecordMany(step.Load, store.Key{}, images, decoded, step.Cost{})
		},
		OnProgress: func(files, total int) { p.Log.Advance("load", "files", files, total) },
	}
	for _, value := range p.Grid.Axes[config.Size] {
		o.Sizes = append(o.Sizes, value.Size)
	}
	if p.Open == nil {
		o.Admit = func(rows int, bytes int64) error {
			return p.Budget.Admit(processBytes+int64(rows)*rowBytes+bytes, "use fewer images")
		}
	}
	if p.Streamed {
		o.Allowance, o.TableAllowance = 0, 1
	}
	return o
}

// LoadData loads the dataset. If its images cannot be used together, it sets Data for inspection and returns the error.
func (p *Plan) LoadData(ctx context.Context) (err error) {
	for _, value := range p.Grid.Axes[config.Size] { // before anything is decoded to a size that cannot be used
		if err := p.Budget.Admit(processBytes+imageBytes(value.Size), "use a smaller --size"); err != nil && !p.ReadOnly && p.Open == nil {
			return err
		}
	}
	open := p.Open
	if open == nil {
		open = dataset.Open
	}
	if p.Data, err = open(ctx, p.Dataset, p.DatasetOptions()); err == nil && p.splitNeedsDroppedPeople() {
		p.Data.Close()
		p.MinPerClass, p.Load.MinPerClass, p.DropsPeopleByDefault = 1, 1, false
		p.Data, err = open(ctx, p.Dataset, p.DatasetOptions())
	}
	if err == nil {
		p.Cache.Scope = p.Store.Scope(p.Data.Key)
		err = p.listInputs(ctx)
	}
	if p.Data != nil && (err == nil || p.ReadOnly) {
		p.Log.Note(p.Data.Notes...)
	}
	return err
}

// Index lists the dataset's images.
func (p *Plan) Index() *stages.Index { return &p.Data.Index }

// Close writes what the cache still holds in memory, and lets go of all files.
func (p *Plan) Close() {
	if p.Data != nil {
		p.Data.Close()
	}
	p.Store.Close()
	if err := p.Store.Err(); err != nil {
		p.Log.Warn(fmt.Sprintf("Some steps were not kept for next time: %v.", err))
	}
}

// DataError is a failure to read the dataset after it was loaded. It ends the command, where any other failure of a step is one cell's.
type DataError struct{ error }

func (e DataError) Unwrap() error { return e.error }
