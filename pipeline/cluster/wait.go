package cluster

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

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

func countLive(tasks []slurm.Task) (live int) {
	for _, t := range tasks {
		if t.Live() {
			live++
		}
	}
	return live
}

// wait returns s's tasks once none is live, each as Slurm last showed it.
func (c *client) wait(ctx context.Context, s *Submission) ([]slurm.Task, error) {
	total := 0
	for _, stage := range s.Stages {
		total += stage.size()
	}
	var ended []slurm.Task
	seen, told := map[slurm.Task]bool{}, slices.Clone(usualReasons)
	for start, answered := time.Now(), time.Now(); ; {
		tasks, err := slurm.Queue(ctx, s.Dir)
		for _, t := range tasks {
			if !t.Live() && !seen[t] {
				seen[t], ended = true, append(ended, t)
			}
			if t.State == "PENDING" && !t.Held() && !slices.Contains(told, t.Reason) {
				told = append(told, t.Reason)
				c.status("Job %s is waiting: %s.", t.Job, t.Reason)
			}
		}
		c.explainHeld(tasks)
		switch live := countLive(tasks); {
		case err != nil && time.Since(answered) > patience:
			return nil, err
		case err != nil:
		case live == 0:
			return ended, nil
		default:
			if answered = time.Now(); c.e.OnProgress != nil {
				c.e.OnProgress(pipeline.Progress{Phase: "slurm", Unit: "tasks", Done: total - live, Total: total})
			}
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(min(max(time.Since(start)/10, shortestPause), longestPause)):
		}
	}
}

// explainHeld tells the user, once for each job and cause, of tasks that would otherwise be waited for in silence for ever.
func (c *client) explainHeld(tasks []slurm.Task) {
	for _, t := range tasks {
		if !t.Held() || c.e.OnNote == nil {
			continue
		}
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
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(pause, time.Until(deadline))):
		}
	}
}

// explainedByFailure reports whether some of the work that is left belongs to a task that did not end well.
func (s *Submission) explainedByFailure(left *unfinished, ended []slurm.Task) bool {
	for _, stage := range s.Stages {
		for _, a := range stage.Arrays {
			for _, index := range a.Indices {
				if state := stateOf(ended, a.Job, index); state != "COMPLETED" && left.owedBy(stage, a.First+index, state) {
					return true
				}
			}
		}
	}
	return false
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
	if err != nil && c.e.OnNote != nil {
		c.e.OnNote(fmt.Sprintf("Some jobs may not be cancelled; look for them with `squeue --me`. %v", err))
	}
	return err
}

// owedBy reports whether some of the work that is left was that of a task, which ended in the given state.
func (u *unfinished) owedBy(stage Stage, task int, state string) bool {
	if stage.Name == stageShare {
		return slices.Contains(u.Shares, task)
	}
	return state != "COMPLETED" && (state != forgotten || u.Load)
}

// blame lists the tasks that left work undone, each with its end and its log.
func (s *Submission) blame(left *unfinished, ended []slurm.Task) string {
	const most = 10
	var lines []string
	for _, stage := range s.Stages {
		for _, a := range stage.Arrays {
			for _, index := range a.Indices {
				state, task := stateOf(ended, a.Job, index), a.First+index
				if left.owedBy(stage, task, state) {
					lines = append(lines, fmt.Sprintf("  %s %d (job %s_%d): %s", stage.Name, task, a.Job, index, state))
					if len(lines) <= most {
						lines[len(lines)-1] += quoteLog(s.request(stage, a).LogOf(index))
					}
				}
			}
		}
	}
	switch {
	case len(lines) == 0:
		return fmt.Sprintf("  no task failed, so the dataset or the cache has changed meanwhile, or the nodes do not share them; logs: %s", s.Dir)
	case len(lines) > most:
		lines = append(lines[:most], fmt.Sprintf("  and %d more; logs: %s", len(lines)-most, s.Dir))
	}
	return strings.Join(lines, "\n")
}

const forgotten = "no longer known to Slurm"

// stateOf returns how a task last ended.
func stateOf(ended []slurm.Task, job string, index int) string {
	for _, wanted := range []int{index, -1} {
		for _, t := range slices.Backward(ended) {
			if t.Job == job && t.Index == wanted {
				return t.State
			}
		}
	}
	return forgotten
}

// quoteLog returns a log's path and its last lines.
func quoteLog(path string) string {
	const mostBytes, mostLines, indent = 2000, 5, "\n    | "
	file, err := os.Open(path)
	if err != nil {
		return "; it never started, so there is no " + path
	}
	defer file.Close()
	_, _ = file.Seek(-mostBytes, io.SeekEnd) // a shorter log is read from its start
	tail, _ := io.ReadAll(io.LimitReader(file, mostBytes))
	lines := strings.FieldsFunc(string(tail), func(r rune) bool { return r == '\n' })
	return strings.Join(append([]string{"; log: " + path}, lines[max(0, len(lines)-mostLines):]...), indent)
}
