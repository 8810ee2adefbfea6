package pipeline

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/score"
)

// One fold is all right and the other all wrong, so the pooled threshold lies far below what the first expects.
func TestUnlikeFoldsGetAnExactEqualErrorRate(t *testing.T) {
	const classes, each = 20, 10
	dir, size := t.TempDir(), stages.Size{Width: 48, Height: 48}
	list := "path,role,fold\n"
	for class := range classes {
		for n := range each {
			path, looksLike := fmt.Sprintf("p%d/%d.pgm", class, n), class
			switch {
			case n < 2:
				list += path + ",train,easy\n" + path + ",train,hard\n"
			case n < 6:
				list += path + ",test,easy\n"
			default:
				list, looksLike = list+path+",test,hard\n", (class+1)%classes
			}
			writePGM(t, filepath.Join(dir, "faces", path), pattern(size, looksLike, n+each*class))
		}
	}
	must(t, os.WriteFile(filepath.Join(dir, "split.csv"), []byte(list), 0o600))
	t.Chdir(dir)
	e := Experiment{Dataset: "faces", Project: []string{"meansvd:k=48"}, Fit: []string{"nearest"}, Split: []string{"file:path=split.csv"}, Artifacts: t.TempDir()}
	first := goodRun(t, e)

	r := plannedRunner(t, e)
	var abridged, whole []*score.Outcome
	for _, f := range r.allFolds() {
		rec, err := r.recompute(t.Context(), cell{}, f, true)
		must(t, err)
		abridged, whole = append(abridged, r.trialOf(cell{}, f).record.outcome), append(whole, rec.outcome)
	}
	if !score.Summarize(&r.data.Index, r.splits[0].Folds, abridged).Undecided() {
		t.Fatal("the abridged records are enough, so this tests nothing")
	}
	if got, want := first.Cells[0].Verification, score.Summarize(&r.data.Index, r.splits[0].Folds, whole).Verification; got == nil || got.EER != want.EER {
		t.Errorf("got %+v, want %+v", got, want)
	}

	for _, file := range cacheFiles(t, e.Artifacts) {
		if strings.HasPrefix(filepath.Base(file), stageProject) {
			must(t, os.Remove(store.Dir(e.Artifacts)+file))
		}
	}
	again := goodRun(t, e)
	if again.mustEqual(t, first, "without its tables"); again.Stages.computed() > 0 {
		t.Errorf("a second run computed %+v", again.Stages)
	}
}

func TestATrialThatIsDearToScoreAgainKeepsEveryPair(t *testing.T) {
	size := stages.Size{Width: 128, Height: 128}
	e := Experiment{
		Dataset: writePatterns(t, t.TempDir(), size, 20, 8), Artifacts: t.TempDir(),
		Project: []string{"meansvd:k=48", "pixels"}, Fit: []string{"nearest"}, Split: []string{"first:train=4"},
	}
	goodRun(t, e)
	r := plannedRunner(t, e)
	for projection, wantWhole := range []bool{false, true} {
		c, f := cell{projection: projection}, r.allFolds()[0]
		whole, err := r.recompute(t.Context(), c, f, true)
		must(t, err)
		if stored := r.trialOf(c, f).record; bytes.Equal(stored.outcome.Bytes(), whole.outcome.Bytes()) != wantWhole {
			t.Errorf("%s: stored %d of %d bytes", e.Project[projection], len(stored.outcome.Bytes()), len(whole.outcome.Bytes()))
		}
	}
}
