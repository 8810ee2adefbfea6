package pipeline

import (
	"cmp"
	"context"
	"strconv"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/dataset"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/stages"
)

// valuesPerBatch bounds the numbers that an export holds beyond what it reads from.
const valuesPerBatch = 1 << 19

// writeFolds writes a table for each fold, once it is sure that it may write them all.
func (x *exporter) writeFolds(ctx context.Context, folds []*plan.Fold) error {
	paths := []string{x.To}
	if len(folds) > 1 {
		paths = slice.Map(stages.Span(0, len(folds)), x.foldPath)
	}
	if x.split {
		if err := x.checkFiles(append(config.InputPaths(x.Experiment), x.Data.TablePaths()...), paths...); err != nil {
			return err
		}
	}
	for number, f := range folds {
		values, err := x.source(ctx, f)
		if err != nil {
			return err
		}
		rows, names := x.describe(f, number)
		each := inBatches(ctx, names, rows, values)
		if err := x.writeTable(paths[number], names.Metadata, len(rows), int64(x.Budget), each); err != nil {
			return err
		}
		x.files = append(x.files, table.WithLabels(paths[number:number+1])...)
		x.Log.Advance("export", "folds", 1, len(folds))
	}
	x.noteStale(len(folds))
	return nil
}

// source returns a function that gives f's features or coordinates for some of the dataset's rows.
func (x *exporter) source(ctx context.Context, f *plan.Fold) (func(rows []int) (stages.Matrix, error), error) {
	if x.fits {
		m, err := x.CellSteps(config.Cell{}, f).Fitted(ctx)
		if err != nil {
			return nil, err
		}
		x.Log.Note(m.Notes()...)
		return func(rows []int) (stages.Matrix, error) {
			return m.Model.Coordinates(ctx, m.Problem, m.Features.Find(rows), x.Grid.Fit(0))
		}, nil
	}
	features, err := x.Steps(x.Inputs[0], f).Projection(0).Features.Get(ctx)
	if err != nil {
		return nil, err
	}
	x.Log.Note(features.Notes()...)
	return func(rows []int) (stages.Matrix, error) { return features.Features.Gather(ctx, features.Find(rows)) }, nil
}

// describe returns the dataset's rows that go into a fold's table, and that table without its features.
func (x *exporter) describe(f *plan.Fold, number int) (rows []int, t *table.Features) {
	index := x.Index()
	rows, roles := f.Rows(), dataset.RolesIn(f.Fold, index.Len())
	t = &table.Features{
		Paths: slice.Pick(index.Paths, rows), Labels: slice.Pick(index.Classes, slice.Pick(index.Labels, rows)), Metadata: x.metadata(),
	}
	if x.ownRoles != nil {
		roles = x.ownRoles
	}
	if x.split || x.ownRoles != nil {
		t.Roles = slice.Map(rows, func(row int) string { return dataset.RoleWords[roles[row]] })
	} else if len(x.Data.Duplicates) > 0 { // a later split must keep them together, and could not tell them by their features
		t.Columns = []table.TextColumn{{Name: dataset.TwinColumn, Values: slice.Pick(index.Paths, slice.Pick(index.Twins, rows))}}
	}
	for _, c := range index.Columns {
		if c.Name != "role" || x.ownRoles == nil {
			t.Columns = append(t.Columns, table.TextColumn(c.Pick(rows)))
		}
	}
	if x.split {
		t.Metadata["fold"] = strconv.Itoa(number)
	}
	if f.Name != "" {
		t.Metadata["fold_name"] = f.Name
	}
	return rows, t
}

// inBatches returns a table's rows a batch at a time. The table is names, with the features that values gives for its rows.
func inBatches(ctx context.Context, names *table.Features, rows []int, values func(rows []int) (stages.Matrix, error)) batches {
	return func(write func(*table.Features) error) error {
		for lo, step := 0, 1; lo < len(rows); { // the first row shows how wide they are
			hi := min(lo+step, len(rows))
			batch, err := values(rows[lo:hi])
			if err = cmp.Or(ctx.Err(), err); err != nil {
				return err
			}
			if err := write(names.Slice(lo, hi, batch)); err != nil {
				return err
			}
			lo, step = hi, max(1, valuesPerBatch/max(batch.Cols, 1))
		}
		return nil
	}
}
