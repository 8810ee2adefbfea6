package pipeline

import (
	"fmt"
	"path/filepath"
	"testing"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/project"
)

func TestAFlippedCopyIsATwin(t *testing.T) {
	dir := writePatterns(t, t.TempDir(), patternSize, 3, 4)
	for class := range 3 {
		flipped, err := project.Mirror(stages.ImageList{pattern(patternSize, class, 0)}).Read(1, new([]byte))
		must(t, err)
		writePGM(t, filepath.Join(dir, fmt.Sprintf("c%d/9.pgm", class)), flipped)
	}
	e := Experiment{Dataset: dir, Artifacts: t.TempDir(), Split: []string{"first:train=3"}, Fit: []string{"nearest"}}
	for _, c := range []struct {
		mirror, keep bool
		tested       int
	}{{false, false, 3}, {true, false, 3}, {true, true, 6}} {
		e.Mirror, e.KeepDuplicates = c.mirror, c.keep
		if got := goodRun(t, e).Cells[0].Tested; got != c.tested {
			t.Errorf("%+v: tested %d", c, got)
		}
	}
	e.Mirror, e.KeepDuplicates, e.Project = false, false, []string{"lbp:radius=1:across=2:down=2:mirror=0.5"}
	if got := goodRun(t, e).Cells[0].Tested; got != 3 {
		t.Errorf("with mirrored features blended in, tested %d", got)
	}
}

func TestFisherfacesAllowsForCopiesInTraining(t *testing.T) {
	dir := writePatterns(t, t.TempDir(), patternSize, 4, 6)
	writePGM(t, filepath.Join(dir, "c0/1.pgm"), pattern(patternSize, 0, 0))
	got := goodRun(t, Experiment{Dataset: dir, Artifacts: t.TempDir(), Split: []string{"first:train=4"}, Project: []string{"fisherfaces"}})
	if cell := got.Cells[0]; cell.Fit != "lda:shrink=0" || cell.Dims != 3 {
		t.Errorf("got %+v", cell)
	}
}
