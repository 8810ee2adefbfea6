package slurm

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"example.com/runpipe/internal/slice"
)

// Task is one element of a job array.
type Task struct {
	Job    string // the array's number
	Index  int    // -1 for tasks that ended before Slurm told them apart
	State  string // such as PENDING or TIMEOUT
	Reason string // why it is pending
}

var endStates = []string{"COMPLETED", "CANCELLED", "FAILED", "TIMEOUT", "NODE_FAIL", "PREEMPTED", "BOOT_FAIL", "DEADLINE", "OUT_OF_MEMORY"}

// Live reports whether the task is running or may yet run.
func (t Task) Live() bool { return !slices.Contains(endStates, t.State) }

// Held reports whether the task will wait until someone releases it. Slurm shows that as a state, or else as the reason why it is pending.
func (t Task) Held() bool {
	reason := strings.ToLower(t.Reason)
	return slices.Contains([]string{"REQUEUE_HOLD", "SPECIAL_EXIT", "RESV_DEL_HOLD"}, t.State) ||
		t.State == "PENDING" && (strings.Contains(reason, "held") || strings.HasPrefix(reason, "jobhold"))
}

// Queue returns this user's tasks that run in dir. Slurm forgets a task some minutes after it ends.
func Queue(ctx context.Context, dir string) ([]Task, error) {
	out, err := call(ctx, "squeue", "--me", "--all", "--states=all", "--array", "--noheader", "--format=%F|%K|%T|%r|%Z|")
	return parseQueue(out, dir), err
}

func parseQueue(out, dir string) (tasks []Task) {
	// A path may hold any separator, so the text is cut at the whole path. Each cut ends one of our lines.
	pieces := strings.Split(out, "|"+dir+"|\n")
	for _, piece := range pieces[:len(pieces)-1] {
		fields := strings.SplitN(piece[strings.LastIndexByte(piece, '\n')+1:], "|", 4)
		if len(fields) < 4 {
			continue
		}
		index, err := strconv.Atoi(fields[1])
		if err != nil {
			index = -1
		}
		tasks = append(tasks, Task{Job: fields[0], Index: index, State: fields[2], Reason: fields[3]})
	}
	return tasks
}

// Cancel cancels the live tasks that run in dir.
func Cancel(ctx context.Context, dir string) error {
	tasks, err := Queue(ctx, dir)
	jobs := slice.Distinct(slice.Map(slice.Filter(tasks, Task.Live), func(t Task) string { return t.Job }))
	if len(jobs) > 0 {
		_, err = call(ctx, "scancel", append([]string{"--quiet"}, jobs...)...)
	}
	return err
}
