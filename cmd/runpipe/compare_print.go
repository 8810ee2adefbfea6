package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"

	"example.com/runpipe/internal/prose"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline/runs"
)

func printComparison(con *console, c *runs.Comparison) {
	head := func(side string, r *runs.Run) []string {
		return []string{side, cmp.Or(r.Name, "-"), r.Dataset, r.Time.Format(timeLayout), fromHere(r.Folder)}
	}
	con.table([][]string{head("A:", c.A), head("B:", c.B)})
	con.printf("\n")
	printChanges(con, c)

	name, shown := cellNamer(c), slices.Clone(c.Cells)
	byDrop := func(a, b runs.CellChange) int { return cmp.Compare(worstLoss(b), worstLoss(a)) }
	if len(shown) > maxRows {
		slices.SortStableFunc(shown, byDrop)
		shown = shown[:maxRows]
	}
	printCellChanges(con, shown, len(c.Cells), name)
	printFigureChanges(con, shown, name)
	printFew(con, "\nFailed in B", slice.Map(c.Broken, name))
	printFew(con, "\nOnly in A", slice.Map(c.OnlyA, name))
	printFew(con, "\nOnly in B", slice.Map(c.OnlyB, name))

	const mostListed = 3
	slices.SortStableFunc(shown, byDrop)
	changed := slices.DeleteFunc(shown, func(cell runs.CellChange) bool { return cell.Gained+cell.Lost == 0 })
	for _, cell := range slice.First(changed, mostListed) {
		con.printf("\n")
		printFew(con, "Lost by "+name(cell.Cell), cell.LostPaths)
		printFew(con, "Gained by "+name(cell.Cell), cell.GainedPaths)
	}
}

// worstLoss returns the most points that a cell lost in any gated figure.
func worstLoss(cell runs.CellChange) float64 {
	worst := math.Inf(-1)
	for _, f := range cell.Figures {
		if f.Gated {
			worst = max(worst, f.Loss)
		}
	}
	return worst
}

// printFigureChanges prints the figures other than the accuracy, which has its own table.
func printFigureChanges(con *console, shown []runs.CellChange, name func(runs.Cell) string) {
	rows := [][]string{{"cell", "figure", "A", "B", "change", ""}}
	for _, cell := range shown {
		label := name(cell.Cell)
		for _, f := range cell.Figures {
			if f.Metric == runs.Accuracy.Name {
				continue
			}
			remark := ""
			if f.Loss > 0 {
				remark = "worse"
			}
			change := runs.Percent(f.B-f.A, 2)
			if f.B >= f.A {
				change = "+" + change
			}
			rows = append(rows, []string{label, f.Metric, runs.Percent(f.A, 2) + "%", runs.Percent(f.B, 2) + "%", change, remark})
			label = ""
		}
	}
	if len(rows) > 1 {
		con.paragraph("\nThe other figures, each on all of its run's tests:")
		con.table(rows)
	}
}

// printCellChanges prints the table of the cells that are shown, out of so many that both runs have.
func printCellChanges(con *console, shown []runs.CellChange, total int, name func(runs.Cell) string) {
	rows := [][]string{{"cell", "common", "A", "B", "change", "gained", "lost", "p-value"}}
	for _, cell := range shown {
		rows = append(rows, []string{
			name(cell.Cell), fmt.Sprint(cell.Common), fmt.Sprintf("%.2f%%", 100*cell.A), fmt.Sprintf("%.2f%%", 100*cell.B),
			fmt.Sprintf("%+.2f", 0-cell.Drop()), fmt.Sprint(cell.Gained), fmt.Sprint(cell.Lost), pValueText(cell.PValue),
		})
	}
	if len(shown) > 0 {
		con.printf("\n")
		con.table(rows)
	}
	if len(shown) < total {
		con.paragraph("\nThese are the %d of %d cells that fell most; --json has them all.", len(shown), total)
	}
	if i := slices.IndexFunc(shown, func(cell runs.CellChange) bool { return cell.Groups > 0 }); i >= 0 {
		con.paragraph("\nThe test counts %s, not their images.", english.Plural(shown[i].Groups, "group", ""))
	}
}

func pValueText(p float64) string {
	if p < 0.0001 {
		return "<0.0001"
	}
	return fmt.Sprintf("%.2g", p)
}

// printChanges says how the two runs' settings and data differ.
func printChanges(con *console, c *runs.Comparison) {
	if len(c.Settings) == 0 {
		con.printf("The settings are the same.\n")
	} else {
		rows := [][]string{{"setting", "A", "B"}}
		for _, s := range c.Settings {
			rows = append(rows, []string{s.Key, cmp.Or(s.A, "-"), cmp.Or(s.B, "-")})
		}
		con.table(rows)
		con.printf("\n")
	}
	d := c.Data
	printFew(con, "Tested only in A", d.OnlyA)
	printFew(con, "Tested only in B", d.OnlyB)
	printFew(con, "Labelled otherwise in B", d.Relabelled)
	switch {
	case d.Unexplained:
		con.paragraph("The same paths were tested, but the data differs: an image or a row of features was changed, " +
			"the training images are others, or another release of runpipe read them.")
	case len(d.OnlyA)+len(d.OnlyB)+len(d.Relabelled) == 0:
		con.printf("The same paths were tested.\n")
	}
}

// printFew prints the first few of some names under a heading, and nothing if there are none.
func printFew(con *console, heading string, names []string) {
	const mostBytes = 240 // three lines, which a few pairs of paths fill
	shown := 8
	for shown > 2 && len(prose.Few(names, shown)) > mostBytes {
		shown--
	}
	if len(names) > 0 {
		con.paragraph("%s (%d): %s", heading, len(names), prose.Few(names, shown))
	}
}
