package pipeline

import (
	"path/filepath"
	"slices"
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
	if again.mustEqual(t, freshRun(t, e), "from the basis"); again.Stages.Project.Computed != 1 || again.Stages.Project.Cached != 1 {
		t.Errorf("the project stage counted %+v, want only k=3 to be new", again.Stages.Project)
	}
}
