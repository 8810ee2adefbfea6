package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/dustin/go-humanize/english"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/slurm"
	"example.com/runpipe/pipeline/internal/schedule"
	"example.com/runpipe/stages"
)

// Submission is the jobs that one command submits.
type Submission struct {
	Dir    string  `json:"dir"` // holds the experiment, the scripts and the logs
	Shares int     `json:"shares"`
	Stages []Stage `json:"stages"` // each waits for the one before
}

// Stage is tasks that run one script side by side.
type Stage struct {
	Name   string  `json:"name"`
	Script string  `json:"script"`
	Arrays []Array `json:"arrays"`
}

// The names of the stages.
const (
	stageDecode = "decode" // the parts of a large load
	stageLoad   = "load"
	stageShare  = "share"
)

// Array is one job array. Slurm limits the indices, so index i stands for the stage's task First+i.
type Array struct {
	First   int    `json:"first"`
	Indices []int  `json:"indices"`
	Command string `json:"command"`
	Job     string `json:"job"` // Slurm's number for it; in a [Plan], a stand-in
}

// layOut lays out the jobs for what is left, in arrays of at most size tasks.
func (c *client) layOut(ctx context.Context, left *unfinished, size int) (*Submission, error) {
	cpus := slurm.Options(c.Sbatch).CPUs()
	needs, err := estimateNeeds(ctx, c.e, cmp.Or(c.e.Workers, cpus, 1))
	if err != nil {
		return nil, err
	}
	s := &Submission{Dir: c.folder(c.lastNumber() + 1), Shares: c.Shares}
	add := func(name string, tasks []int, count int) {
		s.Stages = append(s.Stages, Stage{name, c.script(name, count, needs.Memory), cut(tasks, size)})
	}
	shares := left.Shares
	if left.Load {
		if parts := min(needs.LoadShares, c.Shares); parts > 1 {
			add(stageDecode, stages.Span(0, parts), parts)
		}
		add(stageLoad, []int{0}, 1)
		s.Shares = min(c.Shares, needs.MostShares)
		shares = stages.Span(0, s.Shares)
	}
	add(stageShare, shares, s.Shares)
	return s, nil
}

// cut puts rising tasks into arrays whose indices stay below size.
func cut(tasks []int, size int) []Array {
	return slice.Map(group.Items(tasks, func(task int) int { return task / size }), func(own []int) Array {
		return Array{First: own[0] / size * size, Indices: slice.Map(own, func(task int) int { return task % size })}
	})
}

// submit writes s's folder and queues its jobs: all of them, or none. It carries over
// the failures of the earlier jobs, whose shares may have no other reason to run again.
func (c *client) submit(ctx context.Context, s *Submission, failed schedule.Failures) error {
	if err := c.writeFolder(s, failed); err != nil {
		return fmt.Errorf("cannot write the job scripts (%w); choose a folder that the nodes share with --artifacts DIR", err)
	}
	err := c.launch(s, func(a slurm.Array) (string, error) { return a.Submit(ctx) })
	if err == nil {
		err = writeJSON(filepath.Join(s.Dir, submissionFile), s)
	}
	if err != nil {
		err = fmt.Errorf("%w\nPass the site's options with --sbatch; --dry-run shows what is asked for", err)
		return errors.Join(err, c.cancel(ctx, s))
	}
	return nil
}

// launch hands s's arrays to submit in order, each waiting for the jobs of the stage before.
func (c *client) launch(s *Submission, submit func(slurm.Array) (job string, err error)) (err error) {
	var after []string
	for _, stage := range s.Stages {
		var jobs []string
		for i := range stage.Arrays {
			a := &stage.Arrays[i]
			request := s.request(stage, *a)
			request.After, request.Options = after, c.Sbatch
			if a.Job, err = submit(request); err != nil {
				return err
			}
			a.Command = shellescape.QuoteCommand(request.Command())
			jobs = append(jobs, a.Job)
		}
		after = jobs
	}
	return nil
}

func (s *Submission) request(stage Stage, a Array) slurm.Array {
	log := stage.Name + "-"
	if a.First > 0 {
		log += fmt.Sprint(a.First, "+")
	}
	return slurm.Array{Dir: s.Dir, Script: stage.File(), Args: []string{fmt.Sprint(a.First)}, Indices: a.Indices, Log: log}
}

// File returns the name of the stage's script in the submission's folder.
func (s Stage) File() string { return s.Name + ".sh" }

// script returns the script for the count tasks of a stage, each with a budget of memory.
// All that comes from the user is in the experiment's file, apart from the program's path.
func (c *client) script(stage string, count int, memory int64) string {
	lines := []string{
		"#!/bin/sh", "#SBATCH --job-name=runpipe-" + stage, "#SBATCH --requeue", "#SBATCH --open-mode=append", "#SBATCH --nodes=1",
	}
	flags := []string{fmt.Sprintf(`--shard "$(($1 + SLURM_ARRAY_TASK_ID))/%d"`, count), "--slurm-task " + stage}
	if c.e.Workers > 0 {
		lines = append(lines, fmt.Sprint("#SBATCH --cpus-per-task=", c.e.Workers))
		flags = append(flags, fmt.Sprint("--workers ", c.e.Workers))
	}
	mebibytes, siteAsks := (memory+1<<20-1)>>20, slurm.Options(c.Sbatch).AsksForMemory()
	if !siteAsks {
		lines = append(lines, fmt.Sprintf("#SBATCH --mem=%dM", mebibytes+mebibytes/headroom))
	}
	if !siteAsks || c.e.Memory != "" {
		flags = append(flags, fmt.Sprintf("--memory %dMiB", mebibytes))
	}
	command := fmt.Sprintf("exec %s run %s %s", shellescape.Quote(c.Program), experimentFile, strings.Join(flags, " "))
	return strings.Join(append(lines, command), "\n") + "\n"
}

// describe returns, for example, "1 load task (job 7), then 4 share tasks (job 8)".
func (s *Submission) describe() string {
	return strings.Join(slice.Map(s.Stages, func(stage Stage) string {
		jobs := slice.Map(stage.Arrays, func(a Array) string { return a.Job })
		tasks := english.Plural(len(tasksOf(stage)), stage.Name+" task", "")
		return fmt.Sprintf("%s (%s %s)", tasks, english.PluralWord(len(jobs), "job", ""), strings.Join(jobs, ", "))
	}), ", then ")
}

// A task is one index of an array.
type task struct {
	stage Stage
	Array
	index int
}

func tasksOf(stages ...Stage) (tasks []task) {
	for _, stage := range stages {
		for _, a := range stage.Arrays {
			for _, index := range a.Indices {
				tasks = append(tasks, task{stage, a, index})
			}
		}
	}
	return tasks
}
