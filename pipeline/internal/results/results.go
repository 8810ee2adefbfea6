// Package results pools finished trials into a result for each cell, compares and
// selects among the cells, and writes the files of a run's folder.
package results

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize/english"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/internal/runfiles"
	"example.com/runpipe/pipeline/internal/schedule"
	"example.com/runpipe/pipeline/internal/step"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/load/synth"
	"example.com/runpipe/stages/score"
)

// Results is what a run found. Equal runs give equal Cells.
type Results struct {
	Dataset Dataset     `json:"dataset"`
	Stages  step.Counts `json:"stages"`
	Cells   []Result    `json:"results"`
	// Selected is the outcome of --select. With several splits it is the first one's, and Selections holds them all.
	Selected   *Selection   `json:"selected,omitempty"`
	Selections []*Selection `json:"selections,omitempty"`
	Notes      []string     `json:"notes,omitempty"`
	// Out is the folder that holds results.csv, predictions.arrow or pairs.arrow, experiment.toml and report.html.
	Out string `json:"out"`
}

// Dataset sums up what was loaded. Width and Height are after the crop and before any resizing, and 0 for a table.
type Dataset struct {
	Name      string      `json:"name"`
	Images    int         `json:"images"`
	Classes   int         `json:"classes"`
	Width     int         `json:"width"`
	Height    int         `json:"height"`
	Synthetic bool        `json:"synthetic,omitempty"`
	Skipped   []load.Skip `json:"skipped"`
	// NoClearFace counts the images that were aligned on a guess.
	NoClearFace int `json:"no_clear_face,omitempty"`
}

// Describe sums up a plan's dataset.
func Describe(p *plan.Plan) Dataset {
	d := p.Data
	return Dataset{
		Name: d.Name, Images: d.Index.Len(), Classes: len(d.Index.Classes), Width: d.Size.Width, Height: d.Size.Height,
		Synthetic: synth.Drawn(d.Index.Classes), Skipped: append([]load.Skip{}, d.Skipped...), NoClearFace: d.Unclear(),
	}
}

// Cell names the settings of one result.
type Cell struct {
	Size    string `json:"size"`
	Split   string `json:"split"`
	Prep    string `json:"prep,omitempty"`
	Project string `json:"project"`
	Fit     string `json:"fit"`
	// Degrade is what spoiled the test images. It is "none" for clean ones, and empty if no cell of the run spoils any.
	Degrade string `json:"degrade,omitempty"`
}

// Test names what the cell was tested on. Only cells with the same test are compared with each other.
func (c Cell) Test() string {
	if c.Degrade == "" || c.Degrade == "none" {
		return c.Split
	}
	return c.Split + " with " + c.Degrade
}

func nameCell(grid *config.Grid, c config.Cell) Cell {
	name := func(axis config.Axis) string { return grid.At(c, axis).Name }
	cell := Cell{Size: name(config.Size), Split: name(config.Split), Prep: name(config.Prep), Project: name(config.Project), Fit: name(config.Fit)}
	if grid.Degrades() {
		cell.Degrade = cmp.Or(name(config.Degrade), "none")
	}
	return cell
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
	// NoBetterThanGuessing says that always giving the commonest answer would do as well.
	NoBetterThanGuessing bool `json:"no_better_than_guessing,omitempty"`
	// Slices holds the figures for each value of the columns that --by names: column by column, with the worst first.
	Slices []score.Slice `json:"slices,omitempty"`
	Error  string        `json:"error,omitempty"`
}

// finishedRun is a schedule whose trials are all finished, with the results that are made from them.
// [finishedRun.poolAndCompare] fills in the results and the selections, and the methods that write files only read them.
// The long tables read only each result's Cell, which is there from the start.
type finishedRun struct {
	*schedule.Schedule
	cells      []config.Cell
	results    []Result // by cell
	unwritten  []error  // by cell: why the long tables lack its rows
	selections []*Selection
}

