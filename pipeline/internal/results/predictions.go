package results

import (
	"cmp"
	"context"
	"io"
	"slices"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/score"
)

// rowsPerBatch is how many rows of a long table are written at a time.
const rowsPerBatch = 1 << 12

// cellCodes is the places of a cell's size, split, prep, project and fit among the categories of their columns.
type cellCodes [config.AxisCount]int32

// predictionRows is a batch of predictions.arrow.
type predictionRows struct {
	settings                          [len(cellCodes{})][]int32
	fold, row, label, predicted, rank []int32
	score                             []float64
}

func (b *predictionRows) add(index *stages.Index, codes cellCodes, fold int, rows []int, o *score.Outcome) {
	for axis, code := range codes {
		b.settings[axis] = appendCopies(b.settings[axis], code, len(rows))
	}
	for _, row := range rows {
		b.row, b.label = append(b.row, int32(row)), append(b.label, int32(index.Labels[row]))
	}
	b.fold = appendCopies(b.fold, int32(fold), len(rows))
	b.predicted, b.rank, b.score = append(b.predicted, o.Predicted...), append(b.rank, o.Rank...), append(b.score, o.Score...)
}

func appendCopies(values []int32, value int32, n int) []int32 {
	values = slices.Grow(values, n)
	for range n {
		values = append(values, value)
	}
	return values
}

// moveTo writes the batch, and leaves it empty.
func (b *predictionRows) moveTo(w *table.Writer, index *stages.Index) error {
	var batch []table.Values
	for axis, codes := range b.settings {
		batch, b.settings[axis] = append(batch, table.Codes(codes)), codes[:0]
	}
	batch = append(batch, table.Int32s(b.fold), table.TextsAt(index.Paths, b.row), table.TextsAt(index.Classes, b.label),
		table.TextsAt(index.Classes, b.predicted), table.Float64s(b.score), table.Int32s(b.rank))
	*b = predictionRows{b.settings, b.fold[:0], b.row[:0], b.label[:0], b.predicted[:0], b.rank[:0], b.score[:0]}
	return w.Write(batch...)
}

func (g *gathering) predictionSchema() (table.Schema, []cellCodes) {
	schema := table.Schema{Metadata: map[string]string{"dataset": g.Data.Name, "format": "1"}}
	codes := make([]cellCodes, len(g.results))
	for axis, column := range resultColumns()[:len(cellCodes{})] {
		var names []string
		for code, cells := range group.By(stages.Span(0, len(codes)), func(i int) string { return column.text(&g.results[i]) }) {
			names = append(names, column.text(&g.results[cells[0]]))
			for _, i := range cells {
				codes[i][axis] = int32(code)
			}
		}
		schema.Columns = append(schema.Columns, table.Column{Name: column.name, Type: table.Category, Categories: names})
	}
	schema.Columns = append(schema.Columns,
		table.Column{Name: "fold", Type: table.Int32}, table.Column{Name: "path", Type: table.Text},
		table.Column{Name: "label", Type: table.Text}, table.Column{Name: "predicted", Type: table.Text},
		table.Column{Name: "score", Type: table.Float64}, table.Column{Name: "rank", Type: table.Int32})
	return schema, codes
}

// writePredictions writes a row for each finished cell, fold and tested image.
func (g *gathering) writePredictions(ctx context.Context, out io.Writer) error {
	schema, codes := g.predictionSchema()
	w, err := table.NewWriter(out, table.Arrow, schema)
	if err != nil {
		return err
	}
	var b predictionRows
	for i, c := range g.cells {
		for fold, f := range g.SplitOf(c).Outer {
			if f.Untested() || g.results[i].Summary == nil {
				continue
			}
			rec, err := g.Record(ctx, c, f)
			if err = cmp.Or(ctx.Err(), err); err != nil {
				return err
			}
			if b.add(g.Index(), codes[i], fold, f.Test, rec.Outcome); len(b.row) < rowsPerBatch {
				continue
			}
			if err := b.moveTo(w, g.Index()); err != nil {
				return err
			}
		}
	}
	return cmp.Or(b.moveTo(w, g.Index()), w.Close())
}
