package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline"
)

// exitStatus returns the status of a command that ended with err, or -1 if it did not exit by itself.
func exitStatus(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	if err != nil {
		return -1
	}
	return 0
}

// process is the real program, run with --json.
type process struct {
	*exec.Cmd
	stdout, stderr strings.Builder
}

func startProcess(t *testing.T, artifacts string, args ...string) *process {
	t.Helper()
	args = slices.Concat(args, []string{"--artifacts", artifacts, "--json", "--quiet"})
	p := &process{Cmd: exec.CommandContext(t.Context(), "runpipe", args...)}
	p.Stdout, p.Stderr = &p.stdout, &p.stderr
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	return p
}

type processOutput struct {
	Stages  pipeline.Stages
	Results json.RawMessage
	Out     string
	Removed int
}

// finish waits for p, which must succeed without a warning.
func (p *process) finish(t *testing.T) (output processOutput) {
	t.Helper()
	if err := errors.Join(p.Wait(), json.Unmarshal([]byte(p.stdout.String()), &output)); err != nil || p.stderr.Len() > 0 {
		t.Fatalf("%v: %v\n%s", p.Args, err, p.stderr.String())
	}
	return output
}

func (o processOutput) mustEqual(t *testing.T, want processOutput) {
	t.Helper()
	if string(o.Results) != string(want.Results) {
		t.Fatalf("the results are\n%s\nand a clean run's are\n%s", o.Results, want.Results)
	}
	for _, name := range []string{"results.csv", "predictions.arrow", "report.html"} {
		got, err := os.ReadFile(filepath.Join(o.Out, name))
		if clean, _ := os.ReadFile(filepath.Join(want.Out, name)); err != nil || string(got) != string(clean) {
			t.Fatalf("%s differs from a clean run's; error %v", name, err)
		}
	}
}

// runOnNewFaces draws a small dataset, and returns the arguments that run on it.
func runOnNewFaces(t *testing.T, flags string) []string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "faces")
	out, err := exec.Command("runpipe", "synth", dir, "--classes", "6", "--per-class", "6", "--size", "24x28").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return append([]string{"run", dir}, strings.Fields(flags)...)
}

// storedSteps counts the steps in the cache by stage, from its files and not from what a run says.
func storedSteps(t *testing.T, artifacts string) map[string]int {
	t.Helper()
	groups, err := store.List(artifacts)
	if err != nil {
		t.Fatal(err)
	}
	steps := map[string]int{}
	for _, g := range groups.Entries {
		if g.Dataset != "" { // a table or pixels without their entry in a pack are half a step
			steps[g.Stage] += g.Steps
		}
	}
	return steps
}

func roundsOf(n int) int {
	if testing.Short() {
		return n / 10
	}
	return n
}

func TestARerunAfterAKillGivesTheCleanResults(t *testing.T) {
	t.Parallel()
	args := runOnNewFaces(t, "--project meansvd:k=3..5 --fit lda --fit flmc")
	began := time.Now()
	clean := startProcess(t, t.TempDir(), args...).finish(t)
	span, random := time.Since(began), rand.New(rand.NewPCG(1, 2))
	for kills, partial := 0, 0; kills < roundsOf(100) || partial == 0; {
		artifacts := t.TempDir()
		p := startProcess(t, artifacts, args...)
		time.Sleep(time.Duration(random.Int64N(int64(span))))
		_ = p.Process.Kill() // it may have finished
		// The span follows the machine's load, so that most kills land and some land late.
		if p.Wait() == nil {
			span -= span / 8
			continue
		}
		kills, span = kills+1, span+span/32
		stored := storedSteps(t, artifacts)
		rerun := startProcess(t, artifacts, args...).finish(t)
		rerun.mustEqual(t, clean)
		for i, steps := range inOrder(rerun.Stages)[1:] { // a shard's entry may reach the cache before its pixels
			if stage := stageNames[1+i]; steps.Cached < stored[stage] {
				t.Fatalf("%d steps of %s had reached the cache, and the rerun used %d", stored[stage], stage, steps.Cached)
			}
		}
		if len(stored) > 0 {
			partial++
		}
		startProcess(t, artifacts, "cache", "gc").finish(t)
		if left, _ := filepath.Glob(filepath.Join(store.Dir(artifacts), "tmp", "*.tmp")); len(left) > 0 {
			t.Fatalf("gc left %q", left)
		}
	}
}

func TestAStoppedRunKeepsItsFinishedSteps(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a test cannot send Ctrl-C on Windows")
	}
	t.Parallel()
	// The grid takes far longer than the wait for its first steps, and is never finished.
	args := runOnNewFaces(t, "--project meansvd:k=13..22 --fit flmc:cost=1..50 --split kfold:repeats=10 --workers 1")
	for signal, wantStatus := range map[os.Signal]int{os.Interrupt: exitInterrupted, os.Kill: -1} {
		artifacts := t.TempDir()
		p := startProcess(t, artifacts, args...)
		for deadline := time.Now().Add(time.Minute); storedSteps(t, artifacts)["score"] == 0 && time.Now().Before(deadline); {
			time.Sleep(20 * time.Millisecond)
		}
		if err := p.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		status := exitStatus(p.Wait())
		if status != wantStatus || signal == os.Interrupt && !strings.Contains(p.stderr.String(), "the same command resumes") {
			t.Errorf("%v: the exit status is %d, want %d\n%s", signal, status, wantStatus, p.stderr.String())
		}
		stored, plan := storedSteps(t, artifacts), startProcess(t, artifacts, append(args, "--dry-run")...).finish(t).Stages
		if plan.Load.Computed > 0 || plan.Score.Cached == 0 || plan.Score.Cached != stored["score"] || plan.Score.Computed == 0 {
			t.Errorf("%v: the cache holds %v, and the plan to resume is %+v", signal, stored, plan)
		}
	}
}

func TestFourProcessesAndAGCShareOneCache(t *testing.T) {
	t.Parallel()
	base, artifacts := runOnNewFaces(t, ""), t.TempDir()
	var runs sync.WaitGroup
	var running atomic.Int64
	for i, flags := range []string{"", "", "--project meansvd:k=6,7", "--project pixels --fit lda --size 12x14"} {
		args := slices.Concat(base, strings.Fields(flags))
		clean := startProcess(t, t.TempDir(), args...).finish(t)
		running.Add(1)
		runs.Go(func() {
			defer running.Add(-1)
			t.Run(fmt.Sprint("run ", i), func(t *testing.T) {
				for range roundsOf(20) {
					startProcess(t, artifacts, args...).finish(t).mustEqual(t, clean)
				}
			})
		})
	}
	defer runs.Wait()
	removed := 0
	for i := 0; running.Load() > 0; i++ {
		removed += startProcess(t, artifacts, "cache", "gc", "--max-size", fmt.Sprint(i%4*50, "KB")).finish(t).Removed
	}
	startProcess(t, artifacts, base...).finish(t) // The last gc may have left nothing to compare.
	startProcess(t, artifacts, "cache", "verify", "--recompute").finish(t)
	if removed == 0 {
		t.Error("gc removed nothing")
	}
}
