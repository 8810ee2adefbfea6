package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/google/shlex"

	"example.com/runpipe/pipeline"
	"example.com/runpipe/pipeline/cluster"
)

func (o *runOptions) runShare(ctx context.Context, e pipeline.Experiment) error {
	share, err := pipeline.ParseShare(o.shard)
	if err != nil {
		return err
	}
	var result *pipeline.ShareResult
	if o.task == "" {
		result, err = pipeline.RunShare(ctx, e, share)
	} else {
		host, _ := os.Hostname()
		o.con.hint("%s %s starts on %s with --workers %d --memory %s", o.task, o.shard, host, e.Workers, e.Memory)
		result, err = cluster.RunTask(ctx, e, o.task, share)
	}
	if result == nil {
		return err
	}
	output := struct {
		Shard  string          `json:"shard"`
		Stages pipeline.Stages `json:"stages"`
	}{o.shard, result.Stages}
	printErr := o.con.result(output, func() { o.con.printf("Share %s. %s\n", o.shard, stepsLine(result.Stages)) })
	return cmp.Or(err, printErr)
}

func (o *runOptions) addClusterFlags() {
	o.IntVar(&o.shares, "slurm", 0, "compute the steps as `N` shares on a Slurm cluster; --dry-run prints the scripts")
	o.StringArrayVar(&o.sbatch, "sbatch", nil, "pass `OPTIONS` to sbatch, such as '--partition=short --time=30'; repeatable")
}

func (o *runOptions) clusterOptions() (options cluster.Options, err error) {
	options = cluster.Options{Shares: o.shares, Detach: o.detach, OnStatus: func(text string) { o.con.hint("%s", text) }}
	for _, text := range o.sbatch {
		words, err := shlex.Split(text)
		if err != nil {
			return options, usagef("--sbatch %q: %w; quote its words as a shell would", text, err)
		}
		options.Sbatch = append(options.Sbatch, words...)
	}
	options.Program, err = os.Executable()
	return options, err
}

func (o *runOptions) runOnCluster(ctx context.Context, e pipeline.Experiment) error {
	options, err := o.clusterOptions()
	if err != nil {
		return err
	}
	if o.dryRun {
		plan, err := cluster.Plan(ctx, e, options)
		if err != nil {
			return err
		}
		return o.con.result(plan, func() { printScripts(o.con, plan) })
	}
	results, queued, err := cluster.Run(ctx, e, options)
	if queued == nil {
		return printRun(o.con, e, results, err)
	}
	return o.con.result(queued, func() { o.con.printf("The jobs are with Slurm. Repeat the command for the results.\n") })
}

func printScripts(con *console, s *cluster.Submission) {
	if len(s.Stages) == 0 {
		con.printf("Nothing to submit: every step is cached.\n")
	}
	for _, stage := range s.Stages {
		con.printf("==> %s <==\n%s\n", filepath.Join(s.Dir, stage.File()), stage.Script)
		for _, a := range stage.Arrays {
			con.printf("%s: %s\n\n", a.Job, a.Command)
		}
	}
}
