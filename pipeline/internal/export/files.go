package export

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
)

// valuesPerBatch bounds the numbers that an export holds beyond what it reads from.
const valuesPerBatch = 1 << 21

// writeFold writes one fold's rows, without mirrored copies.
func (x *exporter) writeFold(ctx context.Context, f *plan.Fold, number int, path string) error {
	values, err := x.source(ctx, f)
	if err != nil {
		return err
	}
	rows := slices.Sorted(slices.Values(slices.Concat(f.Train, f.Test)))
	first, err := values(rows[:1])
	if err != nil {
		return err
	}
	names, metadata := x.NameRows(rows, f), x.metadata()
	if x.split {
		metadata["fold"] = strconv.Itoa(number)
		if f.Untested() { // every fold's table has the same columns
			names.Roles = slices.Repeat([]string{"train"}, len(rows))
		}
	}
	stream := func(write func(*table.Features) error) error {
		step := max(1, valuesPerBatch/max(first.Cols, 1))
		for lo := 0; lo < len(rows); lo += step {
			hi := min(lo+step, len(rows))
			batch := table.Features{Paths: names.Paths[lo:hi], Labels: names.Labels[lo:hi], Metadata: metadata}
			if names.Roles != nil {
				batch.Roles = names.Roles[lo:hi]
			}
			if batch.Values, err = values(rows[lo:hi]); cmp.Or(ctx.Err(), err) != nil {
				return cmp.Or(ctx.Err(), err)
			}
			if err := write(&batch); err != nil {
				return err
			}
		}
		return nil
	}
	if x.format != table.Npy {
		return x.create(path, func(w io.Writer) error {
			out := table.NewFeatureWriter(w, x.format)
			return cmp.Or(stream(out.Write), out.Close())
		})
	}
	labels := strings.TrimSuffix(path, filepath.Ext(path)) + ".labels.csv"
	if exists(labels) && !exists(path) {
		return fmt.Errorf("%s is in the way of this export's labels; move it, or choose another name with --to", labels)
	}
	err = x.create(path, func(w io.Writer) error {
		out := table.NewNpyWriter(w, len(rows), first.Cols)
		return cmp.Or(stream(func(batch *table.Features) error { return out.Write(batch.Values) }), out.Close())
	})
	if err != nil {
		return err
	}
	names.Values = stages.NewMatrix(len(rows), 0)
	return x.create(labels, func(w io.Writer) error { return table.WriteFeatures(w, table.CSV, &names) })
}

// writeScores writes a row for each test of an image against a class. Nothing can be learned
// from scores by mistake, so all the folds go in one table.
func (x *exporter) writeScores(ctx context.Context, folds []*plan.Fold) error {
	schema := table.Schema{Metadata: x.metadata(), Columns: []table.Column{
		{Name: "fold", Type: table.Int32}, {Name: "path", Type: table.Text}, {Name: "label", Type: table.Text},
		{Name: "candidate", Type: table.Text}, {Name: "genuine", Type: table.Bool}, {Name: "score", Type: table.Float64},
	}}
	return x.create(x.To, func(w io.Writer) error {
		out, err := table.NewWriter(w, x.format, schema)
		if err != nil {
			return err
		}
		for number, f := range folds {
			if err := x.writeFoldScores(ctx, out, f, number); err != nil {
				return err
			}
			x.Log.Advance("export", "folds", 1, len(folds))
		}
		return out.Close()
	})
}

func (x *exporter) writeFoldScores(ctx context.Context, out *table.Writer, f *plan.Fold, number int) error {
	if f.Untested() {
		return nil
	}
	m, err := x.CellSteps(config.Cell{}, f).Fitted(ctx)
	if err != nil {
		return err
	}
	x.Log.Note(m.Notes()...)
	index := x.Index()
	present, _ := f.TrainingClasses()
	for probes := range slices.Chunk(f.Test, max(1, valuesPerBatch/8/len(present))) {
		evidence := stages.NewMatrix(len(probes), len(present))
		err := m.Model.Scores(ctx, m.Problem, m.Features.Find(probes), x.Grid.Specs(config.Fit), func(b fit.Batch) error {
			evidence.RowRange(b.First, b.First+b.Evidence.Rows).CopyFrom(b.Evidence)
			return nil
		})
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		n := len(evidence.Data)
		rows, labels, candidates, genuine := make([]int32, n), make([]int32, n), make([]int32, n), make([]bool, n)
		for i := range n {
			row, candidate := probes[i/len(present)], present[i%len(present)]
			rows[i], labels[i], candidates[i], genuine[i] = int32(row), int32(index.Labels[row]), int32(candidate), candidate == index.Labels[row]
		}
		err = out.Write(table.Int32s(slices.Repeat([]int32{int32(number)}, n)), table.TextsAt(index.Paths, rows),
			table.TextsAt(index.Classes, labels), table.TextsAt(index.Classes, candidates), table.Bools(genuine), table.Float64s(evidence.Data))
		if err != nil {
			return err
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
