package results

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strconv"

	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/stages/score"
)

// rowsPerBatch is how many rows of a long table are written at a time.
const rowsPerBatch = 1 << 12

// mostPlainRows is the length beyond which such a table is compressed.
const mostPlainRows = 1 << 19

// withCellAndFold puts the cell's settings and the fold's number before some columns, and the fold's name after them.
// If there are groups or twins, it adds group_id, which is the same for the tests that intervals and paired tests count as one.
func (run *finishedRun) withCellAndFold(own ...testColumn) (columns []testColumn) {
	for _, setting := range run.cellColumns() {
		texts := make([]string, len(run.results))
		for i := range texts {
			texts[i] = setting.text(&run.results[i])
		}
		columns = append(columns, categoryColumn(setting.name, texts, func(t *test) int { return t.cell }))
	}
	var names []string
	var firstName []int // by split
	for _, s := range run.Splits {
		firstName = append(firstName, len(names))
		for number, f := range s.Outer {
			names = append(names, cmp.Or(f.Name, strconv.Itoa(number)))
		}
	}
	columns = append(append(columns, intColumn("fold", func(t *test) int32 { return int32(t.number) })), own...)
	splitOf := func(t *test) int { return run.cells[t.cell][config.Split] }
	columns = append(columns, categoryColumn("fold_name", names, func(t *test) int { return firstName[splitOf(t)] + t.number }))
	if index := run.Index(); index.Groups != nil || len(run.Data.Duplicates) > 0 {
		samples := make([][]int32, len(run.Splits))
		for i, s := range run.Splits {
			samples[i], _ = score.Samples(index, s.Folds)
		}
		columns = append(columns, intColumn("group_id", func(t *test) int32 { return samples[splitOf(t)][t.serial] }))
	}
	return columns
}

// writePredictions writes a row for each finished cell, fold and tested image.
func (run *finishedRun) writePredictions(ctx context.Context, out io.Writer) error {
	index := run.Index()
	columns := run.withCellAndFold(
		textColumn("path", index.Paths, (*test).row),
		textColumn("label", index.Classes, func(t *test) int { return index.Labels[t.row()] }),
		textColumn("predicted", index.Classes, func(t *test) int { return int(t.outcome.Predicted[t.place]) }),
		scoreColumn(),
		intColumn("rank", func(t *test) int32 { return t.outcome.Rank[t.place] }))
	for _, c := range index.Columns {
		name := c.Name
		for slices.ContainsFunc(columns, func(other testColumn) bool { return other.Name == name }) {
			name += "_"
		}
		columns = append(columns, textColumn(name, c.Values, (*test).row))
	}
	return run.writeTests(ctx, out, columns, false)
}

// writePairs writes a row for each finished cell, fold and tested pair.
func (run *finishedRun) writePairs(ctx context.Context, out io.Writer) error {
	paths := run.Index().Paths
	return run.writeTests(ctx, out, run.withCellAndFold(
		textColumn("path1", paths, func(t *test) int { return t.fold.Pairs[t.place].A }),
		textColumn("path2", paths, func(t *test) int { return t.fold.Pairs[t.place].B }),
		boolColumn("same", func(t *test) bool { return t.fold.Pairs[t.place].Same }),
		scoreColumn(),
		boolColumn("predicted", func(t *test) bool { return t.outcome.Predicted[t.place] == 1 })), true)
}

// writeTests writes the tests of the splits that have pairs, or else of those that have none.
func (run *finishedRun) writeTests(ctx context.Context, out io.Writer, columns []testColumn, ofPairs bool) error {
	schema := table.Schema{Metadata: map[string]string{"dataset": run.Data.Name, "format": "1"}}
	tests := 0
	for _, result := range run.results {
		if result.Summary != nil {
			tests += result.Tested
		}
	}
	schema.Compressed = tests > mostPlainRows
	for _, c := range columns {
		schema.Columns = append(schema.Columns, c.Column)
	}
	w, err := table.NewWriter(out, table.Arrow, schema)
	if err != nil {
		return err
	}
	var batch []test
	flush := func() error {
		values := make([]table.Values, len(columns))
		for i, c := range columns {
			values[i] = c.values(batch)
		}
		batch = batch[:0]
		return cmp.Or(ctx.Err(), w.Write(values...))
	}
	err = run.eachTest(ctx, ofPairs, func(t test) error {
		if batch = append(batch, t); len(batch) < rowsPerBatch {
			return nil
		}
		return flush()
	})
	if err != nil {
		return err
	}
	return cmp.Or(flush(), w.Close())
}

// eachTest visits the tests that [finishedRun.writeTests] writes, cell by cell and fold by fold.
func (run *finishedRun) eachTest(ctx context.Context, ofPairs bool, visit func(test) error) error {
	for i, c := range run.cells {
		split := run.SplitOf(c)
		if run.results[i].Summary == nil || split.TestsPairs() != ofPairs {
			continue
		}
		serial := 0
		for number, f := range split.Outer {
			if f.Untested() {
				continue
			}
			outcome, _, err := outcomeOf(ctx, run.Schedule, split, number, c)
			if err != nil {
				return err
			}
			for place := range outcome.Rank {
				if err := visit(test{i, number, f, outcome, place, serial}); err != nil {
					return err
				}
				serial++
			}
		}
	}
	return nil
}
