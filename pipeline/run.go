package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"example.com/runpipe/stages/score"
)

// Results is what [Run] found. Equal runs give equal Cells.
type Results struct {
	Dataset Dataset  `json:"dataset"`
	Stages  Stages   `json:"stages"`
	Cells   []Result `json:"results"`
	// Selected is the outcome of --select. With several splits it is the first one's, and Selections holds them all.
	Selected   *Selection   `json:"selected,omitempty"`
	Selections []*Selection `json:"selections,omitempty"`
	Notes      []string     `json:"notes,omitempty"`
	// Out is the folder that holds results.csv, predictions.arrow, experiment.toml and report.html.
	Out string `json:"out"`
}

// Cell names the settings of one result.
type Cell struct {
	Size    string `json:"size"`
	Split   string `json:"split"`
	Prep    string `json:"prep,omitempty"`
	Project string `json:"project"`
	Fit     string `json:"fit"`
}

// Result is how one cell of the grid did over all its folds.
type Result struct {
	Cell
	*score.Summary // nil if the cell failed
	// Dims is the most discriminants that a fold used, where the method has them.
	Dims int `json:"dims,omitempty"`
	// PValue is from a paired test against the most accurate cell of the same split, which itself has none.
	// Verdict is "top", or else what [score.Verdict] makes of it.
	PValue  *float64 `json:"p_value,omitempty"`
	Verdict string   `json:"verdict,omitempty"`
	Error   string   `json:"error,omitempty"`
}

// ErrCellsFailed is wrapped by the error of a run in which some cells failed and the rest were finished.
var ErrCellsFailed = errors.New("failed")

// Run evaluates every cell of e's grid and writes the results. It computes only the steps that the cache lacks.
//
// If some cells fail, or the files cannot be written, it returns the Results as well as an error.
// If ctx is cancelled, the steps that had finished are kept for the next run.
func Run(ctx context.Context, e Experiment) (*Results, error) { return run(ctx, e, access{}) }

func run(ctx context.Context, e Experiment, a access) (*Results, error) {
	ctx, r, err := newRunner(ctx, e)
	if err != nil {
		return nil, err
	}
	defer r.close()
	est, err := r.prepare(ctx, a)
	if err != nil {
		return nil, err
	}
	out, err := r.claimOut()
	if err != nil {
		return nil, err
	}
	if err := r.compute(ctx, est); err != nil {
		return nil, err
	}
	return r.conclude(ctx, out)
}

// conclude pools the finished trials, and writes the results to the folder out.
func (r *runner) conclude(ctx context.Context, out string) (*Results, error) {
	g := r.newGathering()
	if err := g.gather(ctx); err != nil {
		return nil, err
	}
	writeErr := g.write(ctx, out)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	results := &Results{Dataset: describe(r.data), Stages: r.explain(), Cells: g.results, Notes: r.events.notes, Out: out}
	if len(g.selections) > 0 {
		results.Selected = g.selections[0]
	}
	if len(g.selections) > 1 {
		results.Selections = g.selections
	}
	return results, errors.Join(g.failure(), writeErr)
}

// prepare loads and splits the dataset, and refuses a run that is beyond its methods or its memory.
func (r *runner) prepare(ctx context.Context, a access) (*estimate, error) {
	est, err := r.outline(ctx, a)
	if err != nil {
		return nil, err
	}
	return est, est.fits(r.budget)
}

func (r *runner) admitFolds(folds []*fold) (*estimate, error) {
	est, err := r.estimateFolds(folds)
	if err != nil {
		return nil, err
	}
	return est, est.fits(r.budget)
}

// compute finishes every trial.
func (r *runner) compute(ctx context.Context, est *estimate) error {
	if err := r.planSheets(ctx, nil); err != nil {
		return err
	}
	return r.execute(ctx, est)
}

// failure sums up the cells and selections that failed.
func (g *gathering) failure() error {
	const shown = 5
	failed := slices.DeleteFunc(slices.Clone(g.results), func(r Result) bool { return r.Error == "" })
	if len(failed) > 0 {
		var causes strings.Builder
		groups := groupBy(failed, func(r Result) string { return r.Error })
		for _, group := range groups[:min(len(groups), shown)] {
			first := failed[group[0]]
			fmt.Fprintf(&causes, "\n  %s with %s: %s", first.Project, first.Fit, first.Error)
		}
		if len(groups) > shown {
			causes.WriteString("\n  " + resultsFile + " has the other causes")
		}
		return fmt.Errorf("%d of %s %w:%s", len(failed), english.Plural(len(g.results), "cell", ""), ErrCellsFailed, &causes)
	}
	for _, s := range g.selections {
		if s.Error != "" {
			return fmt.Errorf("--select %w: %s", ErrCellsFailed, s.Error)
		}
	}
	return nil
}
