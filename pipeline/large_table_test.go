package pipeline

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/runpipe/stages"
)

func TestATableThatIsLargerThanItsPixelsIsMadeAgainFromItsBasis(t *testing.T) {
	t.Parallel()
	e := smallExperiment(t)
	e.Dataset = writePatterns(t, t.TempDir(), stages.Size{Width: 128, Height: 128}, 4, 66) // at k=128, a table of 33 MiB
	e.Split, e.Project, e.Fit = []string{"first:train=10"}, []string{"meansvd:k=128"}, []string{"nearest"}
	goodRun(t, e)
	if files := cacheFiles(t, e.Artifacts); slices.ContainsFunc(files, func(file string) bool { return filepath.Ext(file) == ".arrow" }) {
		t.Errorf("the table was stored: %q", files)
	}
	e.Project, e.Fit = []string{"meansvd:k=128,3"}, []string{"nearest:rule=mean"}
	again := goodRun(t, e)
	again.mustEqual(t, freshRun(t, e), "from the basis")
	if again.Stages.Project.Computed != 1 || again.Stages.Project.Cached != 1 {
		t.Errorf("the project stage counted %+v, want only k=3 to be new", again.Stages.Project)
	}
}

func TestATableOfTooManyRowsIsRefusedBeforeItIsRead(t *testing.T) {
	t.Parallel()
	e := Experiment{Dataset: filepath.Join(t.TempDir(), "t.csv"), Artifacts: t.TempDir(), Memory: "64MiB"}
	text := "label,f0,f1\n" + strings.Repeat("a,1,2\n", 600_000) + "a,never,read\n"
	if err := os.WriteFile(e.Dataset, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Run(t.Context(), e); err == nil || !strings.Contains(err.Error(), "needs about 310 MiB") {
		t.Errorf("got %v", err)
	}
}
