package model_test

import (
	"path/filepath"
	"slices"
	"testing"

	"example.com/runpipe/pipeline/model"
)

func TestModelsOfEveryFormatSayWhomTheyWouldLose(t *testing.T) {
	paths, _ := filepath.Glob("testdata/format*/*.model")
	for _, path := range paths {
		old := open(t, path)
		if lost := new(model.Model).WouldLose(path); !slices.Equal(lost, old.Classes) {
			t.Errorf("%s: an unrelated model loses %q", path, lost)
		}
		if lost := old.WouldLose(path); len(lost) > 0 {
			t.Errorf("%s: the same model loses %q", path, lost)
		}
	}
	const enrolled = "testdata/format2/enrolled.model"
	people := open(t, enrolled).Classes
	last := len(people) - 1
	if lost := (&model.Model{Classes: people[1:last]}).WouldLose(enrolled); !slices.Equal(lost, people[last:]) {
		t.Errorf("of %q, got %q; want only the last, who was enrolled", people, lost)
	}
}

func TestAModelThatIsCutShortIsReadWithoutFault(t *testing.T) {
	data, path := read(t, "testdata/format2/rows.model"), filepath.Join(t.TempDir(), "cut")
	for length := range min(len(data)/2, 400) {
		if lost := new(model.Model).WouldLose(write(t, path, data[:length])); len(lost) > 0 {
			t.Fatalf("its first %d bytes lose %q", length, lost)
		}
	}
}
