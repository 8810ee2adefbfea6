package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"example.com/runpipe/pipeline"
	"example.com/runpipe/stages/score"
)

const (
	maxRows    = 24 // of a results table; a longer grid gets a digest
	digestRows = 10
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
		line += fmt.Sprintf(" (%s left out)", english.Plural(len(d.Skipped), "file", ""))
	}
	return line
}

// cellColumns are the settings that tell cells apart.
var cellColumns = []struct {
	name  string
	value func(pipeline.Cell) string
}{
	{"size", func(c pipeline.Cell) string { return c.Size }},
	{"split", func(c pipeline.Cell) string { return c.Split }},
	{"prep", func(c pipeline.Cell) string { return cmp.Or(c.Prep, "none") }},
	{"project", func(c pipeline.Cell) string { return c.Project }},
	{"fit", func(c pipeline.Cell) string { return c.Fit }},
}

// cellLayout shows the settings that vary in columns, and those that do not in one line above them.
type cellLayout struct {
	columns  []int
	constant []string
}

func newCellLayout(r *pipeline.Results) (l cellLayout) {
	for i, column := range cellColumns {
		first := column.value(r.Cells[0].Cell)
		varies := slices.ContainsFunc(r.Cells, func(c pipeline.Result) bool { return column.value(c.Cell) != first })
		switch {
		case varies || column.name == "fit" && len(l.columns) == 0:
			l.columns = append(l.columns, i)
		case !slices.Contains([]string{"none", "native", fmt.Sprintf("%dx%d", r.Dataset.Width, r.Dataset.Height)}, first):
			l.constant = append(l.constant, column.name+" "+first)
		}
	}
	return l
}

func (l cellLayout) header() (names []string) {
	for _, i := range l.columns {
		names = append(names, cellColumns[i].name)
	}
	return names
}

func (l cellLayout) row(c pipeline.Cell) (values []string) {
	for _, i := range l.columns {
		values = append(values, cellColumns[i].value(c))
	}
	return values
}

func printResults(con *console, r *pipeline.Results) {
	layout, shown := newCellLayout(r), r.Cells
	con.printf("%s\n", datasetLine(r.Dataset))
	con.paragraph("%s\n", strings.Join(layout.constant, ", "))
	if len(shown) > maxRows {
		shown = digest(r.Cells)
	}
	printCells(con, layout, shown, len(r.Cells) > 1)
	if len(shown) < len(r.Cells) {
		con.paragraph("\nThese are the best %d of %d cells; results.csv has them all.", len(shown), len(r.Cells))
	}
	selections := r.Selections
	if selections == nil && r.Selected != nil {
		selections = []*pipeline.Selection{r.Selected}
	}
	for _, s := range selections {
		printSelection(con, layout, s)
	}
	if r.Selected == nil && len(bySplit(r.Cells)[0]) > 2 {
		con.paragraph("\nThe top row was picked by its own test images, so it is no estimate of accuracy on new ones. --select gives that.")
	}
	con.printf("\nReport: %s\n", filepath.Join(r.Out, "report.html"))
}

// printCells prints a table of percentages. It gives up the lesser columns until it fits the width.
func printCells(con *console, layout cellLayout, cells []pipeline.Result, compared bool) {
	type metric struct {
		name  string
		value func(*score.Summary) string
	}
	metrics := []metric{
		{"accuracy", func(s *score.Summary) string { return fmt.Sprintf("%7.2f%%", 100*s.Accuracy) }},
		{"95% interval", func(s *score.Summary) string { return fmt.Sprintf("%5.1f -%5.1f", 100*s.Low, 100*s.High) }},
		{"spread", func(s *score.Summary) string { return fmt.Sprintf("%6.1f", 100*s.Spread) }},
		{"balanced", func(s *score.Summary) string { return fmt.Sprintf("%8.1f", 100*s.Balanced) }},
		{"rank-5", func(s *score.Summary) string { return fmt.Sprintf("%6.1f", 100*s.Rank5) }},
		{"  EER", equalErrorText},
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

func tableWidth(rows [][]string) int {
	width := -2
	for column := range rows[0] {
		widest := slices.MaxFunc(rows, func(a, b []string) int { return len(a[column]) - len(b[column]) })
		width += len(widest[column]) + 2
	}
	return width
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

func bySplit(cells []pipeline.Result) (groups [][]pipeline.Result) {
	for _, c := range cells {
		i := slices.IndexFunc(groups, func(g []pipeline.Result) bool { return g[0].Split == c.Split })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], c)
	}
	return groups
}

// digest picks, for each split, the best cell of each method and then the best of the rest.
func digest(cells []pipeline.Result) (picked []pipeline.Result) {
	groups := bySplit(cells)
	room := max(1, digestRows/len(groups))
	for _, group := range groups {
		accuracy := func(c pipeline.Result) float64 { return cmp.Or(c.Summary, &score.Summary{Accuracy: -1}).Accuracy }
		bestFirst := func(a, b pipeline.Result) int { return cmp.Compare(accuracy(b), accuracy(a)) }
		slices.SortStableFunc(group, bestFirst)
		var leaders, rest []pipeline.Result
		seen := map[string]bool{}
		for _, c := range group {
			if method := methodName(c.Project) + " " + methodName(c.Fit); seen[method] {
				rest = append(rest, c)
			} else {
				seen[method], leaders = true, append(leaders, c)
			}
		}
		chosen := append(leaders, rest...)[:min(room, len(group))]
		slices.SortStableFunc(chosen, bestFirst)
		picked = append(picked, chosen...)
	}
	return picked
}

func methodName(text string) string {
	name, _, _ := strings.Cut(text, ":")
	return name
}

func printSelection(con *console, layout cellLayout, s *pipeline.Selection) {
	if s.Summary == nil {
		return // the run's error says why
	}
	con.paragraph("\nChosen inside each training fold of %s: %.2f%% (%d of %d; 95%% interval %.1f - %.1f). Report this figure, not the top row's.\n",
		s.Split, 100*s.Accuracy, s.Correct, s.Tested, 100*s.Low, 100*s.High)
	rows := [][]string{slices.Concat([]string{"fold"}, layout.header(), []string{"inside the fold"})}
	for _, choice := range s.Choices[:min(len(s.Choices), maxRows)] {
		rows = append(rows, slices.Concat([]string{fmt.Sprint(choice.Fold)}, layout.row(choice.Cell), []string{fmt.Sprintf("%.2f%%", 100*choice.InnerAccuracy)}))
	}
	con.table(rows)
	if more := len(s.Choices) - maxRows; more > 0 {
		con.printf("and %d more folds; --json lists them all\n", more)
	}
}
