package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"example.com/runpipe/internal/prose"
	"example.com/runpipe/pipeline"
)

// runOptions is the flags of run. Demo has those that do not spread a run over several processes.
type runOptions struct {
	*experimentFlags
	dryRun bool

	shard, task string
	shares      int
	sbatch      []string
	detach      bool
}

func addRunFlags(cmd *cobra.Command, con *console) *runOptions {
	o := &runOptions{experimentFlags: addExperimentFlags(cmd, con, allBut())}
	o.BoolVar(&o.dryRun, "dry-run", false, "print what would be computed and why, and do none of it")
	return o
}

func runCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run DATASET|EXPERIMENT.toml",
		Short: "Load, project, fit and score",
		Long: `Run measures how well methods recognise the people in DATASET: a folder with a
folder of images for each person, or an archive, a list or a table.`,
		Example: `  runpipe run faces
  runpipe run faces --recipe best
  runpipe run faces --project meansvd:k=3..12 --fit lda:shrink=0.1,auto --select`,
		Args:        arguments("DATASET"),
		Annotations: map[string]string{firstFlagsAnnotation: "recipe size project fit split select"},
	}
	o := addRunFlags(cmd, con)
	o.StringVar(&o.shard, "shard", "", "compute only share `I/N` of the steps, into the cache; I counts from 0")
	o.addClusterFlags()
	o.BoolVar(&o.detach, "detach", false, "return once the jobs are queued; repeat the command for the results")
	o.StringVar(&o.task, "slurm-task", "", "run the --shard as a task of this `STAGE` of a submission")
	o.Lookup("slurm-task").Hidden = true
	cmd.RunE = o.onExperiment(o.run)
	return cmd
}

func (o *runOptions) run(ctx context.Context, e pipeline.Experiment) error {
	switch slurm, shard := o.shares > 0, o.shard != ""; {
	case slurm && shard:
		return usagef("--slurm submits every share and --shard computes one; give one or the other")
	case !slurm && (o.detach || o.sbatch != nil):
		return usagef("--sbatch and --detach are for a cluster; add --slurm N")
	case !shard && o.task != "":
		return usagef("--slurm-task goes with --shard")
	case shard && o.dryRun:
		return usagef("--dry-run plans a whole run; leave out --shard")
	case shard:
		return o.runShare(ctx, e)
	case slurm:
		return o.runOnCluster(ctx, e)
	case o.dryRun:
		forecast, err := pipeline.Plan(ctx, e)
		if err != nil {
			return err
		}
		return o.con.result(forecast, func() { printForecast(o.con, forecast) })
	}
	results, err := pipeline.Run(ctx, e)
	return printRun(o.con, e, results, err)
}

// printRun prints the results, if there are any, and passes on the run's error.
func printRun(con *console, e pipeline.Experiment, results *pipeline.Results, err error) error {
	if results == nil {
		return err
	}
	con.endProgress()
	con.hint("%s", stepsLine(results.Stages))
	if err := con.result(results, func() { printResults(con, results) }); err != nil {
		return err
	}
	if e.Recipe == "" && len(e.Prep)+len(e.Project)+len(e.Fit) == 0 && results.Dataset.Width > 0 {
		if first := results.Cells[0].Summary; first != nil && first.OfUnseenPeople() {
			con.hint("For higher accuracy on people who are not in training, add --recipe unseen.")
		} else {
			con.hint("These are the papers' methods. For higher accuracy, add --recipe best.")
		}
	}
	return err
}

// stageNames names the values of [inOrder].
var stageNames = []string{"load", "project", "fit", "score"}

func inOrder(s pipeline.Stages) []pipeline.Steps {
	return []pipeline.Steps{s.Load, s.Project, s.Fit, s.Score}
}

// stepsLine says what a run computed and why.
func stepsLine(s pipeline.Stages) string {
	var counts []string
	computed, why := 0, ""
	for i, steps := range inOrder(s) {
		if steps.Computed > 0 {
			counts = append(counts, humanize.Comma(int64(steps.Computed))+" "+stageNames[i])
			computed += steps.Computed
			why = steps.Why // a later stage's reasons include the earlier ones'
		}
	}
	if computed == 0 {
		return "Computed nothing: every step was cached."
	}
	const shown = 3 // a new recipe changes a dozen settings
	if causes := strings.Split(why, "; "); len(causes) > shown+1 {
		why = fmt.Sprintf("%s; %d more changes", strings.Join(causes[:shown], "; "), len(causes)-shown)
	}
	if why != "" {
		why = " (" + why + ")"
	}
	line := fmt.Sprintf("Computed %s %s%s.", english.WordSeries(counts, "and"), english.PluralWord(computed, "step", ""), why)
	for i, steps := range slices.Backward(inOrder(s)) { // the last stage's steps stand for those that they rest on
		if steps.Cached > 0 {
			return line + fmt.Sprintf(" Reused %s.", english.Plural(steps.Cached, stageNames[i]+" step", ""))
		}
	}
	return line
}

func printForecast(con *console, f *pipeline.Forecast) {
	con.printf("%s\n%s, on %s\n\n", datasetLine(f.Dataset), english.Plural(f.Cells, "cell", ""), english.Plural(f.Folds, "fold", ""))
	rows := [][]string{{"stage", "cached", "to compute", "why"}}
	for i, steps := range inOrder(f.Stages) {
		rows = append(rows, []string{stageNames[i], fmt.Sprint(steps.Cached), fmt.Sprint(steps.Computed), steps.Why})
	}
	con.table(rows)
	con.printf("\nIt would take about %s of memory and %s of disk.\n", prose.Bytes(f.Memory), prose.Bytes(f.Disk))
}
