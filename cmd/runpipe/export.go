package main

import (
	"slices"

	"github.com/spf13/cobra"

	"example.com/runpipe/internal/table"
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
	flags := addExperimentFlags(cmd, con, allBut("select", "out", "by", "false-accept", "name", "degrade"))
	flags.takeOne()
	flags.Lookup("fit").Usage = "write the coordinates that `SPEC` learns, or its --scores (by default lda's)"
	flags.Lookup("split").Usage = "make folds with `SPEC` (default none, or with --scores as in run)"
	flags.Lookup("min-per-class").Usage = "leave out classes with fewer than `N` images (default 1, or with a split as in run)"
	flags.StringVar(&o.To, "to", "", "write to `FILE`, whose extension gives the format")
	flags.BoolVar(&o.All, "all", false, "learn from all the images and their labels, a dataset's own test images too")
	flags.StringVar(&o.Dtype, "dtype", "", "write the features as `TYPE`: float64 or float32 (default float64)")
	flags.StringVar(&o.Layout, "layout", "", "lay the features out as `FORM`: columns f0, f1..., or list, in one column (default columns)")
	flags.BoolVar(&o.Force, "force", false, "also replace files that runpipe did not write")
	flags.BoolVar(&o.Scores, "scores", false, "write each test image's score for each person, in place of features")
	flags.StringVar(&modelPath, "model", "", "write the coordinates that the trained `MODEL` gives the images, and learn nothing")
	export := func(dataset string) (*pipeline.Exported, error) {
		if modelPath != "" {
			return exportWithModel(cmd, flags, modelPath, dataset, o)
		}
		e, err := flags.experiment(dataset)
		if err != nil {
			return nil, err
		}
		if err := flags.refuseGroupIf(len(e.Split) == 0 && e.Test == "" && !o.Scores, "without --split or --scores", e); err != nil {
			return nil, err
		}
		return pipeline.Export(cmd.Context(), e, o)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		exported, err := export(args[0])
		if err != nil {
			return err
		}
		if err := con.result(exported, func() { printWritten(con, exported.Files) }); err != nil {
			return err
		}
		return refusal(exported.Refused)
	}
	return cmd
}

func exportWithModel(
	cmd *cobra.Command, flags *experimentFlags, modelPath, dataset string, o pipeline.ExportOptions,
) (*pipeline.Exported, error) {
	for _, s := range flags.given.Settings() {
		if flags.Changed(s.Name) && s.Name != "memory" && !slices.Contains(modelSettings, s.Name) {
			return nil, usagef("--%s does not go with --model, which says how images are treated and uses no cache; "+
				"drop one or the other", s.Name)
		}
	}
	if err := (table.Output{Command: "export", Inputs: []string{modelPath}, Force: true}).Check(o.To); err != nil {
		return nil, usagef("%w", err)
	}
	m, in, err := flags.openModel(cmd, modelPath, dataset)
	if err != nil {
		return nil, err
	}
	return pipeline.ExportCoordinates(cmd.Context(), m, in, o)
}

func printWritten(con *console, files []string) {
	const mostListed = 12
	if len(files) > mostListed {
		con.paragraph("Wrote %d files, from %s to %s", len(files), files[0], files[len(files)-1])
		return
	}
	for _, file := range files {
		con.printf("Wrote %s\n", file)
	}
}
