package cluster

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/slurm"
)

// This file finds the tasks that left work undone, and tells the user how they ended.

// explainedByFailure reports whether some of the work that is left belongs to a task that did not end well.
func (s *Submission) explainedByFailure(left *unfinished, ended []slurm.Task) bool {
	return slices.ContainsFunc(s.owing(left, ended), func(t task) bool { return t.stateAmong(ended) != "COMPLETED" })
}

// owing returns the tasks to which some of the work that is left belonged.
func (s *Submission) owing(left *unfinished, ended []slurm.Task) []task {
	return slice.Filter(tasksOf(s.Stages...), func(t task) bool {
		if t.stage.Name == stageShare {
			return slices.Contains(left.Shares, t.First+t.index)
		}
		state := t.stateAmong(ended)
		return state != "COMPLETED" && (state != forgotten || left.Load)
	})
}

// blame lists the tasks that left work undone, each with its end and its log.
func (s *Submission) blame(left *unfinished, ended []slurm.Task) string {
	const most = 10
	owing := s.owing(left, ended)
	if owing == nil {
		return "  no task failed, so the dataset or the cache has changed meanwhile, or the nodes do not share them; logs: " + s.Dir
	}
	lines := slice.Map(slice.First(owing, most), func(t task) string {
		log := s.request(t.stage, t.Array).LogOf(t.index)
		return fmt.Sprintf("  %s %d (job %s_%d): %s%s", t.stage.Name, t.First+t.index, t.Job, t.index, t.stateAmong(ended), quoteLog(log))
	})
	if len(owing) > most {
		lines = append(lines, fmt.Sprintf("  and %d more; logs: %s", len(owing)-most, s.Dir))
	}
	return strings.Join(lines, "\n")
}

// forgotten stands for the state of a task that ended too long ago for Slurm to list it.
const forgotten = "no longer known to Slurm"

// stateAmong returns how a task last ended. Slurm gives the index -1 to tasks that ended before it told them apart.
func (t task) stateAmong(ended []slurm.Task) string {
	for _, wanted := range []int{t.index, -1} {
		for _, end := range slices.Backward(ended) {
			if end.Job == t.Job && end.Index == wanted {
				return end.State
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
