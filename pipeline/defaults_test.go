package pipeline

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestTheDefaultShortlistsAFitThatIsOutOfReach(t *testing.T) {
	for people, shortlists := range map[int]bool{50: false, 5000: true, 5001: true} {
		rows := []byte("label,f0,f1,f2\n")
		for row := range 5 * people {
			rows = fmt.Appendf(rows, "p%d,%d,%d,%d\n", row/5, row, row%7, row%11)
		}
		e := Experiment{Dataset: filepath.Join(t.TempDir(), "rows.csv"), Artifacts: t.TempDir()}
		must(t, os.WriteFile(e.Dataset, rows, 0o600))
		forecast, err := Plan(t.Context(), e)
		must(t, err)
		told := slices.ContainsFunc(forecast.Notes, func(note string) bool { return strings.Contains(note, "uses flmc:shortlist=8") })
		if forecast.Cells != 3 || told != shortlists {
			t.Errorf("%d people: %d cells, with the notes %q", people, forecast.Cells, forecast.Notes)
		}
		if people == 5000 {
			e.Fit = []string{"lda", "flmc"}
			if forecast, err := Plan(t.Context(), e); err != nil || forecast.Cells != 2 {
				t.Errorf("fits that were asked for gave %+v, %v", forecast, err)
			}
		}
	}
}

func TestAGridThatCannotFitIsRefusedWithAdviceAboutCells(t *testing.T) {
	e := smallExperiment(t)
	e.Fit, e.Memory = []string{"lda:dims=1..100000"}, "128MiB"
	if _, err := Run(t.Context(), e); err == nil || !strings.Contains(err.Error(), "fewer cells") {
		t.Errorf("got %v", err)
	}
}

func TestTheDefaultFitsWorkOnOneImageOfEachPerson(t *testing.T) {
	dir := writePatterns(t, t.TempDir(), patternSize, 4, 3)
	for recipe, want := range map[string]string{"": "nearest", "unseen": "nearest:metric=cosine"} {
		e := Experiment{Dataset: dir, Artifacts: t.TempDir(), Recipe: recipe, Gallery: "/0", Test: "/[12]"}
		if got := goodRun(t, e); got.Cells[0].Fit != want || got.mentions("takes its place") != 1 {
			t.Errorf("recipe %q ran %s, and told %q", recipe, got.Cells[0].Fit, got.told)
		}
		e.Fit = []string{"lda"}
		if _, err := Run(t.Context(), e); err == nil {
			t.Errorf("recipe %q: a fit that was asked for was replaced", recipe)
		}
	}
}
