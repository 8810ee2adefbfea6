package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"example.com/runpipe/pipeline"
)

func exportCommand(con *console) *cobra.Command {
	var o pipeline.ExportOptions
	var modelPath string
	cmd := &cobra.Command{
		Use:   "export DATASET --to FILE",
		Short: "Write features or scores for pandas",
		Long: `Export writes the projected features, or with --fit the discriminant
coordinates, as .arrow, .parquet, .csv or .npy.

With --split, each fold gets a file of its own, learned from its training images
alone. Without it, the basis is learned from the dataset's own training images,
or from all the images if it has no train and test folders.

A file is replaced only if runpipe wrote it, and it has not been changed since.`,
		Example: `  runpipe export faces --to features.arrow
  runpipe export faces --fit lda --split kfold:n=5 --to lda.parquet
  runpipe export faces --fit flmc --scores --to scores.arrow
  runpipe export faces --model faces.model --to new.parquet`,
		Args: arguments("DATASET"),
	}
	flags := addExperimentFlags(cmd, con, allBut("select", "out", "by", "name", "degrade"))
	flags.takeOne()
	cmd.Flags().Lookup("fit").Usage = "write the coordinates that `SPEC` learns, or its --scores (by default lda's)"
	cmd.Flags().Lookup("split").Usage = "make folds with `SPEC` (default none, or with --scores as in run)"
	cmd.Flags().Lookup("min-per-class").Usage = "leave out classes with fewer than `N` images (default 1, or with a split as in run)"
	cmd.Flags().StringVar(&o.To, "to", "", "write to `FILE`, whose extension gives the format")
	cmd.Flags().BoolVar(&o.All, "all", false, "learn from all the images and their labels, a dataset's own test images too")
	cmd.Flags().StringVar(&o.Dtype, "dtype", "", "write the features as `TYPE`: float64 or float32 (default float64)")
	cmd.Flags().StringVar(&o.Layout, "layout", "", "lay the features out as `FORM`: columns f0, f1..., or list, in one column (default columns)")
	cmd.Flags().BoolVar(&o.Force, "force", false, "also replace files that runpipe did not write")
	cmd.Flags().BoolVar(&o.Scores, "scores", false, "write each test image's score for each person, in place of features")
	cmd.Flags().StringVar(&modelPath, "model", "", "write the coordinates that the trained `MODEL` gives the images, and learn nothing")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if modelPath != "" {
			return exportWithModel(cmd, flags, modelPath, args[0], o)
		}
		e, err := flags.experiment(args[0])
		if err != nil {
			return err
		}
		exported, err := pipeline.Export(cmd.Context(), e, o)
		if err != nil {
			return err
		}
		return showExported(con, exported)
	}
	return cmd
}

func exportWithModel(cmd *cobra.Command, flags *experimentFlags, modelPath, dataset string, o pipeline.ExportOptions) error {
	for _, s := range new(pipeline.Experiment).Settings() {
		if cmd.Flags().Changed(s.Name) && s.Stage != "" && !slices.Contains(modelSettings, s.Name) {
			return &pipeline.UsageError{Err: fmt.Errorf("--%s does not go with --model, which says how images are treated; drop one or the other", s.Name)}
		}
	}
	ctx, m, in, err := flags.openModel(cmd.Context(), modelPath, []string{dataset})
	if err != nil {
		return err
	}
	exported, err := pipeline.ExportCoordinates(ctx, m, in, o)
	if err != nil {
		return err
	}
	return cmp.Or(showExported(flags.con, exported), refusal(exported.Refused))
}

func showExported(con *console, exported *pipeline.Exported) error {
	return con.result(exported, func() {
		const mostListed = 12
		if files := exported.Files; len(files) > mostListed {
			con.paragraph("Wrote %d files, from %s to %s", len(files), files[0], files[len(files)-1])
			return
		}
		for _, file := range exported.Files {
			con.printf("Wrote %s\n", file)
		}
	})
}
