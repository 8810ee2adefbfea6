// Package cluster runs one experiment across a Slurm cluster that has a shared file system.
//
// Slurm schedules, and the cache communicates: the jobs are ordinary calls of runpipe that fill
// the cache, and only the cache says what is done. Slurm is asked just whether to go on waiting.
//
//	[parts of the load] -> load -> shares -> results, on the submitting host
package cluster

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/slurm"
	"example.com/runpipe/pipeline"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/events"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/internal/runfiles"
)

// Options says how to use the cluster.
type Options struct {
	Shares  int
	Sbatch  []string // the site's options, word by word; they win over runpipe's own requests
	Program string   // the absolute path of a runpipe that the nodes can run
	Detach  bool     // return once the jobs are queued
	// OnStatus, if set, is told what is submitted and what is waited for.
	OnStatus func(string)
}

// Run is [pipeline.Run], with the steps that the cache lacks computed by Slurm jobs.
// If an earlier call's jobs are still queued or running, it follows those and submits none.
// If ctx is cancelled, so are the jobs.
//
// With Detach, it returns a Submission in place of Results unless nothing is left to compute.
func Run(ctx context.Context, e pipeline.Experiment, o Options) (results *pipeline.Results, queued *Submission, err error) {
	results, err = runfiles.Attempt(config.Experiment(e), func() (*pipeline.Results, error) {
		results, queued, err = run(ctx, e, o)
		return results, err
	})
	return results, queued, err
}

func run(ctx context.Context, e pipeline.Experiment, o Options) (*pipeline.Results, *Submission, error) {
	c, err := newClient(e, o)
	if err != nil {
		return nil, nil, err
	}
	if err := slurm.Installed(); err != nil {
		return nil, nil, err
	}
	s := c.latest()
	results, left, err := c.resultsSoFar(ctx, s, o.Shares)
	if left == nil {
		return results, nil, err
	}
	if s, err = c.attachOrSubmit(ctx, s, left); err != nil || o.Detach {
		return nil, s, err
	}
	tasks, err := c.wait(ctx, s)
	if err != nil {
		return nil, nil, c.abandon(ctx, s, err)
	}
	c.status("The jobs have ended. Collecting the results from the cache.")
	c.whileLagging(ctx, s, tasks, func() *unfinished {
		results, left, err = c.resultsSoFar(ctx, s, s.Shares)
		return left
	})
	switch {
	case results != nil:
		return results, nil, err
	case ctx.Err() != nil:
		return nil, nil, ctx.Err()
	case left != nil:
		err = fmt.Errorf("%w:\n%s\nThe same command submits what is missing", left, s.blame(left, tasks))
	default: // such as bad images, which the load has found
		err = fmt.Errorf("%w\nLogs: %s", err, s.Dir)
	}
	s.markReported()
	return nil, nil, err
}

// client is the state of one command.
type client struct {
	Options
	e    pipeline.Experiment
	toml []byte // e, as the jobs read it
	dir  string // holds a folder for each of e's submissions
}

func newClient(e pipeline.Experiment, o Options) (*client, error) {
	if o.Shares < 1 {
		return nil, config.Usagef("--slurm takes a number of shares from 1 up, not %d", o.Shares)
	}
	if err := slurm.Options(o.Sbatch).Validate(); err != nil {
		return nil, config.Usagef("--sbatch %w", err)
	}
	if err := e.Validate(); err != nil {
		return nil, err
	}
	e.OnNote = (&events.Log{OnNote: e.OnNote}).Warn // The dataset is opened several times, and this drops the repeated notes.
	c := &client{Options: o, e: e}
	return c, c.findHome()
}

func (c *client) status(format string, args ...any) {
	if c.OnStatus != nil {
		c.OnStatus(fmt.Sprintf(format, args...))
	}
}

// resultsSoFar returns the results, or else what is left of count shares. s may be nil.
func (c *client) resultsSoFar(ctx context.Context, s *Submission, count int) (*pipeline.Results, *unfinished, error) {
	results, err := collect(ctx, c.e, plan.Access{}, count, s.failures())
	if results != nil && s != nil {
		s.markReported()
	}
	left, _ := errors.AsType[*unfinished](err)
	return results, left, err
}

// attachOrSubmit returns the earlier submission if it is live, and otherwise a new one for what is left.
func (c *client) attachOrSubmit(ctx context.Context, earlier *Submission, left *unfinished) (*Submission, error) {
	if earlier != nil {
		tasks, err := slurm.Queue(ctx, earlier.Dir)
		if err != nil {
			return nil, err
		}
		if live := len(slice.Filter(tasks, slurm.Task.Live)); live > 0 {
			c.status("An earlier command's jobs still have %s queued or running, so none are submitted. Logs: %s",
				english.Plural(live, "task", ""), earlier.Dir)
			c.explainHeld(tasks)
			return earlier, nil
		}
		// No command saw these jobs end, so this is the only chance to say what went wrong.
		_, err = collect(ctx, c.e, plan.Access{ReadOnly: true}, earlier.Shares, earlier.failures())
		if missing, ok := errors.AsType[*unfinished](err); ok {
			c.e.OnNote(fmt.Sprintf("The earlier jobs have ended, and %v:\n%s", missing, earlier.blame(missing, tasks)))
		}
	}
	size, err := slurm.ArraySize(ctx)
	if err != nil {
		return nil, err
	}
	s, err := c.layOut(ctx, left, size)
	if err != nil {
		return nil, err
	}
	if err := c.submit(ctx, s, earlier.failures()); err != nil {
		return nil, err
	}
	c.status("Submitted %s. Logs: %s", s.describe(), s.Dir)
	return s, nil
}

// Plan returns what [Run] would submit to a cluster with the default limit on arrays. It has no
// stages if nothing is left to compute. Plan writes nothing, and needs no Slurm.
func Plan(ctx context.Context, e pipeline.Experiment, o Options) (*Submission, error) {
	c, err := newClient(e, o)
	if err != nil {
		return nil, err
	}
	_, err = collect(ctx, c.e, plan.Access{ReadOnly: true}, o.Shares, c.latest().failures())
	left, ok := errors.AsType[*unfinished](err)
	if !ok {
		return &Submission{Shares: o.Shares, Stages: []Stage{}}, err
	}
	s, err := c.layOut(ctx, left, slurm.DefaultArraySize)
	if err != nil {
		return nil, err
	}
	jobs := 0
	return s, c.launch(s, func(slurm.Array) (string, error) {
		jobs++
		return fmt.Sprint("JOB", jobs), nil
	})
}
