package pipeline_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/runpipe/pipeline"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/synth"
)

func mustShare(t *testing.T, e pipeline.Experiment, index, count int) pipeline.Stages {
	t.Helper()
	result, err := pipeline.RunShare(t.Context(), e, pipeline.Share{Index: index, Count: count})
	if err != nil {
		t.Fatal(err)
	}
	return result.Stages
}

// isolatedShares runs each share on an empty cache, as if all had started at the same moment.
func isolatedShares(t *testing.T, e pipeline.Experiment, count int) (each []pipeline.Stages) {
	t.Helper()
	for i := range count {
		e.Artifacts = t.TempDir()
		each = append(each, mustShare(t, e, i, count))
	}
	return each
}

func TestSharesCoverEveryStepOnce(t *testing.T) {
	faces := drawFaces(t, 4, 6)
	for flags, counts := range map[string][]int{
		"--split kfold:n=2": {1, 3, 7}, // only four steps
		"--split kfold:n=3 --project meansvd:k=2..4 --fit lda:dims=1..3 --fit flmc:eta=0,1":                              {2, 5},
		"--split kfold:n=2 --project meansvd:k=2,3 --fit lda --select true":                                              {4},
		"--split kfold:n=2 --size 8x8,6x7 --prep none --prep gamma --project pixels --fit ridge":                         {3},
		"--split kfold:n=2 --split first:train=3 --project singular:k=3+pca:dims=3 --project singular:k=4 --mirror true": {4},
	} {
		for _, count := range counts {
			t.Run(fmt.Sprint(flags, " in ", count), func(t *testing.T) {
				e := experimentOf(t, faces, flags)
				alone := mustRun(t, e)
				e.Artifacts = t.TempDir()
				var fits, scores int
				for _, i := range rand.Perm(count) {
					e.Workers, e.Memory = 1+i%3, []string{"", "40MiB", "8GiB"}[i/2%3]
					s := mustShare(t, e, i, count)
					if s.Score.Cached+s.Fit.Cached > 0 {
						t.Errorf("share %d has steps of another share: %+v", i, s)
					}
					fits, scores = fits+s.Fit.Computed, scores+s.Score.Computed
				}
				if fits != alone.Stages.Fit.Computed || scores != alone.Stages.Score.Computed {
					t.Errorf("the shares computed %d models and %d scores, and one run %+v", fits, scores, alone.Stages)
				}
				after := mustRun(t, e)
				if s := after.Stages; s.Load.Computed+s.Project.Computed+s.Fit.Computed+s.Score.Computed > 0 {
					t.Errorf("the run after the shares computed %+v", s)
				}
				for _, name := range []string{"results.csv", "predictions.arrow"} {
					got, _ := os.ReadFile(filepath.Join(after.Out, name))
					if want, err := os.ReadFile(filepath.Join(alone.Out, name)); err != nil || !slices.Equal(got, want) {
						t.Errorf("%s differs from that of one run (%v)", name, err)
					}
				}
			})
		}
	}
}

func TestSharesAreBalancedAndKeepATableTogether(t *testing.T) {
	faces := drawFaces(t, 4, 8)
	for _, c := range []struct {
		name, flags    string
		tables, scores []int // by share
	}{
		{"a fold's sweep of k", "--split kfold:n=4 --project meansvd:k=2..4 --fit lda", []int{6, 6}, []int{6, 6}},
		{"a size", "--size 8x6,6x8 --split kfold:n=2 --project meansvd:k=2 --fit lda", []int{2, 2}, []int{2, 2}},
		{"a table for all folds", "--split kfold:n=4 --project lbp:across=1:down=2 --project lbp:across=2:down=1 --fit ridge", []int{1, 1}, []int{4, 4}},
		{"unless a share would idle", "--split first:train=4 --project meansvd:k=3 --fit flmc:eta=1..4", []int{1, 1}, []int{2, 2}},
		{"but never a model", "--split first:train=4 --project meansvd:k=3 --fit lda:dims=1..3", []int{1, 0}, []int{3, 0}},
	} {
		var tables, scores []int
		for _, s := range isolatedShares(t, experimentOf(t, faces, c.flags), len(c.tables)) {
			tables, scores = append(tables, s.Project.Computed), append(scores, s.Score.Computed)
		}
		if !slices.Equal(tables, c.tables) || !slices.Equal(scores, c.scores) {
			t.Errorf("%s: the shares computed %v tables and %v scores, want %v and %v", c.name, tables, scores, c.tables, c.scores)
		}
	}
}

