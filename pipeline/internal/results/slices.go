package results

import (
	"strconv"

	"example.com/runpipe/stages/score"
)

// sliceRow is a row of slices.csv: one cell on one subgroup.
type sliceRow struct {
	result *Result
	*score.Slice
}

func (run *finishedRun) writeSlices(path string) error {
	var columns []csvColumn[sliceRow]
	text := func(name string, value func(*sliceRow) string) {
		columns = append(columns, csvColumn[sliceRow]{name: name, text: value})
	}
	number := func(name string, value func(*sliceRow) *float64) {
		columns = append(columns, csvColumn[sliceRow]{name: name, number: value})
	}
	for _, setting := range run.cellColumns() {
		text(setting.name, func(r *sliceRow) string { return setting.text(r.result) })
	}
	text("column", func(r *sliceRow) string { return r.Column })
	text("value", func(r *sliceRow) string { return r.Value })
	text("correct", func(r *sliceRow) string { return strconv.Itoa(r.Correct) })
	text("tested", func(r *sliceRow) string { return strconv.Itoa(r.Tested) })
	number("accuracy", func(r *sliceRow) *float64 { return &r.Accuracy })
	number("low", func(r *sliceRow) *float64 { return &r.Low })
	number("high", func(r *sliceRow) *float64 { return &r.High })
	number("false_accept", func(r *sliceRow) *float64 { return r.FalseAccept })
	number("false_reject", func(r *sliceRow) *float64 { return r.FalseReject })

	var rows []sliceRow
	for i := range run.results {
		for j := range run.results[i].Slices {
			rows = append(rows, sliceRow{&run.results[i], &run.results[i].Slices[j]})
		}
	}
	return writeCSV(path, columns, rows)
}
