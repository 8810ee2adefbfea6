package events

import (
	"slices"
	"testing"
)

func TestASweepHasOneNoteOfEachKind(t *testing.T) {
	got := FirstOfEachKind([]string{
		"pca keeps 79 axes, not 80: no more", "pca keeps 79 axes, not 120: no more", "lda:dims=5 uses 3", "lda:dims=6 uses 3",
		"s1/2.pgm is dark", "s1/3.pgm is dark", "s1/3.pgm is dark",
	})
	want := []string{"pca keeps 79 axes, not 80: no more", "lda:dims=5 uses 3", "s1/2.pgm is dark", "s1/3.pgm is dark"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestNotesAboutDifferentSplitsStayApart(t *testing.T) {
	var told []string
	log := Log{OnNote: func(text string) { told = append(told, text) }}
	log.Note("first:train=2 leaves 1 test unscored", "first:train=3 leaves 1 test unscored", "first:train=3 leaves 1 test unscored")
	log.NoteSplits([]SplitNotes{{"a", []string{"of both", "pca keeps 7 axes"}}, {"b", []string{"pca keeps 9 axes", "of both"}}})
	want := []string{
		"first:train=2 leaves 1 test unscored", "first:train=3 leaves 1 test unscored",
		"of both", "with a: pca keeps 7 axes", "with b: pca keeps 9 axes",
	}
	if !slices.Equal(told, want) || !slices.Equal(log.Notes(), want) {
		t.Errorf("told %q, and kept %q", told, log.Notes())
	}
}
