package model_test

import (
	"slices"
	"testing"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline/model"
)

// The models in testdata/format3 hold traces, of whole images and under a crop. They never change.
// The probes are a flipped copy of a training image, one that was saved again, one that was turned, and a new image.
func TestFormatThreeStillGivesItsAnswers(t *testing.T) {
	checkSavedAnswers(t, "testdata/format3", 2, func(string) []string { return []string{"probes"} })
}

func TestTracesFollowThePeopleWhoAreEnrolledAndRemoved(t *testing.T) {
	const probes = "testdata/format3/probes"
	check := func(m *model.Model, want ...bool) {
		t.Helper()
		answers, err := m.Predict(t.Context(), []string{probes}, 1)
		if err != nil {
			t.Fatal(err)
		}
		if got := slice.Map(answers.Predictions, func(p model.Prediction) bool { return p.Seen }); !slices.Equal(got, want) {
			t.Errorf("seen: got %v, want %v", got, want)
		}
	}
	m := open(t, "testdata/format3/whole.model")
	check(m, true, true, true, false)

	without, err := m.Remove(t.Context(), "synthetic-1")
	if err != nil {
		t.Fatal(err)
	}
	check(without, false, false, false, false)

	// The first two probes are copies of one picture.
	again, _, err := without.Enrol(t.Context(), model.Input{Paths: []string{probes + "/1-flipped.png"}}, "again")
	if err != nil {
		t.Fatal(err)
	}
	check(again, true, true, false, false)
}