// Write pools the trials of s, which are all finished, and writes the results to the folder out.
// If some cells failed, or a file cannot be written, it returns the Results as well as an error.
func Write(ctx context.Context, s *schedule.Schedule, out string) (*Results, error) {
	run := &finishedRun{Schedule: s, cells: s.Grid.Cells()}
	run.unwritten = make([]error, len(run.cells))
	for _, c := range run.cells {
		run.results = append(run.results, Result{Cell: nameCell(run.Grid, c)})
	}
	// The long tables need no pooled figure, and only one worker can write them, so the others pool meanwhile.
	var poolErr error
	writeErr := doAll(ctx,
		func() error { return run.writeLongTables(ctx, out) },
		func() error {
			if poolErr = run.poolAndCompare(ctx); poolErr != nil {
				return poolErr
			}
			return run.writeFiles(ctx, out)
		})
	if err := cmp.Or(ctx.Err(), poolErr); err != nil {
		return nil, err
	}
	for i, err := range run.unwritten {
		if run.results[i].Summary != nil { // otherwise the cell's own failure says it
			writeErr = cmp.Or(writeErr, err)
		}
	}
	results := &Results{Dataset: Describe(s.Plan), Stages: s.Explain(), Cells: run.results, Notes: s.Log.Notes(), Out: out}
	if len(run.selections) > 0 {
		results.Selected = run.selections[0]
	}
	if len(run.selections) > 1 {
		results.Selections = run.selections
	}
	return results, errors.Join(run.failure(), writeErr)
}

// poolAndCompare fills in the results and the selections.
func (run *finishedRun) poolAndCompare(ctx context.Context) error {
	notes := make([][]string, len(run.cells))
	subgroups, err := run.Subgroups()
	if err != nil {
		return err
	}
	var oneModel sync.Mutex // the memory budget is only sure to hold one fold's features and model
	err = parallel.For(ctx, len(run.cells), func(i int) error {
		p, err := Pool(ctx, run.Schedule, run.SplitOf(run.cells[i]), SameCell(run.cells[i]))
		result := &run.results[i]
		result.Dims, notes[i] = p.Dims, p.Notes
		if err != nil {
			result.Error = err.Error()
			return ctx.Err() // any other failure is this cell's alone
		}
		result.Summary = p.summarize(run.Plan)
		result.NoBetterThanGuessing = !result.BeatsGuessing()
		result.Slices, err = result.Summary.Slices(subgroups, p.Outcomes, func(fold int, t score.Cutoff) ([]int32, error) {
			oneModel.Lock()
			defer oneModel.Unlock()
			return run.Recount(ctx, run.cells[i], p.Split.Outer[fold], t)
		})
		return err
	})
	if err != nil {
		return err
	}
	run.Log.Note(slices.Concat(notes...)...)
	for _, places := range group.By(run.cells, run.SplitOf) {
		if err := run.compare(ctx, places); err != nil {
			return err
		}
		if run.Select {
			run.selections = append(run.selections, run.choose(ctx, places))
		}
	}
	return ctx.Err()
}

// compare tests each of one split's cells against the top one: the most accurate, and the earliest of equals.
func (run *finishedRun) compare(ctx context.Context, places []int) error {
	finished := slices.DeleteFunc(slices.Clone(places), func(i int) bool { return run.results[i].Summary == nil })
	if len(finished) == 0 {
		return nil
	}
	top := &run.results[slices.MaxFunc(finished, func(a, b int) int { return cmp.Compare(run.results[a].Accuracy, run.results[b].Accuracy) })]
	top.Verdict = "top"
	return parallel.For(ctx, len(finished), func(i int) error {
		if result := &run.results[finished[i]]; result != top {
			if p, ok := score.Compare(result.Summary, top.Summary); ok {
				result.PValue, result.Verdict = &p, score.Verdict(p, len(finished)-1)
			}
		}
		return nil
	})
}

// ErrCellsFailed is wrapped by the error of a run in which some cells failed and the rest were finished.
var ErrCellsFailed = errors.New("failed")

// failure sums up the cells and selections that failed.
func (run *finishedRun) failure() error {
	const shown = 5
	failed := slices.DeleteFunc(slices.Clone(run.results), func(r Result) bool { return r.Error == "" })
	if len(failed) > 0 {
		var causes strings.Builder
		groups := group.By(failed, func(r Result) string { return r.Error })
		for _, places := range groups[:min(len(groups), shown)] {
			first := failed[places[0]]
			fmt.Fprintf(&causes, "\n  %s with %s: %s", first.Project, first.Fit, first.Error)
		}
		if len(groups) > shown {
			causes.WriteString("\n  " + runfiles.Results + " has the other causes")
		}
		return fmt.Errorf("%d of %s %w:%s", len(failed), english.Plural(len(run.results), "cell", ""), ErrCellsFailed, &causes)
	}
	for _, s := range run.selections {
		if s.Error != "" {
			return fmt.Errorf("--select %w: %s", ErrCellsFailed, s.Error)
		}
	}
	return nil
}
