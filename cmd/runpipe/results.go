package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize/english"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline"
	"example.com/runpipe/pipeline/result"
)

const (
	maxRows        = 24 // of a results table; a longer grid gets a digest
	digestRows     = 10
	detailedSplits = 3 // whose top cells get figures beyond the table
)

func datasetLine(d pipeline.Dataset) string {
	line := fmt.Sprintf("%s: %s of %s", d.Name, english.Plural(d.Images, "image", ""), english.Plural(d.Classes, "person", "people"))
	if d.Width > 0 {
		line += fmt.Sprintf(", %dx%d", d.Width, d.Height)
	}
	if d.Synthetic {
		line += ", synthetic"
	}
	if len(d.Skipped) > 0 {
		line += fmt.Sprintf(" (%s left out)", english.Plural(len(d.Skipped), "path", ""))
	}
	return line
}

func printResults(con *console, r *pipeline.Results) {
	cells := slice.Map(r.Cells, func(c pipeline.Result) pipeline.Cell { return c.Cell })
	layout, shown := newCellLayout(cells), r.Cells
	con.printf("%s\n", datasetLine(r.Dataset))
	con.paragraph("%s\n", layout.others(cells[0], fmt.Sprintf("%dx%d", r.Dataset.Width, r.Dataset.Height)))
	rankings := result.Rank(r.Cells)
	if len(shown) > maxRows {
		shown = digest(r.Cells, rankings)
	}
	printCells(con, layout, shown)
	if len(shown) < len(r.Cells) {
		con.paragraph("\nThese are the best %d of %d cells; results.csv has them all.", len(shown), len(r.Cells))
	}
	printGuessers(con, layout, shown)
	for _, ranking := range slice.First(rankings, detailedSplits) {
		top := r.Cells[ranking.Places[0]]
		name := layout.name(top.Cell)
		if top.Pairs != nil {
			printPairFigures(con, name, top)
		}
		printRates(con, name, top)
		printSlices(con, name, top)
	}
	for _, s := range r.AllSelections() {
		printSelection(con, layout, s)
	}
	if r.Selected == nil && len(r.Cells) > 2*len(group.By(r.Cells, pipeline.Result.Test)) {
		con.paragraph("\nThe top row was picked by its own test images, so it is no estimate of accuracy on new ones. --select gives that.")
	}
	con.printf("\nReport: %s\n", filepath.Join(r.Out, "report.html"))
}

// digest picks, for each split, the best cell of each method and then the best of the rest.
func digest(cells []pipeline.Result, rankings []result.Ranking) (picked []pipeline.Result) {
	for _, r := range rankings {
		room := max(1, digestRows/len(rankings))
		chosen := slice.First(slice.Distinct(slices.Concat(r.Leaders, r.Places)), room)
		inOrder := slice.Filter(r.Places, func(place int) bool { return slices.Contains(chosen, place) })
		picked = append(picked, slice.Pick(cells, inOrder)...)
	}
	if picked == nil { // Every cell failed.
		return cells[:digestRows]
	}
	return picked
}

func printSelection(con *console, layout cellLayout, s *pipeline.Selection) {
	if s.Caveat != "" {
		con.paragraph("\n--select has no figure to report for %s. %s", s.Test(), s.Caveat)
	}
	if s.Summary == nil {
		return // the caveat or the run's error says why
	}
	counts := fmt.Sprintf("%d of %d", s.Correct, s.Tested)
	if s.Unscored > 0 {
		counts += fmt.Sprintf(", with %d more unscored", s.Unscored)
	}
	figure := fmt.Sprintf("%.2f%% (%s; 95%% interval %.1f - %.1f)", 100*s.Accuracy, counts, 100*s.Low, 100*s.High)
	if s.Caveat != "" {
		con.paragraph("\nThe choices that it could make give %s.\n", figure)
	} else {
		con.paragraph("\nChosen inside each training fold of %s: %s. Report this figure, not the top row's.\n", s.Test(), figure)
	}
	rows := [][]string{slices.Concat([]string{"fold"}, layout.header(), []string{"inside the fold"})}
	for _, choice := range slice.First(s.Choices, maxRows) {
		fold, inside := cmp.Or(choice.FoldName, fmt.Sprint(choice.Fold)), fmt.Sprintf("%.2f%%", 100*choice.InnerAccuracy)
		rows = append(rows, slices.Concat([]string{fold}, layout.row(choice.Cell), []string{inside}))
	}
	con.table(rows)
	if more := len(s.Choices) - maxRows; more > 0 {
		con.printf("and %d more folds; --json lists them all\n", more)
	}
}
