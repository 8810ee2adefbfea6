package results

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strconv"

	"example.com/runpipe/internal/table"
)

// csvColumn is a column of a file whose rows are Rs. It has either text, or a number that may be missing.
type csvColumn[R any] struct {
	name   string
	text   func(*R) string
	number func(*R) *float64
}

type resultColumn = csvColumn[Result]

// cellColumns returns the columns that name a cell, in every file of results. Only a run that spoils its test images has the last.
func (run *finishedRun) cellColumns() []resultColumn {
	columns := []resultColumn{
		{name: "size", text: func(r *Result) string { return r.Size }},
		{name: "split", text: func(r *Result) string { return r.Split }},
		{name: "prep", text: func(r *Result) string { return cmp.Or(r.Prep, "none") }},
		{name: "project", text: func(r *Result) string { return r.Project }},
		{name: "fit", text: func(r *Result) string { return r.Fit }},
	}
	if run.Grid.Degrades() {
		columns = append(columns, resultColumn{name: "degrade", text: func(r *Result) string { return r.Degrade }})
	}
	return columns
}

// figureColumns returns the columns of results.csv that say how a cell did.
func figureColumns() []resultColumn {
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
	ofPairs := func(r *Result) bool { return r.Pairs != nil }
	openSet := func(r *Result) bool { return r.OpenSet != nil }
	return []resultColumn{
		count("correct", func(r *Result) int { return r.Correct }),
		count("tested", func(r *Result) int { return r.Tested }),
		number("accuracy", always, func(r *Result) *float64 { return &r.Accuracy }),
		number("spread", always, func(r *Result) *float64 { return &r.Spread }),
		number("low", always, func(r *Result) *float64 { return &r.Low }),
		number("high", always, func(r *Result) *float64 { return &r.High }),
		number("balanced", always, func(r *Result) *float64 { return &r.Balanced }),
		number("rank5", func(r *Result) bool { return !ofPairs(r) }, func(r *Result) *float64 { return &r.Rank5 }),
		number("eer", verified, func(r *Result) *float64 { return &r.Verification.EER }),
		number("tar_at_far_1pct", verified, func(r *Result) *float64 { return r.Verification.TAR1 }),
		number("tar_at_far_0_1pct", verified, func(r *Result) *float64 { return r.Verification.TAR01 }),
		number("dir_at_far_10pct", openSet, func(r *Result) *float64 { return r.OpenSet.DIR10 }),
		number("dir_at_far_1pct", openSet, func(r *Result) *float64 { return r.OpenSet.DIR1 }),
		number("dims", func(r *Result) bool { return r.Dims > 0 }, func(r *Result) *float64 { return new(float64(r.Dims)) }),
		number("p_value", always, func(r *Result) *float64 { return r.PValue }),
		text("verdict", func(r *Result) string { return r.Verdict }),
		text("error", func(r *Result) string { return r.Error }),
		number("guess", always, func(r *Result) *float64 { return &r.Guess }),
		number("auc", ofPairs, func(r *Result) *float64 { return r.AUC }),
		number("mean", ofPairs, func(r *Result) *float64 { return &r.Pairs.Mean }),
		number("standard_error", ofPairs, func(r *Result) *float64 { return &r.Pairs.StandardError }),
		number("false_accept", ofPairs, func(r *Result) *float64 { return &r.Pairs.FalseAccept }),
		number("false_reject", ofPairs, func(r *Result) *float64 { return &r.Pairs.FalseReject }),
	}
}

// writeSelections writes what --select got on each split, in the columns of the cells' results.
func (run *finishedRun) writeSelections(path string) error {
	if len(run.selections) == 0 {
		return nil
	}
	results := make([]Result, len(run.selections))
	for i, s := range run.selections {
		results[i] = Result{Cell: Cell{Split: s.Split, Degrade: s.Degrade}, Summary: s.Summary, Error: s.Error}
		if s.Caveat != "" { // its figure is not one to put in a table
			results[i].Summary, results[i].Error = nil, s.Caveat
		}
	}
	return run.writeResults(path, results)
}

func (run *finishedRun) writeResults(path string, results []Result) error {
	columns := append(slices.Concat(run.cellColumns(), figureColumns()),
		resultColumn{name: "dataset", text: func(*Result) string { return run.Data.Name }},
		resultColumn{name: "name", text: func(*Result) string { return run.Name }})
	return writeCSV(path, columns, results)
}

func writeCSV[R any](path string, columns []csvColumn[R], rows []R) error {
	var schema table.Schema
	var batch []table.Values
	for _, column := range columns {
		if column.text != nil {
			texts := make([]string, len(rows))
			for i := range texts {
				texts[i] = column.text(&rows[i])
			}
			schema.Columns, batch = append(schema.Columns, table.Column{Name: column.name, Type: table.Text}), append(batch, table.Texts(texts))
			continue
		}
		numbers := slices.Repeat([]float64{math.NaN()}, len(rows))
		for i := range numbers {
			if v := column.number(&rows[i]); v != nil {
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
