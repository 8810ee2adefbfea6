package report

import (
	"slices"
	"strings"
	"testing"

	"example.com/runpipe/pipeline/result"
	"example.com/runpipe/stages/load/synth"
)

func TestARecipeGoesByItsName(t *testing.T) {
	best := result.Cell{
		Size: "64x80", Split: "loo", Prep: "median:beyond=0.15+gamma", Fit: "ridge:lambda=0.1",
		Project: "gabor:levels=2:mirror=0.25+lbp:mirror=0.25:weight=0.03",
	}
	changed := best
	changed.Fit = "lda"
	for cell, want := range map[result.Cell]string{
		best:    "recipe best · loo",
		changed: "64x80 · " + best.Prep + " · " + best.Project + " · lda · loo",
		{Split: "allpairs", Project: "table", Fit: "cosine"}:  "recipe embeddings · allpairs",
		{Split: "allpairs", Project: "pixels", Fit: "cosine"}: "pixels · cosine · allpairs",
	} {
		if got := label(cell); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNotesStandBesideTheirFigures(t *testing.T) {
	run := usualRun(t)
	run.Notes, run.RateNotes = []string{"mind the backgrounds"}, []string{"too few impostors"}
	page := string(render(t, run)[pageName])
	for id, note := range map[string]string{"accuracy": run.Notes[0], "verification": run.RateNotes[0]} {
		_, section, _ := strings.Cut(page, `<section id="`+id)
		section, _, _ = strings.Cut(section, "</section>")
		if !strings.Contains(section, note) || strings.Count(page, note) != 1 {
			t.Errorf("%q is not in the section %s alone", note, id)
		}
	}
}

func TestTheSheetShowsTypicalAndDoubtfulFaces(t *testing.T) {
	run := usualRun(t)
	run.Index.Paths = slices.Concat([]string{"<Ann_Lee>/1.jpg", "Bo/1.jpg"}, run.Index.Paths[2:])
	image := synth.Face(faces, 0, 0)
	run.Aligned = &Aligned{Found: true, Doubtful: 1, Faces: []AlignedFace{{Face{0, image}, 0.2}, {Face{1, image}, 0.99}}}
	files := render(t, run)
	wantWords(t, files, "across the dataset 99.0% Bo/1.jpg The faces that it was least sure of 20.0%")
	if !strings.Contains(string(files[pageName]), "&lt;Ann_<wbr>Lee&gt;/<wbr>1.jpg") {
		t.Error("a path has no places at which a line may end")
	}
}
