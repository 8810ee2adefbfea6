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
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/dataset"
	"example.com/runpipe/pipeline/internal/events"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/internal/report"
	"example.com/runpipe/pipeline/internal/runfiles"
	"example.com/runpipe/pipeline/internal/schedule"
	"example.com/runpipe/pipeline/result"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/load/synth"
	"example.com/runpipe/stages/score"
)

// Describe sums up a dataset.
func Describe(d *dataset.Dataset) result.Dataset {
	return result.Dataset{
		Name: d.Name, Images: d.Index.Len(), Classes: len(d.Index.Classes), Width: d.Size.Width, Height: d.Size.Height,
		Synthetic: synth.Drawn(d.Index.Classes), Skipped: append([]load.Skip{}, d.Skipped...), NoClearFace: d.Unclear(),
	}
}

func nameCell(grid *config.Grid, c config.Cell) result.Cell {
	name := func(axis config.Axis) string { return grid.At(c, axis).Name }
	cell := result.Cell{
		Size: name(config.Size), Split: name(config.Split), Prep: name(config.Prep), Project: name(config.Project), Fit: name(config.Fit),
	}
	if grid.Degrades() {
		cell.Degrade = cmp.Or(name(config.Degrade), result.None)
	}
	return cell
}

// finishedRun is a schedule whose trials are all finished, with the results that are made from them.
// [finishedRun.poolAndCompare] fills in the results and the selections, and the methods that write files only read them.
// The long tables read only each result's Cell, which is there from the start.
type finishedRun struct {
	*plan.Plan
	*schedule.Schedule
	folder     *runfiles.Writer
	cells      []config.Cell
	results    []result.Result // by cell
	unwritten  []error         // by cell: why the long tables lack its rows
	selections []*result.Selection
	allPairs   []allPairsFindings // by cell
	suspects   *report.Suspects   // nil unless all pairs were tested
	oneModel   sync.Mutex         // held to score a fold again: the memory budget is only sure to hold one fold's features and model
}

// Write pools the trials of s, which are all finished, and writes the results to the folder out.
// If some cells failed, or a file cannot be written, it returns the Results as well as an error.
func Write(ctx context.Context, s *schedule.Schedule, out string) (*result.Results, error) {
	folder, err := runfiles.NewWriter(out, s.Plan.Log.Warn)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	key, keepsFindings := findingsKey(s) // before pooling adds its notes
	run := &finishedRun{Plan: s.Plan, Schedule: s, folder: folder, cells: s.Plan.Grid.Cells()}
	run.allPairs = make([]allPairsFindings, len(run.cells))
	run.unwritten = make([]error, len(run.cells))
	for _, c := range run.cells {
		run.results = append(run.results, result.Result{Cell: nameCell(run.Grid, c)})
	}
	// The long tables need no pooled figure, and only one worker can write them, so the others pool meanwhile.
	var poolErr error
	writeErr := doAll(ctx,
		func() error { return run.writeLongTables(ctx) },
		func() error {
			poolErr = run.poolAndCompare(ctx)
			if poolErr != nil {
				return poolErr
			}
			return run.writeFiles(ctx)
		})
	if err := cmp.Or(ctx.Err(), poolErr); err != nil {
		return nil, err
	}
	for i, err := range run.unwritten {
		if run.results[i].Summary != nil { // otherwise the cell's own failure says it
			writeErr = cmp.Or(writeErr, err)
		}
	}
	if writeErr == nil {
		writeErr = folder.Finish(run.Experiment, run.Data.People())
	}
	found := &findings{Cells: run.results, Selections: run.selections, Notes: run.Log.Notes(), Files: folder.Files()}
	err = errors.Join(run.failure(), writeErr)
	if err == nil && keepsFindings {
		found.store(s.Plan, key)
	}
	return found.results(s.Plan, out), err
}

// poolAndCompare fills in the results and the selections.
func (run *finishedRun) poolAndCompare(ctx context.Context) error {
	notes := make([][]string, len(run.cells))
	subgroups, err := run.Subgroups()
	if err != nil {
		return err
	}
	err = parallel.For(ctx, len(run.cells), func(i int) error {
		p, err := Pool(ctx, run.Schedule, run.SplitOf(run.cells[i]), SameCell(run.cells[i]))
		r := &run.results[i]
		r.Dims, r.Features, notes[i] = p.Dims, p.Features, p.Notes
		if err != nil {
			r.Error = err.Error()
			return ctx.Err() // any other failure is this cell's alone
		}
		if r.Summary, err = run.summarize(ctx, p, SameCell(run.cells[i])); err != nil {
			return err
		}
		r.NoBetterThanGuessing = !r.BeatsGuessing()
		r.Slices, err = r.Summary.Slices(subgroups, p.Outcomes, func(fold int, t score.Cutoff) ([]int32, error) {
			run.oneModel.Lock()
			defer run.oneModel.Unlock()
			return run.Recount(ctx, run.cells[i], p.Split.Outer[fold], t)
		})
		r.Gaps = score.Gaps(r.Slices)
		return err
	})
	if err != nil {
		return err
	}
	if err := run.poolAllPairs(ctx, subgroups); err != nil {
		return err
	}
	run.noteBySplit(notes)
	run.Log.Note(run.missingRates()...)
	for _, ranking := range result.Rank(run.results) {
		if err := run.compare(ctx, ranking.Places); err != nil {
			return err
		}
	}
	if run.Select {
		for _, places := range group.By(run.cells, run.SplitOf) {
			run.selections = append(run.selections, contest{run, places}.choose(ctx))
		}
	}
	return ctx.Err()
}

// noteBySplit passes on the notes of each cell's methods. A sweep has one note for each split, and not one for each of its values.
func (run *finishedRun) noteBySplit(byCell [][]string) {
	var splits []events.SplitNotes
	for _, places := range group.By(run.results, func(r result.Result) string { return r.Split }) {
		notes := slices.Concat(slice.Pick(byCell, places)...)
		splits = append(splits, events.SplitNotes{Split: run.results[places[0]].Split, Notes: events.FirstOfEachKind(notes)})
	}
	run.Log.NoteSplits(splits)
}

// compare gives a verdict on each of the ranked cells of one test, by a paired test against the first.
func (run *finishedRun) compare(ctx context.Context, ranked []int) error {
	top, others := &run.results[ranked[0]], ranked[1:]
	top.Verdict = result.Top
	return parallel.For(ctx, len(others), func(i int) error {
		r := &run.results[others[i]]
		if p, ok := score.Compare(r.Summary, top.Summary); ok {
			r.PValue, r.Verdict = &p, score.Verdict(p, len(others))
		}
		return nil
	})
}

// ErrCellsFailed is wrapped by the error of a run in which some cells failed and the rest were finished.
var ErrCellsFailed = errors.New("failed")

// failure sums up the cells and selections that failed.
func (run *finishedRun) failure() error {
	const shown = 5
	failed := slice.Filter(run.results, func(r result.Result) bool { return r.Error != "" })
	if len(failed) > 0 {
		var causes strings.Builder
		groups := group.By(failed, func(r result.Result) string { return r.Error })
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
