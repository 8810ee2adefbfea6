package results

import (
	"cmp"
	"context"
	"io"
	"iter"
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
	for axis, name := range run.axes() {
		texts := make([]string, len(run.results))
		for i := range texts {
			texts[i] = run.results[i].Values()[axis]
		}
		columns = append(columns, categoryColumn(name, texts, func(r *testRange) int { return r.cell }))
	}
	var names []string
	var firstName []int // by split
	for _, s := range run.Splits {
		firstName = append(firstName, len(names))
		for number, f := range s.Outer {
			names = append(names, cmp.Or(f.Name, strconv.Itoa(number)))
		}
	}
	columns = append(append(columns, intColumn("fold", constant(func(r *testRange) int32 { return int32(r.number) }))), own...)
	splitOf := func(r *testRange) int { return run.cells[r.cell][config.Split] }
	columns = append(columns, categoryColumn("fold_name", names, func(r *testRange) int { return firstName[splitOf(r)] + r.number }))
	if index := run.Index(); index.Groups != nil || len(run.Data.Duplicates) > 0 {
		samples := make([][]int32, len(run.Splits))
		for i, s := range run.Splits {
			samples[i], _ = score.Samples(index, s.Folds)
		}
		columns = append(columns, intColumn("group_id", copied(func(r *testRange) []int32 { return samples[splitOf(r)][r.before:] })))
	}
	return columns
}

// writePredictions writes a row for each finished cell, fold and tested image.
func (run *finishedRun) writePredictions(ctx context.Context, out io.Writer) error {
	index := run.Index()
	row := byPlace(func(r *testRange, place int) int32 { return int32(r.fold.Test[place]) })
	columns := run.withCellAndFold(
		textColumn("path", index.Paths, row),
		textColumn("label", index.Classes, byPlace(func(r *testRange, place int) int32 { return int32(index.Labels[r.fold.Test[place]]) })),
		textColumn("predicted", index.Classes, copied(func(r *testRange) []int32 { return r.outcome.Predicted })),
		scoreColumn(),
		intColumn("rank", copied(func(r *testRange) []int32 { return r.outcome.Rank })))
	for _, c := range index.Columns {
		name, typed := c.Name, table.TextColumn(c)
		for slices.ContainsFunc(columns, func(other testColumn) bool { return other.Name == name }) {
			name += "_"
		}
		columns = append(columns, columnOf(table.Column{Name: name, Type: typed.Written()}, typed.At, row))
	}
	return longTable{run: run}.write(ctx, out, columns)
}

// writePairs writes a row for each finished cell, fold and tested pair.
func (run *finishedRun) writePairs(ctx context.Context, out io.Writer) error {
	index := run.Index()
	paths, people := index.PairPaths(), make([]int32, index.Len())
	for row := range people {
		people[row] = score.PersonOf(index, row)
	}
	return longTable{run: run, ofPairs: true}.write(ctx, out, run.withCellAndFold(
		textColumn("path1", paths, byPlace(func(r *testRange, place int) int32 { return index.PathsOf(r.fold.Pairs[place])[0] })),
		textColumn("path2", paths, byPlace(func(r *testRange, place int) int32 { return index.PathsOf(r.fold.Pairs[place])[1] })),
		boolColumn("same", func(r *testRange, place int) bool { return r.fold.Pairs[place].Same }),
		scoreColumn(),
		boolColumn("predicted", func(r *testRange, place int) bool { return r.outcome.Predicted[place] == 1 }),
		intColumn("person1", byPlace(func(r *testRange, place int) int32 { return people[r.fold.Pairs[place].A] })),
		intColumn("person2", byPlace(func(r *testRange, place int) int32 { return people[r.fold.Pairs[place].B] }))))
}

// longTable has a row for each test of the splits that have pairs, or else of those that have none.
type longTable struct {
	run     *finishedRun
	ofPairs bool
}

func (t longTable) write(ctx context.Context, out io.Writer, columns []testColumn) error {
	run := t.run
	schema := table.Schema{Metadata: map[string]string{"dataset": run.Data.Name, "format": "1"}}
	tests := 0
	for _, c := range run.cells {
		for _, f := range run.SplitOf(c).Outer {
			tests += len(f.Test) + len(f.Pairs)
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
	var batch []testRange
	room := rowsPerBatch
	flush := func() error {
		values := make([]table.Values, len(columns))
		for i, c := range columns {
			values[i] = c.values(batch)
		}
		batch, room = batch[:0], rowsPerBatch
		if err := ctx.Err(); err != nil {
			return err
		}
		return w.Write(values...)
	}
	for r := range t.testedFolds(ctx) {
		for r.hi < len(r.outcome.Rank) {
			r.lo, r.hi = r.hi, min(r.hi+room, len(r.outcome.Rank))
			batch = append(batch, r)
			room -= r.hi - r.lo
			if room > 0 {
				continue
			}
			if err := flush(); err != nil {
				return err
			}
		}
	}
	if err := flush(); err != nil {
		return err
	}
	return w.Close()
}

// testedFolds gives an empty range at the start of each fold of the table, cell by cell.
// A cell that failed has none.
func (t longTable) testedFolds(ctx context.Context) iter.Seq[testRange] {
	run := t.run
	return func(yield func(testRange) bool) {
		for i, c := range run.cells {
			split := run.SplitOf(c)
			if split.TestsPairs() != t.ofPairs {
				continue
			}
			pooled, err := Pool(ctx, run.Schedule, split, SameCell(c))
			run.unwritten[i] = err
			before := 0
			for number, outcome := range pooled.Outcomes {
				if outcome == nil {
					continue
				}
				if !yield(testRange{cell: i, number: number, fold: split.Outer[number], outcome: outcome, before: before}) {
					return
				}
				before += len(outcome.Rank)
			}
		}
	}
}
