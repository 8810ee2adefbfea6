package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"example.com/runpipe/internal/prose"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline"
	"example.com/runpipe/pipeline/runs"
)

func compareCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare RUN_A RUN_B",
		Short: "Test whether one run did better than another",
		Long: `Compare matches two runs cell by cell, and tests each difference on the images
that both tested. It says what changed in the settings and in the data.

A RUN is a run's folder, or a name, which stands for the latest run that has it.`,
		Example: `  runpipe run faces --name before
  runpipe run faces --prep equalize --name after
  runpipe compare before after --max-drop 20`,
		Args: arguments("RUN_A", "RUN_B"),
	}
	maxDrop := cmd.Flags().Float64("max-drop", 0, "exit with status 1 if any cell of B is more than `POINTS` of accuracy below A's, or has failed")
	artifacts := addArtifactsFlag(cmd, con, "look for the names of runs under `DIR`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *maxDrop < 0 {
			return usagef("--max-drop takes percentage points from 0 up, not %v", *maxDrop)
		}
		allA, errA := runs.Find(*artifacts, args[0])
		allB, errB := runs.Find(*artifacts, args[1])
		if err := cmp.Or(errA, errB); err != nil {
			return err
		}
		a, b := allA[len(allA)-1], allB[len(allB)-1]
		if a.Folder == b.Folder {
			con.note("A and B are the same run.")
		}
		c, err := runs.Compare(cmd.Context(), a, b)
		if err != nil {
			return err
		}
		noteMovedFolds(con, c)
		if err := con.result(c, func() { printComparison(con, c) }); err != nil || !cmd.Flags().Changed("max-drop") {
			return err
		}
		return checkDrop(c, *maxDrop)
	}
	return cmd
}

// checkDrop is the gate of --max-drop.
func checkDrop(c *runs.Comparison, most float64) error {
	name := cellNamer(c)
	var faults []string
	for _, cell := range c.Cells {
		if cell.Drop() > most {
			faults = append(faults, fmt.Sprintf("%s fell by %.2f points", name(cell.Cell), cell.Drop()))
		}
	}
	for _, cell := range c.Broken {
		faults = append(faults, name(cell)+" failed")
	}
	if len(faults) == 0 {
		return nil
	}
	return fmt.Errorf("run B is worse than --max-drop %v allows: %s", most, prose.Few(faults, 5))
}

func noteMovedFolds(con *console, c *runs.Comparison) {
	cutsFolds := func(s runs.SettingChange) bool {
		return slices.Contains([]string{"split", "train", "gallery", "test", "group"}, s.Key)
	}
	var how string
	if i := slices.IndexFunc(c.Cells, func(cell runs.CellChange) bool { return cell.Moved > 0 }); i >= 0 {
		how = fmt.Sprintf("%d of the %d common images were tested in other folds", c.Cells[i].Moved, c.Cells[i].Common)
	} else if i := slices.IndexFunc(c.Settings, cutsFolds); i >= 0 && len(c.OnlyA)+len(c.OnlyB) == 0 {
		how = "--" + c.Settings[i].Key + " was changed"
	} else {
		return
	}
	con.note("The folds differ: " + how + ", so part of any change may come from other training images. " +
		"With --split kfold:stable=true in both runs, a person's folds change only when that person's images do.")
}

// cellNamer returns a function that names a cell by what tells it from the others in c.
func cellNamer(c *runs.Comparison) func(runs.Cell) string {
	cells := slices.Concat(c.OnlyA, c.OnlyB, c.Broken, slice.Map(c.Cells, func(change runs.CellChange) runs.Cell { return change.Cell }))
	layout := newCellLayout(slice.Map(cells, func(cell runs.Cell) pipeline.Cell { return pipeline.Cell(cell) }))
	return func(cell runs.Cell) string { return layout.name(pipeline.Cell(cell)) }
}
