package main

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/prose"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline"
	"example.com/runpipe/stages/score"
)

// printRates prints a cell's operating points.
func printRates(con *console, name string, c pipeline.Result) {
	for _, rates := range group.Items(c.Rates, func(r score.Rate) string { return r.Kind }) {
		first, against, accepted := rates[0], "impostor pairs", "true accepts"
		if first.Kind == score.OfStrangers {
			against, accepted = "strangers", "named rightly"
		}
		falseAccept, falseReject := first.ErrorNames()
		// The name does not come first, since scripts find a classifier's row of results by how it starts.
		con.paragraph("\nThresholds of %s for rates of false accepts (%s) in %s %s:",
			name, falseAccept, humanize.Comma(first.Impostors), against)
		rows := [][]string{{"at", "threshold", falseAccept + " reached", accepted, "95% interval", falseReject}}
		for _, r := range rates {
			rows = append(rows, []string{
				score.FormatRate(r.At), fmt.Sprintf("%.5g", r.Threshold), fmt.Sprintf("%.3g", r.FalseAccept), percentOrDash(&r.TrueAccept),
				prose.Percent(r.Low, 1) + " - " + prose.Percent(r.High, 1), percentOrDash(r.FalseRejects()),
			})
		}
		con.table(rows)
	}
}

func percentOrDash(share *float64) string {
	if share == nil {
		return "-"
	}
	return prose.Percent(*share, 2) + "%"
}

// printSubgroupRates prints the subgroups of one column at the operating points that tell them apart best.
func printSubgroupRates(con *console, c pipeline.Result, subgroups []score.Slice) {
	column := subgroups[0].Column
	for _, point := range score.Telling(c.Rates) {
		falseAccept, falseReject := point.ErrorNames()
		con.paragraph("\nAt the threshold for an %s of %s in all, with impostors from the same subgroup:",
			falseAccept, score.FormatRate(point.At))
		rows := [][]string{{column, "false accepts (" + falseAccept + ")", "out of", "false rejects (" + falseReject + ")", "out of"}}
		for _, s := range slice.First(subgroups, maxRows) {
			r := s.RateAt(point)
			if r.Genuine+r.Impostors == 0 {
				continue
			}
			rows = append(rows, []string{
				s.Value, percentOrDash(r.FalseAccepts()), humanize.Comma(r.Impostors),
				percentOrDash(r.FalseRejects()), humanize.Comma(r.Genuine),
			})
		}
		con.table(rows)
		if gap := score.DescribeGap(c.Gaps, column, point); gap != "" {
			con.paragraph("%s", gap)
		}
	}
}
