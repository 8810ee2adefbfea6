package main

import (
	"github.com/spf13/cobra"

	"example.com/runpipe/pipeline"
)

func exportCommand(con *console) *cobra.Command {
	var o pipeline.ExportOptions
	cmd := &cobra.Command{
		Use:   "export DATASET --to FILE",
		Short: "Write features or scores for pandas",
		Long: `Export writes the projected features, or with --fit the discriminant
coordinates, as .arrow, .parquet, .csv or .npy.

With --split, each fold gets a file of its own, learned from its training images
alone. Without it, the basis is learned from all the images.`,
		Example: `  runpipe export faces --to features.arrow
  runpipe export faces --fit lda --split kfold:n=5 --to lda.parquet
  runpipe export faces --fit flmc --scores --to scores.arrow`,
		Args: arguments("DATASET"),
	}
	flags := addExperimentFlags(cmd, con, allBut("select", "out"))
	flags.takeOne()
	cmd.Flags().Lookup("fit").Usage = "write the coordinates that `SPEC` learns, or its --scores (by default lda's)"
	cmd.Flags().Lookup("split").Usage = "make folds with `SPEC` (default none, or with --scores as in run)"
	cmd.Flags().StringVar(&o.To, "to", "", "write to `FILE`, whose extension gives the format")
	cmd.Flags().BoolVar(&o.All, "all", false, "let --fit learn from all the images and their labels, with no split")
	cmd.Flags().BoolVar(&o.Scores, "scores", false, "write each test image's score for each person, in place of features")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		e, err := flags.experiment(args[0])
		if err != nil {
			return err
		}
		exported, err := pipeline.Export(cmd.Context(), e, o)
		if err != nil {
			return err
		}
		return con.result(exported, func() {
			for _, file := range exported.Files {
				con.printf("Wrote %s\n", file)
			}
		})
	}
	return cmd
}
