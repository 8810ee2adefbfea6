// Package papers reruns the experiments of the three papers behind runpipe's methods,
// sets each claim beside what is measured, and draws the papers' figures.
package papers

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"example.com/runpipe/examples"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/events"
	"example.com/runpipe/pipeline/internal/runfiles"
)

// The experiments, by their names in package examples.
const (
	singularValues = "svd-singular"
	cheng          = "svd-cheng"
	liang          = "svd-liang"
	fisherfaces    = "svd-fisherfaces"
	svdLDA         = "svd-lda"
	margins        = "flmc"
	fisherBySize   = "flmc-fisherfaces"
	msd            = "msd"
)

var experiments = []string{singularValues, cheng, liang, fisherfaces, svdLDA, margins, fisherBySize, msd}

// Reproduction is what [Reproduce] found.
type Reproduction struct {
	Dataset pipeline.Dataset `json:"dataset"`
	// ORL is whether the pixels and the split are the papers' own. If not, their accuracies are not judged.
	ORL    bool            `json:"orl"`
	Split  string          `json:"split"`
	Claims []Claim         `json:"claims"`
	Stages pipeline.Stages `json:"stages"` // summed over the experiments
	// Out holds the Figures, and a folder of results for each experiment.
	Out     string   `json:"out"`
	Figures []string `json:"figures"`
}

// Reproduce runs the papers' experiments on base's dataset. It takes from base how to load and where and how to work,
// and its one split if it has any. The sizes and the methods are the papers'.
//
// A method that the dataset does not suit is no error: it gets a note, and its claims are [NotMeasured].
func Reproduce(ctx context.Context, base pipeline.Experiment) (*Reproduction, error) {
	return runfiles.Attempt(config.Experiment(base), func() (*Reproduction, error) { return runAll(ctx, base) }, experiments...)
}

func runAll(ctx context.Context, base pipeline.Experiment) (*Reproduction, error) {
	notes := events.Log{OnNote: base.OnNote} // With one log, the experiments do not repeat what was said of the dataset.
	base.OnNote = notes.Warn
	e, err := example(svdLDA, base)
	if err != nil {
		return nil, err
	}
	if setup, err := config.Check(config.Experiment(e)); err == nil && len(setup.Grid.Axes[config.Split]) > 1 {
		return nil, config.Usagef("reproduce takes one setting of --split; run it once for each")
	}
	r, found, err := runStudy(ctx, e)
	if err != nil {
		return nil, err
	}
	if err := store.MakePrivate(r.Out); err != nil {
		return nil, fmt.Errorf("cannot keep results in %s (%w); choose another folder with --out DIR", r.Out, err)
	}
	m := &measurements{study: found, isORL: r.ORL, cells: map[string][]pipeline.Result{}}
	for _, name := range experiments {
		base.Out = filepath.Join(r.Out, name)
		results, err := runExample(ctx, name, base)
		if err != nil {
			return nil, err
		}
		m.cells[name], r.Split = results.Cells, results.Cells[0].Split
		for i, steps := range results.Stages.InOrder() {
			sum := r.Stages.InOrder()[i]
			sum.Computed += steps.Computed
			sum.Cached += steps.Cached
		}
	}
	r.Claims = m.claims()
	if r.Figures, err = m.draw(r.Out, notes.Warn); err != nil {
		return nil, err
	}
	return r, nil
}

// example returns base with the named experiment's sizes and methods, and its split unless base has one.
func example(name string, base pipeline.Experiment) (pipeline.Experiment, error) {
	file, err := examples.Files.Open(name + ".toml")
	if err != nil {
		return base, err
	}
	defer file.Close()
	e, err := config.Decode(file)
	base.Size, base.Project, base.Fit = e.Size, e.Project, e.Fit
	base.Recipe, base.Prep, base.Mirror, base.Select, base.Degrade = "", nil, false, false, nil
	if len(base.Split) == 0 && base.Train == "" && base.Test == "" {
		base.Split = e.Split
	}
	return base, err
}

func runExample(ctx context.Context, name string, base pipeline.Experiment) (*pipeline.Results, error) {
	e, err := example(name, base)
	if err != nil {
		return nil, err
	}
	results, err := pipeline.Run(ctx, e)
	if onlyCellsFailed(err) {
		e.OnNote(name + ": " + err.Error())
		return results, nil
	}
	return results, err
}

// onlyCellsFailed tells a run that finished all it could from one that also failed to write its files.
func onlyCellsFailed(err error) bool {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return !slices.ContainsFunc(joined.Unwrap(), func(err error) bool { return !onlyCellsFailed(err) })
	}
	return errors.Is(err, pipeline.ErrCellsFailed)
}
