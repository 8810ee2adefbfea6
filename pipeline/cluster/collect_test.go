package cluster

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/runpipe/pipeline"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/internal/schedule"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/synth"
)

func drawFaces(t *testing.T, classes, perClass int) string {
	t.Helper()
	dir := t.TempDir()
	o := synth.Options{Classes: classes, PerClass: perClass, Size: stages.Size{Width: 20, Height: 20}}
	if err := synth.Write(t.Context(), dir, o, nil); err != nil {
		t.Fatal(err)
	}
	return dir
}

// experimentOf takes --memory and the flags of the grid.
func experimentOf(t *testing.T, dataset, flags string) pipeline.Experiment {
	e := pipeline.Experiment{Dataset: dataset, Artifacts: t.TempDir()}
	lists := map[string]*[]string{"--size": &e.Size, "--split": &e.Split, "--project": &e.Project, "--fit": &e.Fit}
	for flag := range slices.Chunk(strings.Fields(flags), 2) {
		if list, ok := lists[flag[0]]; ok {
			*list = append(*list, flag[1])
		} else {
			e.Memory = flag[1]
		}
	}
	return e
}

func TestCollectNamesWhatIsLeftAndComputesNothing(t *testing.T) {
	faces := drawFaces(t, 4, 6)
	e := experimentOf(t, faces, "--split kfold:n=3 --project meansvd:k=3 --project meansvd:k=500 --fit lda")
	failed := schedule.Failures{}
	wantLeft := func(want unfinished) {
		t.Helper()
		for range 2 { // the first call must not have done any of it
			_, err := collect(t.Context(), e, plan.Access{}, 3, failed)
			if left, _ := errors.AsType[*unfinished](err); !cmp.Equal(left, &want) {
				t.Fatalf("Collect gave %v (%+v), want %+v", err, left, want)
			}
		}
	}
	for i := range 2 {
		wantLeft(unfinished{Load: true})
		if _, err := loadShare(t.Context(), e, pipeline.Share{Index: i, Count: 2}); err != nil {
			t.Fatal(err)
		}
	}
	for left := []int{0, 1, 2}; len(left) > 0; left = left[1:] {
		wantLeft(unfinished{Shares: left, Steps: 2 * len(left)})
		result, err := pipeline.RunShare(t.Context(), e, pipeline.Share{Index: left[0], Count: 3})
		if err == nil || len(result.Failed) != 1 || result.Stages.Load.Computed > 0 {
			t.Fatalf("share %d gave %+v and %v, want one failed step and nothing to load", left[0], result, err)
		}
		maps.Copy(failed, result.Failed)
	}
	e.Memory = "1MiB" // far too little to compute anything
	got, gotErr := collect(t.Context(), e, plan.Access{}, 3, failed)
	e.Memory, e.Artifacts = "", t.TempDir()
	want, wantErr := pipeline.Run(t.Context(), e)
	if !errors.Is(gotErr, pipeline.ErrCellsFailed) || gotErr.Error() != wantErr.Error() || got.Cells[0].Accuracy != want.Cells[0].Accuracy {
		t.Errorf("Collect gave %v, and Run %v", gotErr, wantErr)
	}
}

func TestNeedsComeFromTheListingAlone(t *testing.T) {
	faces := drawFaces(t, 10, 10)
	// Decoding every file would find this one, and fail.
	if err := os.WriteFile(filepath.Join(faces, synth.ClassName(0), "3.pgm"), []byte("P5 cut short"), 0o600); err != nil {
		t.Fatal(err)
	}
	needsOf := func(flags string, workers int) schedule.Needs {
		t.Helper()
		e := experimentOf(t, faces, flags)
		needs, err := estimateNeeds(t.Context(), e, workers)
		if written, _ := os.ReadDir(e.Artifacts); err != nil || len(written) > 0 {
			t.Fatalf("%s: EstimateNeeds gave %v, and wrote %v", flags, err, written)
		}
		return needs
	}
	if got, want := needsOf("--fit lda", 1), (schedule.Needs{Memory: 256 << 20, LoadShares: 1, MostShares: 5}); got != want {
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
	tight := experimentOf(t, faces, large+" --memory 100MiB")
	if _, err := estimateNeeds(t.Context(), tight, 1); err == nil || !strings.Contains(err.Error(), "allow more with --memory") {
		t.Errorf("a budget that no task could keep gave %v", err)
	}
}
