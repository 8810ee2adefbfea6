package model

import (
	"path/filepath"
	"testing"

	"example.com/runpipe/stages/load/align"
)

func TestAnOldModelKeepsItsFaceFinderWhenSavedAgain(t *testing.T) {
	again := filepath.Join(t.TempDir(), "again.model")
	for _, path := range []string{"testdata/format2/aligned.model", again} {
		m, err := Open(path)
		if err != nil {
			t.Fatal(err)
		}
		if m.oldAlignVersion != align.FirstVersion {
			t.Errorf("%s has version %d of the finder", path, m.oldAlignVersion)
		}
		if err := m.Save(again); err != nil {
			t.Fatal(err)
		}
	}
}
