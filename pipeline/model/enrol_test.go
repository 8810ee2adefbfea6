package model

import (
	"testing"

	"example.com/runpipe/stages"
)

func TestEnrollingCopiesTheGalleryOnlyWhenItHasDoubled(t *testing.T) {
	m, err := Open("testdata/format1/nearest.model")
	if err != nil {
		t.Fatal(err)
	}
	e, known, copies := &enrolment{Model: *m, classOf: map[string]int{}}, len(m.gallery.labels), 0
	for range 16 * known {
		before := e.gallery
		one := &batch{labels: []string{"new"}, rows: stages.FromImages(stages.ImageList{stages.NewGray(m.Size, 255)})}
		if err := e.add(t.Context(), one); err != nil {
			t.Fatal(err)
		}
		if e.gallery != before {
			copies++
		}
	}
	if err := e.flush(t.Context()); err != nil || copies < 1 || copies > 4 || len(e.gallery.labels) != 17*known {
		t.Errorf("the gallery of %d rows was copied %d times, and has %d: %v", known, copies, len(e.gallery.labels), err)
	}
}
