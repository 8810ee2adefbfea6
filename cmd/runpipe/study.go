package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"example.com/runpipe/pipeline"
	"example.com/runpipe/pipeline/cluster"
	"example.com/runpipe/pipeline/study"
)

func studyCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "study STUDY.toml",
		Short: "Run a paper's methods on its datasets, for a table and figures",
		Long: `Study runs each of a file's [[methods]] on each of its [[datasets]], and writes
a table, figures and index.html. Each entry has a name, and any keys of an
experiment file. Keys at the top hold for every run, and so do flags.`,
		Example: `  echo 'methods = [{name = "PCA", project = "eigenfaces"}]' > paper.toml
  runpipe study paper.toml --dataset faces --out paper`,
		Args:        arguments("STUDY.toml"),
		Annotations: map[string]string{firstFlagsAnnotation: "out dataset against best-over metric dry-run"},
	}
	o := addRunFlags(cmd, con)
	o.addClusterFlags()
	o.Lookup("name").Usage = "call the study `TEXT` (default the file's name)"
	o.Lookup("out").Usage = "write the results to `DIR` (default a folder for this study under the artifacts)"
	o.Lookup("dataset").Usage = "use the dataset at `PATH` in place of the file's; with several, NAME=PATH; repeatable"
	shown := addTableFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := study.Read(args[0], o.datasets...)
		if err != nil {
			return o.failed(err)
		}
		s.Name, s.Out = cmp.Or(o.given.Name, s.Name), cmp.Or(o.given.Out, s.Out)
		s.Metric, s.Against = cmp.Or(shown.metric, s.Metric), cmp.Or(shown.Against, s.Against)
		if shown.BestOver != nil {
			s.BestOver = shown.BestOver
		}
		for i, r := range s.Runs {
			e := &s.Runs[i].Experiment
			o.layOver(e, args[0])
			e.Name, e.Out = r.Experiment.Name, r.Experiment.Out // Those flags are the study's own.
		}
		s.OnNote, s.OnProgress = con.note, con.progress
		if err := tuneRuntime(s.Runs[0].Experiment); err != nil {
			return err
		}
		return o.runStudy(cmd.Context(), s)
	}
	return cmd
}

func (o *runOptions) runStudy(ctx context.Context, s *study.Study) error {
	if o.shares > 0 {
		options, err := o.clusterOptions()
		if err != nil {
			return err
		}
		s.Cluster = &options
	}
	if err := o.refuseIf(s.Cluster == nil, "without --slurm N", "sbatch"); err != nil {
		return err
	}
	if o.dryRun {
		return planStudy(ctx, o.con, s)
	}
	outcomes, err := s.Evaluate(ctx)
	if err != nil {
		return err
	}
	found, err := s.Findings(ctx, outcomes)
	if err == nil {
		err = found.Write(ctx, "study")
	}
	if err != nil {
		return errors.Join(study.Failures(outcomes), err)
	}
	o.con.endProgress()
	o.con.hint("%s", stepsLine(found.Stages))
	err = o.con.result(found, func() {
		printRunsTable(o.con, found.Table)
		o.con.printf("\nThe table, the figures and each run's report: %s\n", filepath.Join(found.Out, study.PageFile))
	})
	return cmp.Or(err, study.Failures(outcomes))
}

// planStudy is --dry-run. It prints what each run would compute, or the scripts that it would submit.
func planStudy(ctx context.Context, con *console, s *study.Study) error {
	if err := s.Validate(); err != nil {
		return err
	}
	type plan struct {
		study.Run
		Stages     *pipeline.Stages    `json:"stages,omitempty"`
		Submission *cluster.Submission `json:"submission,omitempty"`
	}
	var all struct {
		Cells []plan `json:"cells"`
	}
	var outcomes []study.Outcome
	rows := [][]string{{"dataset", "method", "cached", "to compute"}}
	for _, r := range s.Runs {
		p, o := plan{Run: r}, study.Outcome{Run: r}
		var forecast *pipeline.Forecast
		if s.Cluster != nil {
			p.Submission, o.Err = cluster.Plan(ctx, s.Experiment(r), *s.Cluster)
		} else {
			forecast, o.Err = pipeline.Plan(ctx, s.Experiment(r))
		}
		if forecast != nil {
			p.Stages = &forecast.Stages
			rows = append(rows, []string{r.Dataset, r.Method, fmt.Sprint(p.Stages.Score.Cached), fmt.Sprint(p.Stages.Score.Computed)})
		}
		all.Cells, outcomes = append(all.Cells, p), append(outcomes, o)
	}
	err := con.result(all, func() {
		for _, p := range all.Cells {
			if p.Submission != nil {
				con.printf("%s:\n", p.Title())
				printScripts(con, p.Submission)
			}
		}
		if len(rows) > 1 {
			con.table(rows)
			con.printf("\nThe counts are of score steps, each of which is one cell on one fold.\n")
		}
	})
	return cmp.Or(err, study.Failures(outcomes))
}
