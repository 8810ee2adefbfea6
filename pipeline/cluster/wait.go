package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/slurm"
	"example.com/runpipe/pipeline"
)

const (
	// The pause between questions to Slurm is a tenth of the time waited, within these bounds.
	shortestPause, longestPause = 250 * time.Millisecond, 15 * time.Second
	// patience is how long the controller may be silent, as it is while it restarts.
	patience = 5 * time.Minute
)

// usualReasons are those for which a task waits without anyone having to act.
var usualReasons = []string{"None", "Priority", "Resources", "Dependency", "DependencyNeverSatisfied", "BeginTime", "Cleaning"}

// wait returns s's tasks once none is live, each as Slurm last showed it.
func (c *client) wait(ctx context.Context, s *Submission) ([]slurm.Task, error) {
	var ended []slurm.Task
	total, seen, told := len(tasksOf(s.Stages...)), map[slurm.Task]bool{}, slices.Clone(usualReasons)
	for start, answered := time.Now(), time.Now(); ; {
		tasks, err := slurm.Queue(ctx, s.Dir)
		for _, t := range tasks {
			if !t.Live() && !seen[t] {
				seen[t] = true
				ended = append(ended, t)
			}
			if t.State == "PENDING" && !t.Held() && !slices.Contains(told, t.Reason) {
				told = append(told, t.Reason)
				c.status("Job %s is waiting: %s.", t.Job, t.Reason)
			}
		}
		c.explainHeld(tasks)
		switch live := len(slice.Filter(tasks, slurm.Task.Live)); {
		case err != nil && time.Since(answered) > patience:
			return nil, err
		case err != nil:
		case live == 0:
			return ended, nil
		default:
			answered = time.Now()
			if c.e.OnProgress != nil {
				c.e.OnProgress(pipeline.Progress{Phase: "slurm", Unit: "tasks", Done: total - live, Total: total})
			}
		}
		if err := sleep(ctx, min(max(time.Since(start)/10, shortestPause), longestPause)); err != nil {
			return nil, err
		}
	}
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
	return ctx.Err()
}

// explainHeld tells the user, once for each job and cause, of tasks that would otherwise be waited for in silence for ever.
func (c *client) explainHeld(tasks []slurm.Task) {
	for _, t := range slice.Filter(tasks, slurm.Task.Held) {
		cause := t.State
		if t.State == "PENDING" {
			cause = t.Reason
		}
		c.e.OnNote(fmt.Sprintf("Job %s has a task that is held (%s), and will not run until it is released with `scontrol release %[1]s`. "+
			"Only an administrator can release a hold that one has set. To give up, cancel it with `scancel %[1]s`.", t.Job, cause))
	}
}

// lookupLife is a little over the minute for which an NFS client may remember that a file was missing.
const lookupLife = 65 * time.Second

// whileLagging calls look until it finds all the work done. It gives up at once if a task that failed explains what is
// missing. If none does, this host may be seeing the cache as it was before the jobs ran, so it waits for lookupLife.
func (c *client) whileLagging(ctx context.Context, s *Submission, ended []slurm.Task, look func() *unfinished) {
	deadline := time.Now().Add(lookupLife)
	for pause := shortestPause; ; pause = min(2*pause, longestPause) {
		if left := look(); left == nil || s.explainedByFailure(left, ended) || !time.Now().Before(deadline) {
			return
		}
		if pause == shortestPause {
			c.status("The cache does not yet show all that the jobs did. Waiting up to a minute for the file system.")
		}
		if sleep(ctx, min(pause, time.Until(deadline))) != nil {
			return
		}
	}
}

// abandon stops following s. The jobs are cancelled only if the user asked for that.
func (c *client) abandon(ctx context.Context, s *Submission, cause error) error {
	if ctx.Err() == nil {
		return fmt.Errorf("%w\nThe jobs were left as they are; the same command follows them again", cause)
	}
	if err := c.cancel(ctx, s); err == nil {
		s.markReported()
		c.status("Cancelled the jobs.")
	}
	return cause
}

// cancel cancels s's jobs even if ctx is done, and tells the user if it cannot.
func (c *client) cancel(ctx context.Context, s *Submission) error {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer stop()
	err := slurm.Cancel(ctx, s.Dir)
	if err != nil {
		c.e.OnNote(fmt.Sprintf("Some jobs may not be cancelled; look for them with `squeue --me`. %v", err))
	}
	return err
}
