package model_test

import (
	"path/filepath"
	"slices"
	"testing"

	"example.com/runpipe/pipeline/model"
)

func TestReplacingAModelLosesOnlyThoseWhomItEnrolled(t *testing.T) {
	const path = "testdata/format2/enrolled.model"
	old, unrelated := open(t, path), new(model.Model)
	enrolled := old.Classes[len(old.Classes)-1:]
	if lost := unrelated.WouldLose(path); !slices.Equal(lost, enrolled) {
		t.Errorf("an unrelated model loses %q; want %q", lost, enrolled)
	}
	if lost := unrelated.WouldLose(path, enrolled...); len(lost) > 0 {
		t.Errorf("%q was removed on purpose, and counts as lost", lost)
	}
	if lost := old.WouldLose(path); len(lost) > 0 {
		t.Errorf("the same model loses %q", lost)
	}
	first, _ := filepath.Glob("testdata/format1/*.model")
	if lost := unrelated.WouldLose(first[0]); len(lost) > 0 {
		t.Errorf("a model of format 1 loses %q", lost)
	}
}
