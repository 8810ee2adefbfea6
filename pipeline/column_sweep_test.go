package pipeline_test

import (
	"io/fs"
	"path/filepath"
	"reflect"
	"testing"

	"example.com/runpipe/pipeline"
)

func TestAColumnSweepIsSmallOnDiskAndGivesEachCellItsOwnFigures(t *testing.T) {
	const split = " --fit nearest:rule=sample,mean --split first:train=3"
	faces := drawFaces(t, 40, 8)
	sweep := experimentOf(t, faces, "--project pca:dims=1..100"+split)
	cold := mustRun(t, sweep)

	var bytes int64
	err := filepath.WalkDir(sweep.Artifacts, func(path string, entry fs.DirEntry, err error) error {
		if info, _ := entry.Info(); err == nil && filepath.Base(filepath.Dir(filepath.Dir(path))) != "runs" && !entry.IsDir() {
			bytes += info.Size()
		}
		return err
	})
	if pairScores := int64(200 * 200 * 40 * 4); err != nil || bytes > pairScores/4 {
		t.Errorf("the cache holds %d bytes, where the scores of the pairs alone are %d (%v)", bytes, pairScores, err)
	}

	figures := func(r pipeline.Result) []any {
		return []any{r.Project, r.Fit, r.Correct, r.Rank5, r.Balanced, *r.Verification}
	}
	requireAmong := func(some *pipeline.Results, what string) {
		t.Helper()
		for _, got := range some.Cells {
			for _, want := range cold.Cells {
				if got.Project == want.Project && got.Fit == want.Fit && !reflect.DeepEqual(figures(got), figures(want)) {
					t.Errorf("%s gives %v, and the sweep %v", what, figures(got), figures(want))
				}
			}
		}
	}
	again := mustRun(t, sweep)
	if requireAmong(again, "a second run"); again.Stages.Score.Computed+again.Stages.Fit.Computed+again.Stages.Project.Computed > 0 {
		t.Errorf("a second run computed %+v", again.Stages)
	}
	for _, dims := range []string{"1", "37", "100"} {
		alone := experimentOf(t, faces, "--project pca:dims="+dims+split)
		requireAmong(mustRun(t, alone), "a run of one cell")
		alone.Artifacts = sweep.Artifacts
		requireAmong(mustRun(t, alone), "one cell from the sweep's cache")
	}
}
