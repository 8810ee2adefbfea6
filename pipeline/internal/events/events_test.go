package events

import (
	"slices"
	"testing"
)

func TestNotesThatDifferOnlyInANumberArePassedOnce(t *testing.T) {
	var told []string
	log := Log{OnNote: func(text string) { told = append(told, text) }}
	log.Note("pca keeps 79 axes, not 80: no more", "pca keeps 79 axes, not 120: no more", "lda:dims=5 uses 3", "lda:dims=6 uses 3",
		"s1/2.pgm is dark", "s1/3.pgm is dark", "s1/3.pgm is dark")
	want := []string{"pca keeps 79 axes, not 80: no more", "lda:dims=5 uses 3", "s1/2.pgm is dark", "s1/3.pgm is dark"}
	if !slices.Equal(told, want) || !slices.Equal(log.Notes(), want) {
		t.Errorf("told %q, and kept %q", told, log.Notes())
	}
}
