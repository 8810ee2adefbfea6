package results

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/report"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/synth"
	"example.com/runpipe/stages/project"
	"example.com/runpipe/stages/score"
)

func (run *finishedRun) writeReport(ctx context.Context, out string) error {
	page := &report.Run{
		Dataset: run.Data.Name, Index: run.Index(), Size: run.Data.Size, Synthetic: synth.Drawn(run.Index().Classes),
		Cells: run.reportCells(), Selected: run.reportSelections(), Skipped: run.Data.Skipped, Notes: run.Log.Notes(),
		Command: shellescape.QuoteCommand(append([]string{"runpipe", "run", run.Dataset}, config.Flags(run.Experiment)...)),
	}
	for _, s := range run.Splits {
		page.Twins = append(page.Twins, s.Twins...)
	}
	featured := report.Featured(page.Cells)
	err := parallel.For(ctx, len(featured), func(i int) error {
		c := run.cells[featured[i]]
		p, err := Pool(ctx, run.Schedule, run.SplitOf(c), SameCell(c))
		if err != nil {
			return err
		}
		curves := score.Curves(run.Index(), run.SplitOf(c).Folds, p.Outcomes)
		if page.Cells[featured[i]].Curves = curves; i == 0 && run.Data.HasImages() {
			page.Pictures, err = run.pictures(ctx, featured[0], curves)
		}
		return err
	})
	if err != nil {
		return err
	}
	if page.Aligned, err = run.alignedSheet(ctx); err != nil {
		return err
	}
	files, err := report.Render(ctx, page)
	if err != nil {
		return err
	}
	paths := slices.Sorted(maps.Keys(files))
	return parallel.For(ctx, len(paths), func(i int) error {
		path := filepath.Join(out, filepath.FromSlash(paths[i]))
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		return writeIfChanged(path, files[paths[i]])
	})
}

func (run *finishedRun) reportCells() []report.Cell {
	var settings [config.AxisCount][][]report.Setting
	for axis, values := range run.Grid.Axes {
		settings[axis] = make([][]report.Setting, len(values))
		for i, value := range values {
			for _, s := range run.shownSpecs(config.Axis(axis), value) {
				for _, setting := range s.Settings() {
					settings[axis][i] = append(settings[axis][i], report.Setting{Axis: s.Name() + " " + setting.Key, Value: setting.Value})
				}
			}
		}
	}
	cells := make([]report.Cell, len(run.cells))
	for i, c := range run.cells {
		result := run.results[i]
		cells[i] = report.Cell{
			Size: result.Size, Prep: result.Prep, Split: result.Test(), Project: result.Project, Fit: result.Fit,
			Summary: result.Summary, Slices: result.Slices, Failure: result.Error,
		}
		for axis, place := range c {
			cells[i].Settings = append(cells[i].Settings, settings[axis][place]...)
		}
		if result.PValue != nil {
			cells[i].P, cells[i].Compared = *result.PValue, true
		}
	}
	return cells
}

// shownSpecs returns the SPECs whose settings place a value on the report's curves. A value of --degrade also has each kind
// of damage that it lacks, at the strength that does nothing, so that every curve starts from the clean images.
func (run *finishedRun) shownSpecs(axis config.Axis, value config.Value) stages.Chain {
	if axis != config.Degrade {
		return value.Specs
	}
	shown := slices.Concat(value.Specs, project.Harmless(run.Grid.Specs(axis)))
	slices.SortStableFunc(shown, func(a, b stages.Spec) int { return strings.Compare(a.Name(), b.Name()) })
	return slices.CompactFunc(shown, func(a, b stages.Spec) bool { return a.Name() == b.Name() })
}

func (run *finishedRun) reportSelections() []report.Selection {
	var selections []report.Selection
	for _, s := range run.selections {
		if s.Error != "" {
			continue
		}
		var choices []int
		for _, choice := range s.Choices {
			choices = append(choices, choice.place)
		}
		selections = append(selections, report.Selection{Split: s.Test(), Summary: s.Summary, Choices: choices, Caveat: s.Caveat})
	}
	return selections
}
