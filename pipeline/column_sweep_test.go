package pipeline_test

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline"
)

const sweepSplit = " --size 16x20 --keep-duplicates true --fit nearest:rule=sample,mean --split first:train=3"

func requireNothingComputed(t *testing.T, s pipeline.Stages, what string) {
	t.Helper()
	if s.Score.Cached == 0 || s.Score.Computed+s.Fit.Computed+s.Project.Computed > 0 {
		t.Errorf("%s computes %+v", what, s)
	}
}

// removeStage removes the files of one stage from the cache.
func removeStage(t *testing.T, artifacts, stage string) {
	t.Helper()
	removed := 0
	err := filepath.WalkDir(store.Dir(artifacts), func(path string, entry os.DirEntry, err error) error {
		if matches, _ := filepath.Match(stage+".*", filepath.Base(path)); !matches {
			return err
		}
		removed++
		return os.Remove(path)
	})
	if err != nil || removed == 0 {
		t.Fatalf("removed %d files of %s: %v", removed, stage, err)
	}
}

func TestAColumnSweepGivesEachCellItsOwnRecord(t *testing.T) {
	t.Parallel()
	faces := drawFaces(t, 20, 8)
	figures := func(r pipeline.Result) []any { return []any{r.Correct, r.Rank5, r.Balanced, *r.Verification} }
	for method, values := range map[string][]string{"pca:dims=": {"1..40", "1", "17", "40"}, "meansvd:k=": {"1..4", "2"}} {
		sweep := experimentOf(t, faces, "--project "+method+values[0]+sweepSplit)
		cold := mustRun(t, sweep)
		requireAmong := func(some *pipeline.Results, count int, what string) {
			t.Helper()
			matched := 0
			for _, got := range some.Cells {
				if i := slices.IndexFunc(cold.Cells, func(r pipeline.Result) bool { return r.Cell == got.Cell }); i >= 0 {
					matched++
					if want := figures(cold.Cells[i]); !reflect.DeepEqual(figures(got), want) {
						t.Errorf("%s gives %v for %v, and the sweep %v", what, figures(got), got.Cell, want)
					}
				}
			}
			if matched != count {
				t.Errorf("%s has %d of the sweep's cells, want %d", what, matched, count)
			}
		}
		// With no table or model left, a trial can only be read.
		removeStage(t, sweep.Artifacts, "project")
		removeStage(t, sweep.Artifacts, "fit")
		again := mustRun(t, sweep)
		requireAmong(again, len(cold.Cells), "a second run")
		requireNothingComputed(t, again.Stages, "a second run")
		for _, value := range values[1:] {
			alone := experimentOf(t, faces, "--project "+method+value+sweepSplit)
			requireAmong(mustRun(t, alone), 2, "a run of one projection")
			alone.Artifacts = sweep.Artifacts
			requireAmong(mustRun(t, alone), 2, "one projection from the sweep's cache")
		}
	}
}

func TestARepeatOfALargeRunKeepsItsFilesOnlyWhileTheyAreRight(t *testing.T) {
	t.Parallel()
	faces := drawFaces(t, 40, 8)
	e := experimentOf(t, faces, "--project pca:dims=1..20 --select true"+sweepSplit)
	e.Split, e.Out = []string{"random:train=3:repeats=3"}, t.TempDir()
	predictions := filepath.Join(e.Out, "predictions.arrow")
	// run also reports whether the predictions were written anew.
	run := func() (*pipeline.Results, bool) {
		before, _ := os.Stat(predictions)
		results := mustRun(t, e)
		after, err := os.Stat(predictions)
		if err != nil {
			t.Fatal(err)
		}
		return results, before == nil || !before.ModTime().Equal(after.ModTime())
	}
	cold, _ := run()
	requireSame := func(wantWritten bool, when string) {
		t.Helper()
		got, written := run()
		got.Stages = cold.Stages
		if written != wantWritten || !reflect.DeepEqual(got, cold) {
			t.Errorf("%s: the files were written: %v, and the results are\n%+v\nwant\n%+v", when, written, got, cold)
		}
	}
	requireSame(false, "a repeat")
	forecast, err := pipeline.Plan(t.Context(), e)
	if err != nil {
		t.Fatal(err)
	}
	requireNothingComputed(t, forecast.Stages, "a dry run")

	if err := os.Remove(filepath.Join(e.Out, "report.html")); err != nil {
		t.Fatal(err)
	}
	requireSame(true, "without the report")
	removeStage(t, e.Artifacts, "score")
	requireSame(true, "without the trials")
	requireSame(false, "another repeat")

	images, _ := filepath.Glob(filepath.Join(faces, "*", "*"))
	if err := os.Remove(images[0]); err != nil {
		t.Fatal(err)
	}
	if fewer, written := run(); !written || fewer.Cells[0].Tested == cold.Cells[0].Tested {
		t.Errorf("with an image fewer, the files were written: %v, and %d are tested", written, fewer.Cells[0].Tested)
	}
}
