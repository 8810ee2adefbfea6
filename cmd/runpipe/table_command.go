package main

import (
	"cmp"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/runs"
)

func tableCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "table RUN... --to FILE",
		Short: "Make a paper's table from several runs",
		Long: `Table writes a row for each method and a column for each dataset and split, with
each column's best in bold, as LaTeX (.tex), Markdown (.md) or CSV (.csv).

A RUN is a run's folder, or a name, which stands for the latest run that has it
on each dataset and split. Runs with one name share a row. Runs that tested
different images never share a column.`,
		Example: `  runpipe run faces --project pixels --fit nearest --name Pixels
  runpipe run faces --project pca:dims=10..40..10 --fit nearest --name PCA
  runpipe table Pixels PCA --best-over dims --to results.tex`,
		Args: arguments("RUN..."),
	}
	to := cmd.Flags().String("to", "", "write to `FILE`, whose extension gives the format")
	shown := addTableFlags(cmd)
	force := cmd.Flags().Bool("force", false, "replace the file even if runpipe did not write it")
	artifacts := addArtifactsFlag(cmd, con, "look for the names of runs under `DIR`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		metric, err := runs.ParseMetric(cmp.Or(shown.metric, runs.Accuracy.Name))
		if err != nil {
			return usagef("--metric: %w", err)
		}
		write, err := runs.WriterFor(*to)
		if err != nil {
			return usagef("--to %w", err)
		}
		output := table.Output{Command: "table", Force: *force}
		var all []*runs.Run
		for _, arg := range args {
			found, err := runs.Find(*artifacts, arg)
			if err != nil {
				return err
			}
			all = append(all, found...)
		}
		output.Inputs = slices.Concat(slice.Map(all, (*runs.Run).Files)...)
		if err := output.Check(*to); err != nil {
			return err
		}
		if err := runs.CheckBestOver(all, shown.BestOver); err != nil {
			return usagef("%w", err)
		}
		t, err := metric.Table(cmd.Context(), all, shown.TableOptions)
		if err != nil {
			return err
		}
		if err := output.Write(*to, nil, func(w io.Writer) error { return write(t, w) }); err != nil {
			return err
		}
		return con.result(t, func() {
			printRunsTable(con, t)
			con.printf("\nWrote %s\n", *to)
		})
	}
	return cmd
}

// tableFlags is the flags that table and study share.
type tableFlags struct {
	runs.TableOptions
	metric string
}

func addTableFlags(cmd *cobra.Command) *tableFlags {
	f := new(tableFlags)
	cmd.Flags().StringSliceVar(&f.BestOver, "best-over", nil,
		"of the cells that differ only in `KEY`, such as dims, show the best, marked as chosen on the test images; repeatable")
	cmd.Flags().StringVar(&f.Against, "against", "",
		"mark the figures that differ from those of the method `NAME`, by the paired test of accuracy or rank5")
	cmd.Flags().StringVar(&f.metric, "metric", "",
		"show the figure `NAME`: one of results.csv, such as eer, or tar@1e-4, or dir@0.01 (default accuracy)")
	return f
}

func printRunsTable(con *console, t *runs.Table) {
	lines, footnote := t.Text()
	for i, block := range blocksWithin(con.width, lines) {
		if i > 0 {
			con.printf("\n")
		}
		con.table(block)
	}
	if footnote != "" {
		con.paragraph("%s", footnote)
	}
}

// blocksWithin cuts a wide table into blocks of columns that fit the width. Each block repeats the first column.
func blocksWithin(width int, rows [][]string) (blocks [][][]string) {
	block := func(first, end int) [][]string {
		return slice.Map(rows, func(row []string) []string { return slices.Concat(row[:1], row[first:end]) })
	}
	for first, end := 1, 2; first < len(rows[0]); end++ {
		if end == len(rows[0]) || tableWidth(block(first, end+1)) > width {
			blocks = append(blocks, block(first, end))
			first = end
		}
	}
	return blocks
}
