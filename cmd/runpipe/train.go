package main

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"example.com/runpipe/internal/atomicfile"
	"example.com/runpipe/internal/prose"
	"example.com/runpipe/pipeline"
	"example.com/runpipe/pipeline/model"
)

func trainCommand(con *console) *cobra.Command {
	var to string
	var falseAccept float64
	var all, force bool
	cmd := &cobra.Command{
		Use:   "train DATASET --to MODEL",
		Short: "Save one model, for predict",
		Long: `Train fits one model to the images or to a table's rows, and saves it with its
preprocessing for predict. It takes one setting of each flag. If the dataset has
a test folder of its own, that is left out.`,
		Example: `  runpipe train faces --to faces.model
  runpipe train faces --recipe best --false-accept 0.01 --to faces.model`,
		Args: arguments("DATASET"),
	}
	flags := addExperimentFlags(cmd, con, allBut("split", "by", "false-accept", "select", "degrade", "name", "out"))
	flags.takeOne()
	flags.Lookup("fit").Usage = "classify with `SPEC` (default lda)"
	flags.StringVar(&to, "to", "", "write the model to `FILE`")
	flags.BoolVar(&force, "force", false, forceModelUsage)
	flags.Float64Var(&falseAccept, "false-accept", 0,
		"answer \"unknown\" to strangers, aiming to let through at most this `SHARE` of their images, such as 0.01")
	flags.Lookup("min-per-class").Usage = "leave out classes with fewer than `N` images (default 1)"
	flags.BoolVar(&all, "all", false, "also learn from the dataset's own test images")
	cmd.RunE = flags.onExperiment(func(ctx context.Context, e pipeline.Experiment) error {
		if err := flags.refuseGroupIf(falseAccept == 0, "without --false-accept", e); err != nil {
			return err
		}
		if err := flags.refuseIf(all, "with --all", "train", "gallery", "test"); err != nil {
			return err
		}
		if err := model.CheckDestination(to); err != nil {
			return err
		}
		if flags.Changed("false-accept") && falseAccept == 0 {
			return usagef("no threshold can promise --false-accept 0; give a small share, such as 0.01")
		}
		train := pipeline.Train
		if all {
			train = pipeline.TrainOnAll
		}
		m, err := train(ctx, e, falseAccept)
		if err != nil {
			return err
		}
		unlock, err := atomicfile.Lock(ctx, to) // or an enrolment could come between the check and the writing
		if err != nil {
			return err
		}
		defer unlock()
		if !force {
			if err := refuseLoss(m, to); err != nil {
				return err
			}
		}
		summary := fmt.Sprintf("%v with %v, from %d images of %d people", m.Projection, m.Variant, m.Images, len(m.Classes))
		return saveModel(con, m, to, summary)
	})
	return cmd
}

const forceModelUsage = "replace the model at --to even if people whom it enrolled would be lost"

// refuseLoss keeps a new model from taking the place of one that has enrolled other people.
func refuseLoss(m *model.Model, to string, removed ...string) error {
	lost := m.WouldLose(to, removed...)
	if len(lost) == 0 {
		return nil
	}
	return fmt.Errorf("%s knows %s whom the new model would not: %s.\n"+
		"Nothing was written; add their images, choose another name with --to, or replace it with --force",
		to, english.Plural(len(lost), "person", "people"), prose.Few(lost, 5))
}

// saveModel writes a model, and says so with a summary of it.
func saveModel(con *console, m *model.Model, to, summary string) error {
	if err := m.Save(to); err != nil {
		return err
	}
	output := struct {
		Model     string           `json:"model"`
		Images    int              `json:"images"`
		Classes   int              `json:"classes"`
		Threshold *model.Threshold `json:"threshold"`
	}{to, m.Images, len(m.Classes), m.Threshold}
	return con.result(output, func() {
		con.paragraph("Wrote %s: %s.\n%s", to, summary, thresholdText(m))
	})
}

func thresholdText(m *model.Model) string {
	t := m.Threshold
	if t == nil {
		return "This model has no threshold: it picks the closest known person, even for a stranger. " +
			"To get \"unknown\", train with --false-accept 0.05."
	}
	return fmt.Sprintf("A score below %.4g is \"unknown\". That aims to let through at most %.4g%% of strangers' images on average, "+
		"going by %d of them; a look-alike will pass far more often. "+
		"At that rate, cross-validation named %.1f%% of known people's images rightly.",
		t.Score, 100*t.FalseAccept, t.Strangers, 100*t.Identified)
}
