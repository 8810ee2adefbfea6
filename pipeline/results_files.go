package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"math"
	"slices"
	"strconv"

	"example.com/runpipe/internal/table"
	"example.com/runpipe/stages/score"
)

// rowsPerBatch is how many rows of a long table are written at a time.
const rowsPerBatch = 1 << 13

// resultColumn is a column of results.csv. It has either text, or a number that may be missing.
type resultColumn struct {
	name   string
	text   func(*Result) string
	number func(*Result) *float64
}

func resultColumns() []resultColumn {
	text := func(name string, value func(*Result) string) resultColumn {
		return resultColumn{name: name, text: value}
	}
	count := func(name string, value func(*Result) int) resultColumn {
		return text(name, func(r *Result) string {
			if r.Summary == nil {
				return ""
			}
			return strconv.Itoa(value(r))
		})
	}
	number := func(name string, has func(*Result) bool, value func(*Result) *float64) resultColumn {
		return resultColumn{name: name, number: func(r *Result) *float64 {
			if r.Summary == nil || !has(r) {
				return nil
			}
			return value(r)
		}}
	}
	always := func(*Result) bool { return true }
	verified := func(r *Result) bool { return r.Verification != nil }
	openSet := func(r *Result) bool { return r.OpenSet != nil }
	return []resultColumn{
		text("size", func(r *Result) string { return r.Size }),
		text("split", func(r *Result) string { return r.Split }),
		text("prep", func(r *Result) string { return cmp.Or(r.Prep, "none") }),
		text("project", func(r *Result) string { return r.Project }),
		text("fit", func(r *Result) string { return r.Fit }),
		count("correct", func(r *Result) int { return r.Correct }),
		count("tested", func(r *Result) int { return r.Tested }),
		number("accuracy", always, func(r *Result) *float64 { return &r.Accuracy }),
		number("spread", always, func(r *Result) *float64 { return &r.Spread }),
		number("low", always, func(r *Result) *float64 { return &r.Low }),
		number("high", always, func(r *Result) *float64 { return &r.High }),
		number("balanced", always, func(r *Result) *float64 { return &r.Balanced }),
		number("rank5", always, func(r *Result) *float64 { return &r.Rank5 }),
		number("eer", verified, func(r *Result) *float64 { return &r.Verification.EER }),
		number("tar_at_far_1pct", verified, func(r *Result) *float64 { return r.Verification.TAR1 }),
		number("tar_at_far_0_1pct", verified, func(r *Result) *float64 { return r.Verification.TAR01 }),
		number("dir_at_far_10pct", openSet, func(r *Result) *float64 { return r.OpenSet.DIR10 }),
		number("dir_at_far_1pct", openSet, func(r *Result) *float64 { return r.OpenSet.DIR1 }),
		number("dims", func(r *Result) bool { return r.Dims > 0 }, func(r *Result) *float64 { return new(float64(r.Dims)) }),
		number("p_value", always, func(r *Result) *float64 { return r.PValue }),
		text("verdict", func(r *Result) string { return r.Verdict }),
		text("error", func(r *Result) string { return r.Error }),
	}
}

func (g *gathering) writeResults(path string) error {
	var schema table.Schema
	var batch []table.Values
	for _, column := range resultColumns() {
		if column.text != nil {
			texts := make([]string, len(g.results))
			for i := range texts {
				texts[i] = column.text(&g.results[i])
			}
			schema.Columns, batch = append(schema.Columns, table.Column{Name: column.name, Type: table.Text}), append(batch, table.Texts(texts))
			continue
		}
		numbers := slices.Repeat([]float64{math.NaN()}, len(g.results))
		for i := range numbers {
			if v := column.number(&g.results[i]); v != nil {
				numbers[i] = *v
			}
		}
		schema.Columns, batch = append(schema.Columns, table.Column{Name: column.name, Type: table.Float64}), append(batch, table.Float64s(numbers))
	}
	var text bytes.Buffer
	w, err := table.NewWriter(&text, table.CSV, schema)
	if err != nil {
		return err
	}
	if err := cmp.Or(w.Write(batch...), w.Close()); err != nil {
		return err
	}
	return writeIfChanged(path, text.Bytes())
}

// predictionRows is a batch of predictions.arrow.
type predictionRows struct {
	settings                          [5][]int32 // codes for the size, split, prep, project and fit
	fold, row, label, predicted, rank []int32
	score                             []float64
}

// gatherPredictions gathers the results, and on the way writes a row for each cell, fold and tested image.
// If the writing fails, the gathering goes on.
func (g *gathering) gatherPredictions(ctx context.Context, out io.Writer) error {
	schema := table.Schema{Metadata: map[string]string{"dataset": g.data.Name, "format": "1"}}
	codes := make([][5]int32, len(g.results))
	for axis, column := range resultColumns()[:5] {
		var names []string
		for code, cells := range groupBy(g.results, func(r Result) string { return column.text(&r) }) {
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
	w, writeErr := table.NewWriter(out, table.Arrow, schema)
	if writeErr != nil {
		return writeErr
	}
	var b predictionRows
	index := &g.data.Index
	flush := func() {
		var batch []table.Values
		for axis, codes := range b.settings {
			batch, b.settings[axis] = append(batch, table.Codes(codes)), codes[:0]
		}
		writeErr = cmp.Or(writeErr, w.Write(append(batch, table.Int32s(b.fold), table.TextsAt(index.Paths, b.row),
			table.TextsAt(index.Classes, b.label), table.TextsAt(index.Classes, b.predicted), table.Float64s(b.score), table.Int32s(b.rank))...))
		b = predictionRows{b.settings, b.fold[:0], b.row[:0], b.label[:0], b.predicted[:0], b.rank[:0], b.score[:0]}
	}
	err := g.gather(ctx, func(i int, outcomes []*score.Outcome) {
		for fold, f := range g.splits[g.cells[i].split].folds {
			if f.untested() {
				continue
			}
			for _, row := range f.Test {
				for axis, code := range codes[i] {
					b.settings[axis] = append(b.settings[axis], code)
				}
				b.fold, b.row, b.label = append(b.fold, int32(fold)), append(b.row, int32(row)), append(b.label, int32(index.Labels[row]))
			}
			o := outcomes[fold]
			b.predicted, b.rank, b.score = append(b.predicted, o.Predicted...), append(b.rank, o.Rank...), append(b.score, o.Score...)
			if len(b.row) >= rowsPerBatch {
				flush()
			}
		}
	})
	flush()
	return cmp.Or(err, writeErr, w.Close())
}
