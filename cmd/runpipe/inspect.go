package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline"
	"example.com/runpipe/stages/load"
)

func inspectCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inspect DATASET",
		Short: "Show how a dataset loads, and what is left out",
		Long: `Inspect shows a dataset's classes, sizes, formats, columns and twins, the
files that are left out, and anything that would stop a run. It writes nothing.`,
		Example: "  runpipe inspect faces",
		Args:    arguments("DATASET"),
	}
	flags := addExperimentFlags(cmd, con, func(name, stage string) bool {
		return stage == "load" || stage == "" && name != "out" && name != "name"
	})
	cmd.RunE = flags.onExperiment(func(ctx context.Context, e pipeline.Experiment) error {
		found, err := pipeline.Inspect(ctx, e)
		if err != nil {
			return err
		}
		err = con.result(map[string]*pipeline.Inspection{"dataset": found}, func() { printInspection(con, found) })
		if found.Problem != "" {
			con.say("\nA run would stop: " + found.Problem)
		}
		return err
	})
	return cmd
}

func printInspection(con *console, found *pipeline.Inspection) {
	con.printf("%s\n", datasetLine(found.Dataset))
	const leastPicture = 16
	if side := int(math.Sqrt(float64(found.Features))); side >= leastPicture && side*side == found.Features {
		con.paragraph("Each row has %d features. If they are pixels, add --shape %dx%[2]d.", found.Features, side)
	} else if found.Features > 0 {
		con.printf("Each row has %s.\n", english.Plural(found.Features, "feature", ""))
	}
	if found.Gallery > 0 {
		con.printf("Its own split has %d training, %d gallery and %d test images.\n", found.Train, found.Gallery, found.Test)
	} else if found.Train+found.Test > 0 {
		con.printf("Its own split has %d training and %d test images.\n", found.Train, found.Test)
	}
	if found.Subfolders > 0 {
		con.printf("Its people have %s, such as clips.\n", english.Plural(found.Subfolders, "subfolder", ""))
	}
	printCounts(con, "size", found.Sizes)
	printCounts(con, "format", found.Formats)
	printCounts(con, "person", found.People)
	printColumns(con, found.Columns)
	printCopies(con, found.Duplicates)
	printSkipped(con, found.Skipped)
}

// mostLines is how long a list of copies, or of files that are left out, may grow.
const mostLines = 30

func printCopies(con *console, groups [][]string) {
	if len(groups) == 0 {
		return
	}
	con.printf("\nCopies of one picture, %s:\n", english.Plural(len(groups), "group", ""))
	for _, paths := range slice.First(groups, mostLines) {
		con.printf("  %s\n", strings.Join(paths, " = "))
	}
	if len(groups) > mostLines {
		con.printf("  and %d more; --json lists them all\n", len(groups)-mostLines)
	}
}

// printSkipped prints the files that are left out. Of a long list it shows the first few for each reason.
func printSkipped(con *console, all []load.Skip) {
	const eachReason = 3
	if len(all) == 0 {
		return
	}
	shown := all
	if len(all) > mostLines {
		firsts := slice.Map(group.Items(all, load.Skip.Kind), func(alike []load.Skip) []load.Skip { return slice.First(alike, eachReason) })
		shown = slice.First(slices.Concat(firsts...), mostLines)
	}
	rows := [][]string{{"left out", "why"}}
	for _, skip := range shown {
		rows = append(rows, []string{skip.Path, skip.Reason})
	}
	con.printf("\n")
	con.table(rows)
	if len(shown) < len(all) {
		con.printf("and %d more; --json lists them all\n", len(all)-len(shown))
	}
}

func printColumns(con *console, columns []load.ColumnCount) {
	const shown = 5
	if len(columns) == 0 {
		return
	}
	rows := [][]string{{"column", "values", "the commonest, with their images"}}
	for _, column := range columns {
		values := slice.Map(slice.First(column.Commonest, shown), func(c load.Count) string {
			return fmt.Sprintf("%s (%d)", cmp.Or(c.Name, "empty"), c.Images)
		})
		rows = append(rows, []string{column.Name, fmt.Sprint(column.Values), strings.Join(values, ", ")})
	}
	con.printf("\n")
	con.table(rows)
}

// printCounts prints a census. Of a long one it shows the largest and the smallest.
func printCounts(con *console, what string, counts []load.Count) {
	const ends = 4
	if len(counts) == 0 {
		return
	}
	counts = slices.SortedStableFunc(slices.Values(counts), func(a, b load.Count) int { return b.Images - a.Images })
	rows := [][]string{{what, "images", "such as"}}
	for _, c := range counts {
		rows = append(rows, []string{c.Name, fmt.Sprint(c.Images), c.First})
	}
	if hidden := len(counts) - 2*ends; hidden > 1 {
		rows = slices.Replace(rows, 1+ends, len(rows)-ends, []string{fmt.Sprintf("(%d more)", hidden), "", ""})
	}
	con.printf("\n")
	con.table(rows)
}
