package slurm

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// Array is a job array to submit.
type Array struct {
	Dir     string // absolute; the tasks run in it, and it holds Script and their logs
	Script  string
	Args    []string // the script's
	Indices []int    // rising, and below the [ArraySize]
	Log     string   // task I appends its output to the file named Log, I and ".log"
	After   []string // jobs that must succeed first; if one does not, Slurm cancels this array
	Options Options
}

// CheckDir reports a folder that Slurm cannot write logs to.
func CheckDir(dir string) error {
	if strings.Contains(dir, `\`) { // in a log's name, one backslash turns off all patterns
		return fmt.Errorf("slurm cannot write logs under %s, which has a backslash in its path", dir)
	}
	return nil
}

// LogOf returns the path of a task's log.
func (a Array) LogOf(index int) string {
	return filepath.Join(a.Dir, a.Log+strconv.Itoa(index)+".log")
}

// Command returns the command that submits a. Later options win, and all win over the script's.
func (a Array) Command() []string {
	// Slurm looks for patterns in the working directory too, so a relative name would be no safer.
	log := strings.ReplaceAll(filepath.Join(a.Dir, a.Log), "%", "%%") + "%a.log"
	command := append([]string{"sbatch"}, a.Options...)
	command = append(command, "--parsable", "--chdir="+a.Dir, "--output="+log, "--array="+ranges(a.Indices))
	if len(a.After) > 0 {
		command = append(command, "--dependency=afterok:"+strings.Join(a.After, ":"), "--kill-on-invalid-dep=yes")
	}
	return append(append(command, filepath.Join(a.Dir, a.Script)), a.Args...)
}

// Submit queues a and returns its job number.
func (a Array) Submit(ctx context.Context) (string, error) {
	command := a.Command()
	out, err := call(ctx, command[0], command[1:]...)
	if err != nil {
		return "", err
	}
	match := regexp.MustCompile(`(?m)^(\d+)(;.*)?$`).FindStringSubmatch(out) // a site's wrapper may print other lines round it
	if match == nil {
		return "", fmt.Errorf("sbatch printed %q, and not a job number", out)
	}
	return match[1], nil
}

// ranges writes rising numbers as in 0-3,7.
func ranges(numbers []int) string {
	var parts []string
	for start, end := 0, 1; start < len(numbers); start, end = end, end+1 {
		for end < len(numbers) && numbers[end] == numbers[end-1]+1 {
			end++
		}
		part := strconv.Itoa(numbers[start])
		if end-start > 1 {
			part += "-" + strconv.Itoa(numbers[end-1])
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ",")
}
