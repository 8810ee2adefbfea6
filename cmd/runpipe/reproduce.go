package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"example.com/runpipe/pipeline"
	"example.com/runpipe/pipeline/papers"
	"example.com/runpipe/pipeline/study"
)

func reproduceCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reproduce ORL_DIR",
		Short: "Rerun the three papers, claimed beside measured",
		Long: `Reproduce runs the experiments of the SVD+LDA, FLMC and MSD papers, judges each
claim by what it measures, and draws the papers' figures.

The claims are about ORL, with each person's first five images in training. Any
other dataset gets the same experiments, at ORL's size of 92x112.`,
		Example: `  runpipe fetch orl orl
  runpipe reproduce orl
  runpipe reproduce faces --split random:train=3`,
		Args: arguments("ORL_DIR"),
	}
	flags := addExperimentFlags(cmd, con,
		allBut("size", "recipe", "prep", "mirror", "project", "fit", "by", "false-accept", "degrade", "select", "name"))
	flags.Lookup("split").Usage = "make folds with `SPEC` (default first:train=5, as in the papers)"
	cmd.RunE = flags.onExperiment(func(ctx context.Context, e pipeline.Experiment) error {
		r, err := papers.Reproduce(ctx, e)
		if err != nil {
			return err
		}
		con.endProgress()
		con.hint("%s", stepsLine(r.Stages))
		return con.result(r, func() { printReproduction(con, r) })
	})
	return cmd
}

func printReproduction(con *console, r *papers.Reproduction) {
	con.printf("%s\nsplit %s\n", datasetLine(r.Dataset), r.Split)
	if !r.ORL {
		con.printf("\n")
		con.paragraph("%s", r.Caveat())
	}
	var rows [][]string
	var details []string
	for i, c := range r.Claims {
		if i == 0 || c.Paper != r.Claims[i-1].Paper {
			rows = append(rows, make([]string, 4), []string{c.Paper + " paper", "claimed", "measured", "verdict"})
		}
		claim := "  " + c.Claim
		if c.Detail != "" {
			details = append(details, c.Detail)
			claim += fmt.Sprintf(" [%d]", len(details))
		}
		rows = append(rows, []string{claim, c.Claimed, c.Measured, string(c.Verdict)})
	}
	con.table(rows)
	con.printf("\n")
	for i, detail := range details {
		con.printf("[%d] %s\n", i+1, wrap(detail, len("[1] ")))
	}
	con.printf("\nThe figures, each run's report, and the settings that had to be guessed:\n%s\n", filepath.Join(r.Out, study.PageFile))
}
