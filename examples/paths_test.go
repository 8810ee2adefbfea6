package examples

import (
	"os"
	"path/filepath"
	"testing"

	"example.com/runpipe/pipeline"
)

func TestASplitFileIsFoundBesideItsExperiment(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "e.toml")
	if err := os.WriteFile(file, []byte("dataset = 'faces'\nsplit = ['file:path=folds', 'pairs:path=pairs.txt']\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	e, err := pipeline.ReadExperiment(file)
	if err != nil {
		t.Fatal(err)
	}
	if e.Split[0] != "file:path="+filepath.Join(dir, "folds") || e.Split[1] != "pairs:path="+filepath.Join(dir, "pairs.txt") {
		t.Errorf("the splits are %q, and should lie in %s", e.Split, dir)
	}
}
