package pipeline

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/pipeline/internal/report"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/synth"
	"example.com/runpipe/stages/score"
)

func (g *gathering) writeReport(ctx context.Context, out string) error {
	run := &report.Run{
		Dataset: g.data.Name, Index: &g.data.Index, Size: g.data.Size, Synthetic: synth.Drawn(g.data.Index.Classes),
		Cells: g.reportCells(), Selected: g.reportSelections(), Skipped: g.data.Skipped, Notes: g.events.notes, Command: g.command(),
	}
	for _, s := range g.splits {
		run.Twins = append(run.Twins, s.Twins...)
	}
	featured := report.Featured(run.Cells)
	err := parallel.For(ctx, len(featured), func(i int) error {
		c := g.cells[featured[i]]
		p, err := g.pool(ctx, c)
		if err != nil {
			return err
		}
		curves := score.Curves(&g.data.Index, g.splits[c.split].Folds, p.outcomes)
		if run.Cells[featured[i]].Curves = curves; i == 0 && g.data.HasImages() {
			run.Pictures, err = g.pictures(ctx, featured[0], curves.Mistakes)
		}
		return err
	})
	if err != nil {
		return err
	}
	files, err := report.Render(ctx, run)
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

func (g *gathering) reportCells() []report.Cell {
	each := func(n int, chain func(int) stages.Chain) [][]report.Setting {
		settings := make([][]report.Setting, n)
		for i := range settings {
			for _, s := range chain(i) {
				for _, setting := range s.Settings() {
					settings[i] = append(settings[i], report.Setting{Axis: s.Name() + " " + setting.Key, Value: setting.Value})
				}
			}
		}
		return settings
	}
	splits := each(len(g.grid.splits), func(i int) stages.Chain { return g.grid.splits[i : i+1] })
	splits = append(splits, nil) // --train and --test make a split with no SPEC
	preps := each(len(g.grid.preps), func(i int) stages.Chain { return g.grid.preps[i] })
	projections := each(len(g.grid.projections), func(i int) stages.Chain { return g.grid.projections[i] })
	fits := each(len(g.grid.fits), func(i int) stages.Chain { return g.grid.fits[i : i+1] })
	cells := make([]report.Cell, len(g.cells))
	for i, c := range g.cells {
		result := g.results[i]
		cells[i] = report.Cell{
			Size: result.Size, Prep: result.Prep, Split: result.Split, Project: result.Project, Fit: result.Fit,
			Settings: slices.Concat(splits[c.split], preps[c.prep], projections[c.projection], fits[c.fit]),
			Summary:  result.Summary, Failure: result.Error,
		}
		if result.PValue != nil {
			cells[i].P, cells[i].Compared = *result.PValue, true
		}
	}
	return cells
}

func (g *gathering) reportSelections() []report.Selection {
	var selections []report.Selection
	for i, s := range g.selections {
		if s.Summary == nil {
			continue
		}
		choices := slices.Repeat([]int{-1}, len(g.splits[i].folds))
		for _, choice := range s.Choices {
			choices[choice.Fold] = choice.place
		}
		selections = append(selections, report.Selection{Split: s.Split, Summary: s.Summary, Choices: choices})
	}
	return selections
}
