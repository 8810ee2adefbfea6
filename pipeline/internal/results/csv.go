package results

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/internal/runfiles"
	"example.com/runpipe/pipeline/result"
	"example.com/runpipe/stages/score"
)

// axes names the columns that tell the cells apart, in every file of results. Only a run that spoils its test images has the last.
func (run *finishedRun) axes() []string {
	if run.Grid.Degrades() {
		return result.Axes
	}
	return result.Axes[:len(result.Axes)-1]
}

func (run *finishedRun) writeResults(path string, results []result.Result) error {
	return writeCSV(run.folder, path, resultColumns(run), results)
}

// resultColumns returns the columns of results.csv. New ones go last, so that the others keep their places.
func resultColumns(run *finishedRun) *table.RowLayout[result.Result] {
	var layout table.RowLayout[result.Result]
	addCount := func(name string, count func(*score.Summary) int) {
		layout.AddText(name, func(r result.Result) string {
			if r.Summary == nil {
				return ""
			}
			return strconv.Itoa(count(r.Summary))
		})
	}
	addFigures := func(names ...string) {
		for _, name := range names {
			layout.AddNumber(name, func(r result.Result) float64 { return r.Figure(name) })
		}
	}
	addAxes(&layout, run, func(r result.Result) result.Cell { return r.Cell })
	addCount("correct", func(s *score.Summary) int { return s.Correct })
	addCount("tested", func(s *score.Summary) int { return s.Tested })
	addFigures("accuracy", "spread", "low", "high", "balanced", "rank5", "eer", "tar_at_far_1pct", "tar_at_far_0_1pct")
	addFigures("dir_at_far_10pct", "dir_at_far_1pct", "dims", "p_value")
	layout.AddText("verdict", func(r result.Result) string { return r.Verdict })
	layout.AddText("error", func(r result.Result) string { return r.Error })
	addFigures("guess", "auc", "mean", "standard_error", "false_accept", "false_reject")
	layout.AddText("dataset", func(result.Result) string { return run.Data.Name })
	layout.AddText("name", func(result.Result) string { return run.Name })
	addCount("unscored", func(s *score.Summary) int { return s.Unscored })
	addFigures("features")
	return &layout
}

// writeSelections writes what --select got on each split, in the columns of the cells' results.
// A last column has FOLD:ROW for each choice, where the rows of results.csv count from 0.
func (run *finishedRun) writeSelections(path string) error {
	if len(run.selections) == 0 {
		return nil
	}
	results := make([]result.Result, len(run.selections))
	chosen := map[string][]string{} // by test
	for i, s := range run.selections {
		for _, choice := range s.Choices {
			row := slices.IndexFunc(run.results, func(r result.Result) bool { return r.Cell == choice.Cell })
			chosen[s.Test()] = append(chosen[s.Test()], fmt.Sprintf("%d:%d", choice.Fold, row))
		}
		results[i] = result.Result{Cell: result.Cell{Split: s.Split, Degrade: s.Degrade}, Summary: s.Summary, Error: s.Error}
		if s.Caveat != "" { // Its figure is not one to put in a table.
			results[i].Summary, results[i].Error = nil, s.Caveat
		}
	}
	layout := resultColumns(run)
	layout.AddText("chosen", func(r result.Result) string { return strings.Join(chosen[r.Test()], " ") })
	return writeCSV(run.folder, path, layout, results)
}

// writeSlices writes slices.csv, which has a row for each cell and subgroup.
func (run *finishedRun) writeSlices(path string) error {
	type row struct {
		cell result.Cell
		score.Slice
	}
	var layout table.RowLayout[row]
	addAxes(&layout, run, func(r row) result.Cell { return r.cell })
	layout.AddText("column", func(r row) string { return r.Column })
	layout.AddText("value", func(r row) string { return r.Value })
	layout.AddText("correct", func(r row) string { return strconv.Itoa(r.Correct) })
	layout.AddText("tested", func(r row) string { return strconv.Itoa(r.Tested) })
	layout.AddNumber("accuracy", func(r row) float64 { return r.Accuracy })
	layout.AddNumber("low", func(r row) float64 { return r.Low })
	layout.AddNumber("high", func(r row) float64 { return r.High })
	layout.AddNumber("false_accept", func(r row) float64 { return orNaN(r.FalseAccept) })
	layout.AddNumber("false_reject", func(r row) float64 { return orNaN(r.FalseReject) })

	var rows []row
	for _, r := range run.results {
		for _, s := range r.Slices {
			rows = append(rows, row{r.Cell, s})
		}
	}
	return writeCSV(run.folder, path, &layout, rows)
}

func orNaN(number *float64) float64 {
	if number == nil {
		return math.NaN()
	}
	return *number
}

func writeCSV[R any](folder *runfiles.Writer, path string, layout *table.RowLayout[R], rows []R) error {
	var text bytes.Buffer
	if err := layout.WriteCSV(&text, rows); err != nil {
		return err
	}
	return folder.WriteBytes(path, text.Bytes())
}
