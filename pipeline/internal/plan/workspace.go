package plan

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/dataset"
	"example.com/runpipe/pipeline/internal/events"
	"example.com/runpipe/pipeline/internal/memory"
	"example.com/runpipe/pipeline/internal/step"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/score"
)

// Workspace is what a command has open: its cache, its log and, once [Build] has loaded it, its dataset.
type Workspace struct {
	Log   *events.Log
	Store *store.Store
	Cache *step.Cache // its StepIndex is the dataset's part of the Store
	Data  *dataset.Dataset
	// Spare is the budget whose parts say how many pixels, features and records stay in memory. The rest are read from the cache.
	Spare memory.Budget

	setup  *config.Setup
	access Access

	scripts []*script
	anySize bool              // see [dataset.Options]
	refused map[string]string // the same
}

// Access says how a command reaches the cache and the dataset. The zero value is that of an ordinary run.
type Access struct {
	ReadOnly bool
	Images   Images
	// NoScripts runs none of the user's code, for a command that only looks at the dataset.
	NoScripts bool

	// The rest is for tests. Streamed holds no pixels or records in memory, as if the dataset were far larger than the budget.
	FS       store.FS
	Streamed bool
}

// Images says what is done about the images that the cache lacks.
type Images int

// A host that only hands out work to a cluster uses the last two. It decodes no dataset, so its own memory is no limit.
const (
	DecodeMissing Images = iota
	RefuseMissing        // see [dataset.OpenCached]
	GuessAll             // see [dataset.Sketch]
)

var openers = [...]func(context.Context, string, dataset.Options) (*dataset.Dataset, error){
	DecodeMissing: dataset.Open, RefuseMissing: dataset.OpenCached, GuessAll: dataset.Sketch,
}

// Open opens an experiment's cache. The workspace takes over the setup, and the caller closes the workspace.
// The context that it returns carries the workers.
func Open(ctx context.Context, setup *config.Setup, access Access) (context.Context, *Workspace) {
	w := &Workspace{
		Log:   &events.Log{OnProgress: setup.OnProgress, OnNote: setup.OnNote},
		Cache: &step.Cache{Ledger: new(step.Ledger)},
		Spare: setup.Budget, setup: setup, access: access, refused: map[string]string{},
	}
	if access.Streamed {
		w.Spare = memory.Nothing
	}
	path, _ := filepath.Abs(setup.Dataset)
	_, err := os.Stat(path) // a mistyped dataset should leave no folders behind
	w.Store = store.Open(setup.ArtifactsDir(), store.Options{
		Dataset: filepath.Base(path), ReadOnly: access.ReadOnly || err != nil, Warn: w.Log.Warn, FS: access.FS,
	})
	return setup.WithWorkers(ctx), w
}

// DatasetOptions says how the dataset is loaded.
func (w *Workspace) DatasetOptions() dataset.Options {
	s := w.setup
	o := dataset.Options{
		Load: s.Load, Shape: s.RowShape, Store: w.Store, AnySize: w.anySize, Refused: w.refused, FailFast: !w.access.NoScripts,
		Allowance: w.Spare.Pixels(), TableAllowance: w.Spare.UserTables(), Working: s.Budget.Decoding(),
		OnSteps: func(images, decoded int) {
			w.Cache.Ledger.RecordMany(step.Load, store.Key{}, images, decoded, step.Cost{})
		},
		OnProgress: func(files, total int) { w.Log.Advance("load", "files", files, total) },
	}
	for _, value := range s.Grid.Axes[config.Size] {
		o.Sizes = append(o.Sizes, value.Size)
	}
	if w.access.Images == DecodeMissing {
		o.Admit = func(rows int, bytes int64) error {
			return s.Budget.Admit(processBytes+int64(rows)*rowBytes+bytes, "use fewer images")
		}
	}
	return o
}

func (w *Workspace) load(ctx context.Context) (err error) {
	s, open := w.setup, openers[w.access.Images]
	if w.access.Images == DecodeMissing && !w.access.ReadOnly {
		for _, value := range s.Grid.Axes[config.Size] { // before anything is decoded to a size that cannot be used
			if err := s.Budget.Admit(processBytes+imageBytes(value.Size), "use a smaller --size"); err != nil {
				return err
			}
		}
	}
	w.Data, err = open(ctx, s.Dataset, w.DatasetOptions())
	if err == nil && splitNeedsDroppedPeople(s, w.Data) {
		w.Data.Close()
		s.MinPerClass, s.Load.MinPerClass, s.DropsPeopleByDefault = 1, 1, false
		w.Data, err = open(ctx, s.Dataset, w.DatasetOptions())
	}
	if err == nil {
		w.Cache.StepIndex = w.Store.ByStep(w.Data.Key)
	}
	return err
}

// splitNeedsDroppedPeople reports whether the dataset must be loaded again with the people who have only one image.
// They are left out by default, but a split with a gallery can enrol them or test them as strangers.
// Whether a split has a gallery may depend on the dataset, so it is known only after the first load.
func splitNeedsDroppedPeople(s *config.Setup, data *dataset.Dataset) bool {
	if !s.DropsPeopleByDefault || len(data.Skipped) == 0 || s.Patterns() != (score.Patterns{}) {
		return false
	}
	splits := s.Grid.Specs(config.Split)
	if splits == nil {
		splits = []stages.Spec{score.DefaultSplit(&data.Index)}
	}
	return slices.ContainsFunc(splits, func(split stages.Spec) bool { return hasGallery(split, &data.Index) })
}

// Index lists the dataset's images.
func (w *Workspace) Index() *stages.Index { return &w.Data.Index }

// Close writes what the cache still holds in memory, and lets go of all files.
func (w *Workspace) Close() {
	for _, s := range w.scripts {
		s.Close()
	}
	if w.Data != nil {
		w.Data.Close()
	}
	w.Store.Close()
	if err := w.Store.Err(); err != nil {
		w.Log.Warn(fmt.Sprintf("Some steps were not kept for next time: %v.", err))
	}
}
