package pipeline

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"example.com/runpipe/internal/atomicfile"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/internal/runfiles"
	"example.com/runpipe/pipeline/runs"
)

// folderFaults holds, for some runs' folders, a func(op string) error that is called before each operation there.
var folderFaults sync.Map

func init() {
	atomicfile.Fault = func(op, path string) error {
		for _, folder := range []string{filepath.Dir(path), filepath.Dir(filepath.Dir(path))} {
			if before, ok := folderFaults.Load(folder); ok {
				return before.(func(string) error)(op)
			}
		}
		return nil
	}
}

func TestAFolderIsTonightsWholeRunOrElseIsRefused(t *testing.T) {
	t.Parallel()
	lastNight := smallExperiment(t)
	lastNight.Out = t.TempDir()
	goodRun(t, lastNight)
	writePGM(t, filepath.Join(lastNight.Dataset, "c1", "9.pgm"), pattern(patternSize, 2, 9))
	tonight := lastNight
	tonight.Out = filepath.Join(t.TempDir(), "out")
	want := goodRun(t, tonight)
	for _, f := range []fault{
		{"one error", syscall.EIO, nil, false},
		{"full disk", syscall.ENOSPC, []string{"append", "create", "write", "close"}, true},
		{"killed", syscall.EINTR, nil, true},
	} {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			n := 0
			if f.name == "killed" {
				n = 1 // A run that is killed before its first operation has not started.
			}
			for failFolderAt(t, lastNight, f, n, want) {
				n += stride(3)
			}
			if n < 20 {
				t.Errorf("only %d operations were made to fail", n)
			}
		})
	}
}

// failFolderAt runs into a copy of e's folder, with a fault at its nth operation there. It reports whether there were so many.
func failFolderAt(t *testing.T, e Experiment, f fault, n int, want attempt) bool {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	out, when := filepath.Join(dir, "out"), fmt.Sprint("operation ", n)
	must(t, os.CopyFS(out, os.DirFS(e.Out)))
	e.Out = out
	var count atomic.Int64
	folderFaults.Store(out, func(op string) error { return f.strikes(op, n, &count) })
	got := tryRun(t.Context(), e, plan.Access{})
	folderFaults.Delete(out)

	_, err = runs.Open(out)
	switch {
	case got.err == nil:
		must(t, err)
		got.mustEqual(t, want, when)
	case !errors.Is(got.err, f.cause):
		t.Fatalf("%s: the error does not give the cause: %v", when, got.err)
	case !errors.Is(err, runfiles.ErrUnfinished):
		t.Fatalf("%s: the run failed with %v, and opening it gives %v", when, got.err, err)
	}
	healed := goodRun(t, e)
	healed.mustEqual(t, want, "after "+when)
	_, err = runs.Open(out)
	must(t, err)
	if !slices.Equal(healed.told, want.told) {
		t.Fatalf("%s left damage behind: %q", when, healed.told)
	}
	return count.Load() > int64(n)
}
