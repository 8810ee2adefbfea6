package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"example.com/runpipe/internal/atomicfile"
	"example.com/runpipe/pipeline/model"
	"example.com/runpipe/stages/fit"
)

func enrollCommand(con *console) *cobra.Command {
	var to, as string
	var remove []string
	var dropThreshold, skipBad, force bool
	cmd := &cobra.Command{
		Use:   "enroll MODEL [DATASET...] --to MODEL2",
		Short: "Add people to a model, or remove them, without training",
		Long: `Enroll adds a dataset's images to a model's gallery. They may show new people or
known ones. Nothing is learned, so the time depends on the new images alone.`,
		Example: `  runpipe enroll faces.model faces/synthetic-2 --as visitor --to more.model
  runpipe enroll faces.model --remove synthetic-3 --to fewer.model`,
		Args: arguments("MODEL..."),
	}
	flags := addModelFlags(cmd, con)
	cmd.Flags().StringVar(&to, "to", "", "write the new model to `FILE`, which may be MODEL itself")
	cmd.Flags().StringVar(&as, "as", "", "take all the images to show the person `NAME`; they then need no labels")
	cmd.Flags().StringArrayVar(&remove, "remove", nil, "first take the person `NAME` out of the gallery; repeatable")
	cmd.Flags().BoolVar(&dropThreshold, "drop-threshold", false,
		"give up the model's --false-accept threshold, which would not hold for a larger gallery")
	cmd.Flags().BoolVar(&skipBad, "skip-bad", false, "leave out files that cannot be used")
	cmd.Flags().BoolVar(&force, "force", false, forceModelUsage)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 && len(remove) == 0 && !dropThreshold {
			return usagef("there is nothing to do; name a DATASET to add, or a person to --remove")
		}
		forDatasets := []string{"as", "skip-bad", "exclude", "label", "root", "meta", "features", "label-column"}
		if err := flags.refuseIf(len(args) == 1, "without a DATASET to add", forDatasets...); err != nil {
			return err
		}
		if err := flags.refuseIf(as != "", "with --as, which names the person", "label"); err != nil {
			return err
		}
		if err := model.CheckDestination(to); err != nil {
			return err
		}
		// Of two commands that change one model, the second must read what the first wrote.
		unlock, err := atomicfile.Lock(cmd.Context(), to)
		if err != nil {
			return err
		}
		defer unlock()
		m, in, err := flags.openModel(cmd, args[0], args[1:]...)
		if err != nil {
			return err
		}
		before := m
		if dropThreshold {
			m.Threshold = nil
		}
		for _, name := range remove {
			if m, err = m.Remove(cmd.Context(), name); err != nil {
				return err
			}
			con.note(fmt.Sprintf("The model will not name %s again. "+
				"What it learned from their images stays in it, until it is trained anew without them.", name))
		}
		if len(in.Paths) > 0 {
			if m, err = enrolImages(cmd.Context(), con, m, in, as, skipBad); err != nil {
				return err
			}
		}
		if !force {
			if err := refuseLoss(m, to, remove...); err != nil {
				return err
			}
		}
		images, people := english.Plural(m.Images-before.Images, "new image", ""), english.Plural(len(m.Classes), "person", "people")
		return saveModel(con, m, to, fmt.Sprintf("%s, and %s where there were %d", images, people, len(before.Classes)))
	}
	return cmd
}

// enrolImages is [model.Model.Enrol], with advice on the flags in its errors.
func enrolImages(ctx context.Context, con *console, m *model.Model, in model.Input, as string, skipBad bool) (*model.Model, error) {
	enlarged, refused, err := m.Enrol(ctx, in, as)
	switch {
	case errors.Is(err, model.ErrHasThreshold):
		return nil, fmt.Errorf("%w, and more strangers would pass a larger one; "+
			"train anew on everyone with --false-accept, or give up the threshold with --drop-threshold", err)
	case err != nil && as == "" && fit.Embeds(m.Variant) && ctx.Err() == nil:
		return nil, fmt.Errorf("%w\nIf the images all show one person, name them with --as NAME", err)
	case err != nil:
		return nil, err
	case len(refused) > 0 && !skipBad:
		return nil, fmt.Errorf("%w\nNothing was written; mend them, or leave them out with --skip-bad", refusal(refused))
	case len(refused) > 0:
		con.note(refusal(refused).Error())
	}
	return enlarged, nil
}
