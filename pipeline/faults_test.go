package pipeline

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/internal/results"
	"example.com/runpipe/stages"
)

// fault makes some file operations fail: the nth of those that it applies to, and if it lasts, all the later ones.
type fault struct {
	name  string
	cause error
	ops   []string // nil for all
	lasts bool
}

// strikes returns the error of an operation, if it is the nth by the count.
func (f fault) strikes(op string, n int, count *atomic.Int64) error {
	if f.ops != nil && !slices.Contains(f.ops, op) {
		return nil
	}
	if i := count.Add(1) - 1; i == int64(n) || f.lasts && i > int64(n) {
		return f.cause
	}
	return nil
}

func (f fault) at(n int, count *atomic.Int64) store.FS {
	return hookedFS{func(op, _ string) error { return f.strikes(op, n, count) }}
}

func TestAFailedFileOperationGivesRightResultsOrAClearError(t *testing.T) {
	t.Parallel()
	cold := smallExperiment(t)
	warm := withCacheCopy(t, cold)
	goodRun(t, warm)
	warm = widened(warm)
	for _, f := range []fault{
		{"one error", syscall.EIO, nil, false},
		{"full disk", syscall.ENOSPC, []string{"write"}, true},
		{"read-only", syscall.EROFS, []string{"mkdir", "create", "write", "rename", "remove"}, true},
		{"lost disk", syscall.EIO, nil, true},
	} {
		for state, e := range map[string]Experiment{"cold": cold, "warm": warm} {
			for _, streamed := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s/%s/streamed=%v", f.name, state, streamed), func(t *testing.T) {
					t.Parallel()
					failEachInTurn(t, e, f, streamed)
				})
			}
		}
	}
}

func failEachInTurn(t *testing.T, original Experiment, f fault, streamed bool) {
	want, step := freshRun(t, original), stride(23)
	if f.lasts {
		step *= 3 // neighbours differ little
	}
	for n := 0; ; n += step {
		var count atomic.Int64
		e, when := withCacheCopy(t, original), fmt.Sprint("operation ", n)
		got := tryRun(t.Context(), e, plan.Access{FS: f.at(n, &count), Streamed: streamed})
		if count.Load() <= int64(n) {
			if n == 0 {
				t.Fatal("no operation was made to fail")
			}
			return
		}
		switch {
		case got.err == nil || !streamed: // only pixels that stream from it make the cache vital
			got.mustEqual(t, want, when)
		case !strings.Contains(got.err.Error(), f.cause.Error()) || !strings.Contains(got.err.Error(), "the cache"):
			t.Fatalf("%s: the error does not give the cause: %v", when, got.err)
		}
		healed := goodRun(t, e)
		healed.mustEqual(t, want, "after "+when)
		if len(healed.told) > 0 {
			t.Fatalf("%s left damage behind: %q", when, healed.told)
		}
		if got.err == nil && computed(healed.Stages) > 0 && got.mentions(f.cause.Error()) == 0 {
			t.Fatalf("%s lost steps, and the user was told only %q", when, got.told)
		}
	}
}

func TestPixelsBeyondTheMemoryStreamFromTheCache(t *testing.T) {
	t.Parallel()
	e := smallExperiment(t)
	e.Dataset = writePatterns(t, t.TempDir(), stages.Size{Width: 128, Height: 128}, 3, 100) // 4.7 MiB
	want := freshRun(t, e)
	e.Memory = "34MiB"
	var reads atomic.Int64
	got := tryRun(t.Context(), e, plan.Access{FS: hookedFS{func(op, path string) error {
		if op == "read" && filepath.Ext(path) == ".pixels" {
			reads.Add(1)
		}
		return nil
	}}})
	got.mustEqual(t, want, "streamed")
	if reads.Load() == 0 {
		t.Error("every pixel was held in memory")
	}
}

func TestTheWholeCacheMayVanishAtAnyMoment(t *testing.T) {
	t.Parallel()
	original := smallExperiment(t)
	goodRun(t, original)
	want := freshRun(t, widened(original))
	for n, reached := int64(0), true; reached; n += int64(stride(23)) * 3 {
		var count atomic.Int64
		e := widened(withCacheCopy(t, original))
		got := tryRun(t.Context(), e, plan.Access{Streamed: true, FS: hookedFS{func(string, string) error {
			if count.Add(1) > n { // Windows refuses to remove an open file
				_, _ = store.Collect(e.Artifacts, store.Policy{MaxBytes: new(int64(0))})
			}
			return nil
		}}})
		got.mustEqual(t, want, fmt.Sprint("gc from operation ", n))
		if len(got.told) > 0 {
			t.Fatalf("gc from operation %d is no fault, but the run said %q", n, got.told)
		}
		reached = count.Load() > n
	}
}

// fuse is a context that is cancelled once it has been consulted so many times.
type fuse struct {
	context.Context
	cancel func()
	left   atomic.Int64
}

func (f *fuse) Err() error {
	if f.left.Add(-1) < 0 {
		f.cancel()
	}
	return f.Context.Err()
}

func newFuse(t *testing.T, length int64) *fuse {
	f := new(fuse)
	f.Context, f.cancel = context.WithCancel(t.Context())
	f.left.Store(length)
	return f
}