func TestCollectNamesWhatIsLeftAndComputesNothing(t *testing.T) {
	e := experimentOf(t, drawFaces(t, 4, 6), "--split kfold:n=3 --project meansvd:k=3 --project meansvd:k=500 --fit lda")
	failed := pipeline.Failures{}
	wantLeft := func(want pipeline.Unfinished) {
		t.Helper()
		for range 2 { // the first call must not have done any of it
			_, err := pipeline.Collect(t.Context(), e, 3, failed)
			if left, _ := errors.AsType[*pipeline.Unfinished](err); !cmp.Equal(left, &want) {
				t.Fatalf("Collect gave %v (%+v), want %+v", err, left, want)
			}
		}
	}
	for i := range 2 {
		wantLeft(pipeline.Unfinished{Load: true})
		if _, err := pipeline.LoadShare(t.Context(), e, pipeline.Share{Index: i, Count: 2}); err != nil {
			t.Fatal(err)
		}
	}
	for left := []int{0, 1, 2}; len(left) > 0; left = left[1:] {
		wantLeft(pipeline.Unfinished{Shares: left, Steps: 2 * len(left)})
		result, err := pipeline.RunShare(t.Context(), e, pipeline.Share{Index: left[0], Count: 3})
		if err == nil || len(result.Failed) != 1 || result.Load.Computed > 0 {
			t.Fatalf("share %d gave %+v and %v, want one failed step and nothing to load", left[0], result, err)
		}
		maps.Copy(failed, result.Failed)
	}
	e.Memory = "1MiB" // far too little to compute anything
	got, gotErr := pipeline.Collect(t.Context(), e, 3, failed)
	e.Memory, e.Artifacts = "", t.TempDir()
	want, wantErr := pipeline.Run(t.Context(), e)
	if !errors.Is(gotErr, pipeline.ErrCellsFailed) || gotErr.Error() != wantErr.Error() || got.Cells[0].Accuracy != want.Cells[0].Accuracy {
		t.Errorf("Collect gave %v, and Run %v", gotErr, wantErr)
	}
}

func TestNeedsComeFromTheListingAlone(t *testing.T) {
	faces := t.TempDir()
	if err := synth.Write(t.Context(), faces, synth.Options{Classes: 10, PerClass: 10, Size: stages.Size{Width: 20, Height: 20}}, nil); err != nil {
		t.Fatal(err)
	}
	// Decoding every file would find this one, and fail.
	if err := os.WriteFile(filepath.Join(faces, synth.ClassName(0), "3.pgm"), []byte("P5 cut short"), 0o600); err != nil {
		t.Fatal(err)
	}
	needsOf := func(flags string, workers int) pipeline.Needs {
		t.Helper()
		e := experimentOf(t, faces, flags)
		needs, err := pipeline.EstimateNeeds(t.Context(), e, workers)
		if written, _ := os.ReadDir(e.Artifacts); err != nil || len(written) > 0 {
			t.Fatalf("%s: EstimateNeeds gave %v, and wrote %v", flags, err, written)
		}
		return needs
	}
	if got, want := needsOf("--fit lda", 1), (pipeline.Needs{Memory: 256 << 20, LoadShares: 1, MostShares: 5}); got != want {
		t.Errorf("a small run needs %+v, want %+v", got, want)
	}
	if got := needsOf("--memory 3GiB", 1); got.Memory != 3<<30 {
		t.Errorf("--memory 3GiB became %d", got.Memory)
	}
	const large = "--size 2000x2000 --project meansvd:k=1000 --fit nearest" // a table of 800 MB
	one, four := needsOf(large, 1), needsOf(large, 4)
	if one.Memory < 800e6 || one.Memory > 8e9 || four.Memory <= one.Memory || four.Memory >= 2*one.Memory { // its folds take turns
		t.Errorf("a large run needs %d bytes with one worker, and %d with four", one.Memory, four.Memory)
	}
	const medium = "--size 400x400 --project meansvd:k=400 --fit nearest" // its folds run side by side
	if one, four := needsOf(medium, 1), needsOf(medium, 4); four.Memory < 2*one.Memory {
		t.Errorf("a medium run needs %d bytes with one worker, and %d with four", one.Memory, four.Memory)
	}
	if _, err := pipeline.EstimateNeeds(t.Context(), experimentOf(t, faces, large+" --memory 100MiB"), 1); err == nil || !strings.Contains(err.Error(), "allow more with --memory") {
		t.Errorf("a budget that no task could keep gave %v", err)
	}
}

func TestParseShare(t *testing.T) {
	if got, err := pipeline.ParseShare("3/4"); err != nil || got != (pipeline.Share{Index: 3, Count: 4}) {
		t.Errorf("3/4 gave %v, %v", got, err)
	}
	for _, text := range []string{"", "1", "4/4", "-1/4", "0/0", "1/2/3", "1/2x", "/2", "0/99999999999999999999"} {
		_, err := pipeline.ParseShare(text)
		if _, ok := errors.AsType[*pipeline.UsageError](err); !ok {
			t.Errorf("%q gave %v, want a usage error", text, err)
		}
	}
}
