package pipeline

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"sync/atomic"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/dataset"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
)

const maxWorkers = 4096

// runner is the state of one command.
type runner struct {
	e      Experiment // with its recipe and defaults spelled out
	grid   *grid
	load   load.Options
	shape  stages.Size
	budget budget

	cache *store.Store
	scope *store.Scope // the dataset's entries
	data  *dataset.Dataset

	joined map[string]source // the users' feature tables, by path
	inputs []*input          // by size, then by prep
	splits []*split
	sheets map[sheetID]*sheet

	ledger    ledger
	heldBytes atomic.Int64 // of records in memory
	events    events
}

// access says whether a command may change the cache.
type access struct {
	readOnly bool
	fs       store.FS // nil for the real one
	load     loadFunc // nil for [dataset.Open]
	// streamed holds no pixels or records in memory, as if the dataset were far larger than the budget.
	streamed bool
}

type loadFunc func(context.Context, string, dataset.Options) (*dataset.Dataset, error)

// newRunner checks all that can be checked without the data. The context that it returns carries the workers.
func newRunner(ctx context.Context, e Experiment) (context.Context, *runner, error) {
	e, err := e.withRecipe()
	if err != nil {
		return nil, nil, err
	}
	r := &runner{e: e.withDefaults(), sheets: map[sheetID]*sheet{}, joined: map[string]source{}}
	r.events.onNote, r.events.onProgress = e.OnNote, e.OnProgress
	if r.grid, err = parseGrid(r.e); err != nil {
		return nil, nil, err
	}
	if err := r.parseOptions(); err != nil {
		return nil, nil, &UsageError{err}
	}
	if e.Workers > 0 {
		ctx = parallel.WithWorkers(ctx, e.Workers)
	}
	return ctx, r, nil
}

// Validate reports settings that are wrong whatever the data, as a [UsageError].
func (e Experiment) Validate() error {
	_, _, err := newRunner(context.Background(), e)
	return err
}

func (r *runner) parseOptions() (err error) {
	switch e := r.e; {
	case e.Dataset == "":
		return errors.New("no dataset is named; give a folder of images")
	case e.Workers < 0 || e.MinPerClass < 0:
		return errors.New("--workers and --min-per-class take a number from 1 up")
	case e.Workers > maxWorkers:
		return fmt.Errorf("--workers takes at most %d; more than the CPUs gains nothing", maxWorkers)
	case (e.Train == "") != (e.Test == ""):
		return errors.New("--train and --test go together; give both, or use --split")
	case e.Train != "" && len(e.Split) > 0:
		return errors.New("--train and --test replace --split; give one or the other")
	case e.Shape != "" && !dataset.IsTable(e.Dataset):
		return fmt.Errorf("--shape is for Arrow tables; resize images with --size %s", e.Shape)
	case e.Crop != "" && dataset.IsTable(e.Dataset):
		return errors.New("--crop is for image files; crop a table's rows before saving it")
	}
	for flag, pattern := range map[string]string{"train": r.e.Train, "test": r.e.Test} {
		if _, err := regexp.Compile(pattern); err != nil {
			return fmt.Errorf("--%s: %w; it takes a regular expression such as 'session1/'", flag, err)
		}
	}
	if r.budget, err = newBudget(r.e.Memory); err != nil {
		return err
	}
	if r.e.Shape != "" {
		if r.shape, err = load.ParseSize(r.e.Shape); err != nil {
			return fmt.Errorf("--shape %w", err)
		}
	}
	r.load = load.Options{Exclude: r.e.Exclude, Label: r.e.Label, Root: r.e.Root, MinPerClass: r.e.MinPerClass, SkipBad: r.e.SkipBad}
	if r.load.Ignore, err = r.ownFolders(); err != nil {
		return err
	}
	if r.e.Crop != "" {
		if r.load.Crop, err = load.ParseCrop(r.e.Crop); err != nil {
			return err
		}
	}
	return r.load.Validate()
}

// openCache is paired with [runner.close].
func (r *runner) openCache(a access) {
	abs, _ := filepath.Abs(r.e.Dataset)
	_, err := os.Stat(abs) // a mistyped dataset should leave no folders behind
	r.cache = store.Open(r.e.ArtifactsDir(), store.Options{
		Dataset: filepath.Base(abs), ReadOnly: a.readOnly || err != nil, Warn: r.events.tell, FS: a.fs,
	})
}

func (r *runner) datasetOptions() dataset.Options {
	return dataset.Options{
		Load: r.load, Sizes: r.grid.sizes, Shape: r.shape, Store: r.cache, Allowance: r.budget.pixels(),
		OnShard:    func(key store.Key, computed bool) { r.ledger.record(stageLoad, key, computed) },
		OnProgress: func(files, total int) { r.events.advance("load", "files", files, total) },
	}
}

// open opens the cache and loads the dataset. The caller closes the runner, even after an error.
func (r *runner) open(ctx context.Context, a access) (err error) {
	r.openCache(a)
	if a.load == nil {
		a.load = dataset.Open
	}
	options := r.datasetOptions()
	if a.streamed {
		options.Allowance = 0
		r.heldBytes.Store(r.budget.records())
	}
	if r.data, err = a.load(ctx, r.e.Dataset, options); err != nil {
		return err
	}
	r.scope = r.cache.Scope(r.data.Key)
	if err = r.listInputs(); err == nil && r.trainsOnMirrors() && !r.e.KeepDuplicates {
		err = r.findMirrors(ctx)
	}
	r.events.note(r.data.Notes...)
	return err
}

func (r *runner) close() {
	if r.data != nil {
		r.data.Close()
	}
	r.cache.Close()
	if err := r.cache.Err(); err != nil {
		r.events.tell(fmt.Sprintf("Some steps were not kept for next time: %v.", err))
	}
}