func TestCancellingAnywhereCachesNothingHalfDone(t *testing.T) {
	t.Parallel()
	e := smallExperiment(t)
	e.Prep, e.Project = []string{"gamma"}, []string{"meansvd:k=2", "pca:dims=3+singular:k=2", "pixels"}
	e.Fit = []string{"lda", "flmc", "svm:kernel=rbf", "msd", "ridge", "nearest"}
	const plenty = 1 << 40
	whole := newFuse(t, plenty)
	want := tryRun(whole, e, plan.Access{})
	must(t, want.err)
	checks, kept := plenty-whole.left.Load(), 0
	for n := int64(0); n < checks*9/10; n += checks * int64(stride(10)) / 60 {
		e.Artifacts = t.TempDir()
		if got := tryRun(newFuse(t, n), e, plan.Access{}); !errors.Is(got.err, context.Canceled) {
			t.Fatalf("cancelled at check %d of %d, the run returned %v", n, checks, got.err)
		}
		resumed := goodRun(t, e)
		resumed.mustEqual(t, want, fmt.Sprint("cancelled at check ", n))
		kept = max(kept, resumed.Stages.Score.Cached)
	}
	if kept == 0 {
		t.Error("no cancelled run kept a scored step")
	}
}

func TestAnImageThatChangesDuringTheRunStopsIt(t *testing.T) {
	for name, change := range map[string]func(path string){
		"changed": func(path string) { writePGM(t, path, pattern(patternSize, 9, 9)) },
		"removed": func(path string) { must(t, os.Remove(path)) },
	} {
		e := smallExperiment(t)
		goodRun(t, e)
		// The pixels are lost after the images were identified, so that the run must read them again.
		var once sync.Once
		var listed sync.Map // a file of pixels is first opened only to list it, while the images are being identified
		got := tryRun(t.Context(), widened(e), plan.Access{FS: hookedFS{func(op, path string) error {
			if op != "open" || filepath.Ext(path) != ".pixels" {
				return nil
			}
			if _, again := listed.LoadOrStore(path, true); !again {
				return nil
			}
			once.Do(func() { change(filepath.Join(e.Dataset, "c1", "2.pgm")) })
			return os.ErrNotExist
		}}})
		if got.err == nil || !strings.Contains(got.err.Error(), "c1/2.pgm changed during the run") ||
			!strings.Contains(got.err.Error(), "run the command again") {
			t.Errorf("%s: got %v", name, got.err)
		}
		goodRun(t, widened(e)).mustEqual(t, freshRun(t, widened(e)), name)
	}
}

func TestImagesEditedWhileLoadingLeaveNothingStale(t *testing.T) {
	e := smallExperiment(t)
	want, edited := freshRun(t, e), e
	var once sync.Once
	edited.OnProgress = func(p Progress) {
		if p.Done >= p.Total/2 {
			once.Do(func() {
				for class := range 3 {
					writePGM(t, filepath.Join(e.Dataset, fmt.Sprintf("c%d/0.pgm", class)), pattern(patternSize, class, 9))
					must(t, os.Remove(filepath.Join(e.Dataset, fmt.Sprintf("c%d/1.pgm", class))))
				}
			})
		}
	}
	if got := tryRun(t.Context(), edited, plan.Access{}); got.err == nil || !strings.Contains(got.err.Error(), "1.pgm") {
		t.Errorf("got %v; want an error that names a removed image", got.err)
	}
	e.Split = []string{"first:train=2"}
	goodRun(t, e).mustEqual(t, freshRun(t, e), "as edited")
	writePatterns(t, e.Dataset, patternSize, 3, 4)
	e.Split = edited.Split
	goodRun(t, e).mustEqual(t, want, "restored")
}

func TestFourRunsAndAGCShareOneCache(t *testing.T) {
	t.Parallel()
	small := smallExperiment(t)
	small.Workers = 2
	var runs, collector sync.WaitGroup
	for i, e := range []Experiment{small, small, widened(small), widened(small)} {
		want := freshRun(t, e)
		runs.Go(func() {
			t.Run(fmt.Sprint("run ", i), func(t *testing.T) {
				for range 20 / stride(4) {
					got := tryRun(t.Context(), e, plan.Access{Streamed: i%2 == 1})
					got.mustEqual(t, want, "shared")
					if len(got.told) > 0 {
						t.Errorf("the run said %q", got.told)
					}
				}
			})
		})
	}
	var done atomic.Bool
	removed := 0
	collector.Go(func() {
		for i := int64(0); !done.Load(); i++ {
			c, err := store.Collect(small.Artifacts, store.Policy{MaxBytes: new(i % 8 << 12)})
			if err != nil {
				t.Error(err)
				return
			}
			removed += c.Removed
		}
	})
	runs.Wait()
	done.Store(true)
	collector.Wait()
	if audit, err := store.Verify(t.Context(), small.Artifacts); err != nil || removed == 0 || len(audit.Damaged)+len(audit.Foreign) > 0 {
		t.Errorf("gc removed %d files, and then verify found %+v, %v", removed, audit, err)
	}
}

func TestOfExperimentsThatClaimOneFolderAtOnceOneGetsIt(t *testing.T) {
	e := smallExperiment(t)
	var plans []*plan.Plan
	for _, e.Fit = range [][]string{{"lda"}, {"msd"}, {"flmc"}, {"nearest"}} {
		plans = append(plans, startPlan(t, e))
	}
	for range 10 {
		var claims sync.WaitGroup
		var granted atomic.Int64
		out := filepath.Join(t.TempDir(), "out")
		for _, r := range plans {
			r.Out = out
			claims.Go(func() {
				if _, err := results.Claim(r); err == nil {
					granted.Add(1)
				}
			})
		}
		claims.Wait()
		if granted.Load() != 1 {
			t.Fatalf("%d experiments got the folder", granted.Load())
		}
	}
}
