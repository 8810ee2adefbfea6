package pipeline_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"example.com/runpipe/pipeline"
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
		{"the images' features for all folds", "--split kfold:n=4 --project lbp:across=1:down=2 --project lbp:across=2:down=1 --fit ridge",
			[]int{32, 32}, []int{4, 4}},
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
