package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"example.com/runpipe/internal/prose"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline/runs"
)

func compareCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare RUN_A RUN_B",
		Short: "Test whether one run did better than another",
		Long: `Compare matches two runs cell by cell, and tests each difference on the images
that both tested. It says what changed in the settings and in the data.

With --max-drop it is a gate. That judges the accuracy and, where pairs or
strangers are tested, the error rates, unless --metric names other figures.

A RUN is a run's folder, or a name, which stands for the latest run that has it.`,
		Example: `  runpipe run faces --name before
  runpipe run faces --prep equalize --name after
  runpipe compare before after --max-drop 20`,
		Args: arguments("RUN_A", "RUN_B"),
	}
	var gate runs.Gate
	cmd.Flags().Float64Var(&gate.MaxDrop, "max-drop", 0,
		"exit with status 1 if a gated figure of any cell is more than `POINTS` worse in B, or if the cell has failed")
	cmd.Flags().Float64Var(&gate.MinCommon, "min-common", runs.DefaultMinCommon,
		"the gate also fails if B has less than this `SHARE` of A's tests")
	metricNames := cmd.Flags().StringSlice("metric", nil,
		"gate on the figure `NAME` alone: one of results.csv, such as eer, or tar@1e-4, or dir@0.01; repeatable")
	artifacts := addArtifactsFlag(cmd, con, "look for the names of runs under `DIR`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case !(gate.MaxDrop >= 0):
			return usagef("--max-drop takes percentage points from 0 up, not %v", gate.MaxDrop)
		case !(gate.MinCommon >= 0 && gate.MinCommon <= 1):
			return usagef("--min-common takes a share from 0 to 1, such as 0.9, not %v", gate.MinCommon)
		}
		var metrics []runs.Metric
		for _, name := range *metricNames {
			m, err := runs.ParseMetric(name)
			if err != nil {
				return usagef("--metric: %w", err)
			}
			metrics = append(metrics, m)
		}
		var both [2]*runs.Run
		for i, arg := range args {
			found, err := runs.Find(*artifacts, arg)
			if err != nil {
				return err
			}
			both[i] = found[len(found)-1]
		}
		if both[0].Folder == both[1].Folder {
			con.note("A and B are the same run.")
		}
		c, err := runs.Compare(cmd.Context(), both[0], both[1], metrics...)
		if err != nil {
			return err
		}
		noteMovedFolds(con, c)
		if err := con.result(c, func() { printComparison(con, c) }); err != nil {
			return err
		}
		if !cmd.Flags().Changed("max-drop") {
			if !cmd.Flags().Changed("min-common") {
				return nil
			}
			gate.MaxDrop = math.Inf(1)
		}
		return checkGate(c, gate)
	}
	return cmd
}

func checkGate(c *runs.Comparison, gate runs.Gate) error {
	name := cellNamer(c)
	faults := slice.Map(gate.Faults(c), func(f runs.Fault) string { return name(f.Cell) + " " + f.What })
	if len(faults) == 0 {
		return nil
	}
	return fmt.Errorf("run B does not pass the gate: %s", prose.Few(faults, 5))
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
	compared := slice.Map(c.Cells, func(change runs.CellChange) runs.Cell { return change.Cell })
	return newCellLayout(slices.Concat(c.OnlyA, c.OnlyB, c.Broken, compared)).name
}
