// Package slurm is a thin wrapper on Slurm's commands: sbatch, squeue, scancel and scontrol.
//
// A folder identifies a set of jobs: those that have it as their working directory. Unlike a
// job's number, it is known before sbatch answers, and Slurm never gives it to another job.
package slurm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// DefaultArraySize is the [ArraySize] of a site that does not set one.
const DefaultArraySize = 1001

// Installed reports the first of Slurm's commands that is missing.
func Installed() error {
	for _, name := range []string{"sbatch", "squeue", "scancel", "scontrol"} {
		if _, err := exec.LookPath(name); err != nil {
			return fmt.Errorf("--slurm needs Slurm, and there is no %s on the PATH; "+
				"run this on the cluster's login node, or leave out --slurm", name)
		}
	}
	return nil
}

// unwanted reports whether a variable would hide jobs from squeue or scancel, make sbatch block,
// take errors out of a task's log, or pass the submitter's own allocation off as a new job's.
func unwanted(variable string) bool {
	starts := []string{"SQUEUE_", "SCANCEL_", "SBATCH_WAIT=", "SBATCH_ERROR=", "SLURM_MEM_PER_", "SLURM_CPUS_PER_TASK="}
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(variable, start) })
}

func call(ctx context.Context, name string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), unwanted)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		said := strings.TrimSpace(stderr.String())
		return "", fmt.Errorf("%s failed: %s", name, cmp.Or(said, err.Error()))
	}
	return string(out), nil
}

// ArraySize returns the number that an array's indices must stay below.
func ArraySize(ctx context.Context) (int, error) {
	config, err := call(ctx, "scontrol", "show", "config")
	if err != nil {
		return 0, err
	}
	var limits []int
	for _, match := range regexp.MustCompile(`(?:MaxArraySize\s*=\s*|max_array_tasks=)(\d+)`).FindAllStringSubmatch(config, -1) {
		n, _ := strconv.Atoi(match[1])
		limits = append(limits, n)
	}
	if len(limits) == 0 || slices.Min(limits) == 0 {
		return 0, errors.New("this cluster allows no job arrays (see MaxArraySize in `scontrol show config`); " +
			"submit each `--shard I/N` as a job")
	}
	return slices.Min(limits), nil
}

// Allocation returns the CPUs and the bytes of memory that Slurm gave this process's job
// on this node. Each is 0 if it is not known, as it is outside a job.
func Allocation() (cpus int, memory int64) {
	number := func(name string) int {
		n, _ := strconv.Atoi(os.Getenv(name))
		return max(n, 0)
	}
	perTask, onNode := number("SLURM_CPUS_PER_TASK"), number("SLURM_CPUS_ON_NODE")
	cpus = cmp.Or(perTask, onNode)
	return cpus, int64(cmp.Or(number("SLURM_MEM_PER_NODE"), cpus*number("SLURM_MEM_PER_CPU"))) << 20
}
