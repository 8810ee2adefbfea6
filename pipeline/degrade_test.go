package pipeline

import (
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/project"
)

// The truth is a dataset whose test files were spoiled before runpipe saw them.
func TestDegradeEqualsSpoilingTheTestFiles(t *testing.T) {
	t.Parallel()
	const classes, each, damage = 8, 6, "occlude:share=0.1+noise:sigma=0.3"
	chains, err := project.ParseDegrade(damage)
	must(t, err)
	clean, spoiled := writePatterns(t, t.TempDir(), patternSize, classes, each), writePatterns(t, t.TempDir(), patternSize, classes, each)
	for class := range classes {
		for n := 3; n < each; n++ {
			image, err := project.Degrade(chains[0], stages.ImageList{pattern(patternSize, class, n)}).Read(0, new([]byte))
			must(t, err)
			writePGM(t, filepath.Join(spoiled, fmt.Sprintf("c%d/%d.pgm", class, n)), image)
		}
	}
	for name, e := range map[string]Experiment{
		"mirrored": {Split: []string{"first:train=3"}, Mirror: true},
		"gallery":  {Train: `c[0-3]/[0-2]`, Gallery: `c[4-7]/[01]`, Test: `c[4-7]/[3-5]`},
	} {
		e.Prep, e.Fit = []string{"none", "gamma"}, []string{"lda", "svm"}
		e.Project = []string{"pixels", "pca:dims=3,6", "lbp:across=2:down=2+meansvd:k=3"}
		e.Dataset = spoiled
		want := freshRun(t, e)
		e.Dataset, e.Degrade = clean, []string{damage, "none"}
		got := freshRun(t, e)
		for i, cell := range want.Cells {
			same, other := got.Cells[2*i], got.Cells[2*i+1]
			if !reflect.DeepEqual(same.Verification, cell.Verification) || same.Correct != cell.Correct ||
				same.Verdict != cell.Verdict || same.Degrade != damage || other.Degrade != "none" {
				t.Errorf("%s, %+v: got %+v, want %+v", name, same.Cell, same.Summary, cell.Summary)
			}
		}
		a, b := got.Stages, want.Stages
		if a.Project.Computed != b.Project.Computed || a.Fit.Computed != b.Fit.Computed || a.Score.Computed != 2*b.Score.Computed {
			t.Errorf("%s: a second value of degrade should add only trials, but the steps went from %+v to %+v", name, b, a)
		}
	}
}

func TestDegradeIsAnAxisLikeTheOthers(t *testing.T) {
	t.Parallel()
	e := widened(smallExperiment(t))
	e.Dataset, e.Select = writePatterns(t, t.TempDir(), patternSize, 3, 12), true
	goodRun(t, e)
	e.Degrade = []string{"none", "impulse:share=0.4,0.8"}
	got := goodRun(t, e)
	if got.Stages.Project.Computed+got.Stages.Fit.Computed > 0 || got.Stages.Score.Computed == 0 {
		t.Errorf("after a clean run, only trials should be computed, and not %+v", got.Stages)
	}
	got.mustEqual(t, freshRun(t, e), "after a clean run")
	if len(got.Selections) != 3 || got.Selections[2].Choices[0].Degrade != "impulse:share=0.8" {
		t.Errorf("each value needs a choice among its own cells; got %+v", got.Selections)
	}
	for file, text := range map[string]string{
		"results.csv": "fit,degrade,", "predictions.arrow": "impulse:share=0.8", "report.html": "Accuracy against impulse share",
	} {
		if !strings.Contains(got.seen[file], text) {
			t.Errorf("%s lacks %q", file, text)
		}
	}
	again, err := ReadExperiment(filepath.Join(got.Out, "experiment.toml"))
	must(t, err)
	if !reflect.DeepEqual(again.Degrade, e.Degrade) {
		t.Errorf("experiment.toml has degrade = %q", again.Degrade)
	}
}
