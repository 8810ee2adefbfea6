package results

import (
	"context"
	"maps"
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

func (run *finishedRun) writeReport(ctx context.Context) error {
	page := &report.Run{
		Dataset: run.Data.Name, Index: run.Index(), Size: run.Data.Size, Synthetic: synth.Drawn(run.Index().Classes),
		Cells: run.results, Settings: run.settings(), Selected: run.selections,
		Skipped: run.Data.Skipped, Notes: notesOnAccuracy(run), RateNotes: run.missingRates(),
		Command: shellescape.QuoteCommand(append([]string{"runpipe", "run", run.Dataset}, config.Flags(run.Experiment)...)),
	}
	for _, s := range run.Splits {
		page.Twins = append(page.Twins, s.Twins...)
	}
	featured := report.Featured(page.Cells)
	curves := make([]*score.CurveSet, len(featured))
	err := parallel.For(ctx, len(featured), func(i int) error {
		c := run.cells[featured[i]]
		p, err := Pool(ctx, run.Schedule, run.SplitOf(c), SameCell(c))
		if err != nil {
			return err
		}
		if curves[i] = run.allPairs[featured[i]].curves; curves[i] == nil {
			curves[i] = score.Curves(run.Index(), run.SplitOf(c).Folds, p.Outcomes)
		}
		if i == 0 && run.Data.HasImages() {
			page.Pictures, err = run.pictures(ctx, featured[0], curves[0])
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := run.writeCurves(featured, curves); err != nil {
		return err
	}
	page.Curves = map[int]*score.CurveSet{}
	for i, place := range featured {
		page.Curves[place] = curves[i]
	}
	if page.Aligned, err = run.alignedSheet(ctx); err != nil {
		return err
	}
	if page.Suspects, err = run.suspectsWithFaces(ctx); err != nil {
		return err
	}
	files, err := report.Render(ctx, page)
	if err != nil {
		return err
	}
	paths := slices.Sorted(maps.Keys(files))
	return parallel.For(ctx, len(paths), func(i int) error {
		return run.folder.WriteBytes(paths[i], files[paths[i]])
	})
}

// notesOnAccuracy returns the run's notes, less those that the report shows beside another figure.
func notesOnAccuracy(run *finishedRun) []string {
	elsewhere := run.missingRates()
	if run.suspects != nil && len(run.suspects.All) > 0 {
		elsewhere = append(elsewhere, run.suspects.Summary)
	}
	for _, s := range run.selections {
		elsewhere = append(elsewhere, s.Caveat)
	}
	return slices.DeleteFunc(run.Log.Notes(), func(note string) bool { return slices.Contains(elsewhere, note) })
}

// settings returns the keys of each cell's SPECs.
func (run *finishedRun) settings() [][]report.Setting {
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
	byCell := make([][]report.Setting, len(run.cells))
	for i, c := range run.cells {
		for axis, place := range c {
			byCell[i] = append(byCell[i], settings[axis][place]...)
		}
	}
	return byCell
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
