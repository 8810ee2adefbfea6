package pipeline_test

import (
	"strings"
	"testing"

	"example.com/runpipe/internal/testenv"
	"example.com/runpipe/pipeline"
)

func resultsOf(t *testing.T, e pipeline.Experiment) *pipeline.Results {
	t.Helper()
	e.Artifacts = t.TempDir()
	results, err := pipeline.Run(t.Context(), e)
	if err != nil {
		t.Fatal(err)
	}
	return results
}

// One distance over all the features gets 181 right. The sweep's tables are the leading columns of the widest.
func TestTwoDPCAHasItsPublishedDistance(t *testing.T) {
	e := pipeline.Experiment{
		Dataset: testenv.Shared(t, "data/orl"), Size: []string{"23x28"}, Split: []string{"first:train=5"},
		Project: []string{"2dpca:k=7..9"}, Fit: []string{"nearest"}, KeepDuplicates: true,
	}
	if got := resultsOf(t, e).Cells[1]; got.Correct != 189 {
		t.Errorf("%s gets %d right, want 189", got.Project, got.Correct)
	}
}

func TestEigenfacesIsPCAWithNearest(t *testing.T) {
	faces := drawFaces(t, 6, 5)
	got := resultsOf(t, pipeline.Experiment{Dataset: faces, Project: []string{"eigenfaces:dims=4"}}).Cells
	want := resultsOf(t, pipeline.Experiment{Dataset: faces, Project: []string{"pca:dims=4"}, Fit: []string{"nearest"}}).Cells[0]
	if len(got) != 1 || got[0].Fit != "nearest" || got[0].Correct != want.Correct || got[0].Verification.EER != want.Verification.EER {
		t.Errorf("got %+v, want one cell like %+v", got, want)
	}
}

// Two images of each of eight people train, so the inner folds have eight images, and seven dimensions.
func TestSelectHasNoFigureWhereTheInnerFoldsCannotTellCellsApart(t *testing.T) {
	faces := drawFaces(t, 8, 4)
	for _, c := range []struct{ project, fit, caveat string }{
		{"pca:dims=3,7,11,15", "nearest", "2 of the 4 cells could not compete"},
		{"pca:dims=3,7", "nearest:rule=sample,mean", "2 of the 4 cells could not compete"},
		{"pca:dims=3,5,7", "nearest", ""},
		{"pca:dims=3,15,99", "nearest", ""}, // The last two are one model outside too.
	} {
		e := pipeline.Experiment{Dataset: faces, Split: []string{"first:train=2"}, Project: []string{c.project}, Fit: []string{c.fit}}
		e.Select = true
		if got := resultsOf(t, e).Selected.Caveat; !strings.HasPrefix(got, c.caveat) || (got == "") != (c.caveat == "") {
			t.Errorf("%s with %s: the caveat is %q, want %q", c.project, c.fit, got, c.caveat)
		}
	}
}
