package main

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/runpipe/pipeline"
	"example.com/runpipe/stages/score"
)

// printCells prints a table of percentages. It gives up the lesser columns until it fits the width.
func printCells(con *console, layout cellLayout, cells []pipeline.Result, compared bool) {
	type metric struct {
		name  string
		value func(*score.Summary) string
	}
	metrics := []metric{
		{"accuracy", func(s *score.Summary) string { return fmt.Sprintf("%7.2f%%", 100*s.Accuracy) }},
		{"95% interval", func(s *score.Summary) string { return fmt.Sprintf("%4.1f - %.1f", 100*s.Low, 100*s.High) }},
		{"spread", func(s *score.Summary) string { return fmt.Sprintf("%6.1f", 100*s.Spread) }},
		{"balanced", func(s *score.Summary) string { return fmt.Sprintf("%8.1f", 100*s.Balanced) }},
		{"rank-5", func(s *score.Summary) string { return fmt.Sprintf("%6.1f", 100*s.Rank5) }},
		{"  EER", equalErrorText},
	}
	if !slices.ContainsFunc(cells, func(c pipeline.Result) bool { return c.Summary != nil && c.Spread > 0 }) {
		metrics = slices.Delete(metrics, 2, 3) // one fold has no spread
	}
	if slices.ContainsFunc(cells, func(c pipeline.Result) bool { return c.Summary != nil && c.OpenSet != nil }) {
		metrics = slices.Insert(metrics, 2, metric{"DIR@10%", detectionText})
	}
	for {
		rows := [][]string{layout.header()}
		for _, c := range cells {
			rows = append(rows, layout.row(c.Cell))
		}
		for _, m := range metrics {
			rows[0] = append(rows[0], m.name)
			for i, c := range cells {
				text := "-"
				if c.Summary != nil {
					text = m.value(c.Summary)
				}
				rows[i+1] = append(rows[i+1], text)
			}
		}
		if compared {
			rows[0] = append(rows[0], "against top")
			for i, c := range cells {
				rows[i+1] = append(rows[i+1], cmp.Or(c.Verdict, "failed"))
			}
		}
		if len(metrics) == 2 || tableWidth(rows) <= con.width {
			con.table(rows)
			return
		}
		metrics = metrics[:len(metrics)-1]
	}
}

func equalErrorText(s *score.Summary) string {
	if s.Verification == nil {
		return "    -"
	}
	return fmt.Sprintf("%5.1f", 100*s.Verification.EER)
}

func detectionText(s *score.Summary) string {
	if s.OpenSet == nil || s.OpenSet.DIR10 == nil {
		return "      -"
	}
	return fmt.Sprintf("%7.1f", 100**s.OpenSet.DIR10)
}
