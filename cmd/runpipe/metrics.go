package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/prose"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline"
	"example.com/runpipe/pipeline/result"
	"example.com/runpipe/stages/score"
)

// A metric is a column of percentages, under a heading as wide as its numbers. Its figure is a column of results.csv.
type metric struct{ heading, figure string }

// lesserMetrics follow the accuracy and its interval, with the most telling first.
var lesserMetrics = []metric{
	{"DIR@10%", "dir_at_far_10pct"}, {"std. error", "standard_error"}, {"  AUC", "auc"},
	{"spread", "spread"}, {"balanced", "balanced"}, {"rank-5", "rank5"}, {"  EER", "eer"},
}

// of returns the metric's figure, or nil where a result has none that is worth showing.
func (m metric) of(r pipeline.Result) *float64 {
	value := r.Figure(m.figure)
	switch {
	case math.IsNaN(value):
		return nil
	case r.Pairs != nil && (m.figure == "spread" || m.figure == "balanced"): // Papers give the standard error of pairs.
		return nil
	case r.Spread == 0 && (m.figure == "spread" || m.figure == "standard_error"): // There is one fold, or they all agree.
		return nil
	}
	return &value
}

// percentUnder writes a rate so that it ends where its column's heading does.
func percentUnder(heading string, rate *float64) string {
	if rate == nil {
		return fmt.Sprintf("%*s", len(heading), "-")
	}
	return fmt.Sprintf("%*s", len(heading), prose.Percent(*rate, 1))
}

var accuracyHeadings = []string{"accuracy", "95% interval"}

func accuracyTexts(accuracy, low, high float64) []string {
	return []string{fmt.Sprintf("%7.2f%%", 100*accuracy), fmt.Sprintf("%4.1f - %.1f", 100*low, 100*high)}
}

// printCells prints a table of percentages. It gives up the lesser columns until it fits the width.
func printCells(con *console, layout cellLayout, cells []pipeline.Result) {
	metrics := slice.Filter(lesserMetrics, func(m metric) bool {
		return slices.ContainsFunc(cells, func(c pipeline.Result) bool { return m.of(c) != nil })
	})
	rows := cellRows(layout, cells, metrics)
	for n := len(metrics) - 1; n >= 0 && tableWidth(rows) > con.width; n-- {
		rows = cellRows(layout, cells, metrics[:n])
	}
	con.table(rows)
}

func cellRows(layout cellLayout, cells []pipeline.Result, metrics []metric) [][]string {
	const unscored = "unscored"
	anyUnscored := slices.ContainsFunc(cells, func(c pipeline.Result) bool { return c.Summary != nil && c.Unscored > 0 })
	compared := len(cells) > 1 && slices.ContainsFunc(cells, func(c pipeline.Result) bool { return c.Verdict != result.Top })
	headings := slices.Clone(accuracyHeadings)
	if anyUnscored {
		headings = append(headings, unscored)
	}
	headings = append(headings, slice.Map(metrics, func(m metric) string { return m.heading })...)
	rows := [][]string{slices.Concat(layout.header(), headings, []string{"against top"})}
	for _, c := range cells {
		figures, verdict := slices.Repeat([]string{"-"}, len(headings)), "failed"
		if c.Summary != nil {
			figures, verdict = accuracyTexts(c.Accuracy, c.Low, c.High), c.Verdict
			if anyUnscored {
				figures = append(figures, fmt.Sprintf("%*d", len(unscored), c.Unscored))
			}
			figures = append(figures, slice.Map(metrics, func(m metric) string { return percentUnder(m.heading, m.of(c)) })...)
		}
		rows = append(rows, slices.Concat(layout.row(c.Cell), figures, []string{verdict}))
	}
	if !compared {
		return slice.Map(rows, func(row []string) []string { return row[:len(row)-1] })
	}
	return rows
}

// printGuessers names the cells that do no better than a guess.
func printGuessers(con *console, layout cellLayout, cells []pipeline.Result) {
	var names []string
	for _, c := range cells {
		if c.NoBetterThanGuessing {
			names = append(names, fmt.Sprintf("%s (a guess gets %.2f%%)", layout.name(c.Cell), 100*c.Guess))
		}
	}
	if names != nil {
		con.paragraph("\nNo better than always guessing the commonest answer: %s.", prose.Few(names, 3))
	}
}

// printPairFigures gives what a paper reports of a cell that was tested on pairs.
func printPairFigures(con *console, name string, c pipeline.Result) {
	if c.OfAllPairs() {
		v := c.Verification
		con.paragraph("\n%s on all %s genuine and %s impostor pairs: AUC %.4f and EER %s%%. The accuracy is on a sample of %s.",
			name, humanize.Comma(v.Genuine), humanize.Comma(v.Impostors), *c.AUC, prose.Percent(v.EER, 2), humanize.Comma(int64(c.Tested)))
		return
	}
	mean := fmt.Sprintf("%.2f%%", 100*c.Pairs.Mean)
	if c.Spread > 0 {
		mean += fmt.Sprintf(" +- %.2f (the folds' mean and its standard error)", 100*c.Pairs.StandardError)
	}
	con.paragraph("\n%s on %d pairs: %s, with AUC %.4f and EER %s%%. "+
		"Its thresholds accept %s%% of the impostor pairs (FMR) and reject %s%% of the genuine ones (FNMR).",
		name, c.Tested, mean, *c.AUC, prose.Percent(c.Verification.EER, 2),
		prose.Percent(c.Pairs.FalseAccept, 1), prose.Percent(c.Pairs.FalseReject, 1))
}

// printSlices prints a table for each column that --by names, with the worst values first.
func printSlices(con *console, name string, c pipeline.Result) {
	const accepts, rejects = "false accepts", "false rejects"
	for _, own := range group.Items(c.Slices, func(s score.Slice) string { return s.Column }) {
		column := own[0].Column
		con.paragraph("\n%s by %s, the worst first:", name, column)
		rows := [][]string{slices.Concat([]string{column}, accuracyHeadings, []string{"tested", accepts, rejects})}
		for _, s := range slice.First(own, maxRows) {
			rows = append(rows, slices.Concat([]string{s.Value}, accuracyTexts(s.Accuracy, s.Low, s.High),
				[]string{fmt.Sprintf("%6d", s.Tested), percentUnder(accepts, s.FalseAccept), percentUnder(rejects, s.FalseReject)}))
		}
		con.table(rows)
		if more := len(own) - maxRows; more > 0 {
			con.printf("and %d more values; slices.csv has them all\n", more)
		}
		printSubgroupRates(con, c, own)
	}
}
