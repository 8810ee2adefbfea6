package examples

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/runpipe/pipeline"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/synth"
)

// Each of the papers' examples runs as it stands, with synthetic faces where it looks for ORL or FERET.
func TestEveryExampleRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("fits several hundred models")
	}
	root := t.TempDir()
	for name, o := range map[string]synth.Options{
		"orl":   {Classes: 15, PerClass: 7, Size: stages.Size{Width: 92, Height: 112}, Seed: 1},
		"feret": {Classes: 8, PerClass: 7, Size: stages.Size{Width: 80, Height: 80}, Seed: 2},
	} {
		if err := synth.Write(t.Context(), filepath.Join(root, name), o, func() {}); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.CopyFS(filepath.Join(root, "examples"), Files); err != nil {
		t.Fatal(err)
	}
	names, _ := fs.Glob(Files, "*.toml")
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, "cai-") }) {
		t.Run(name, func(t *testing.T) {
			e, err := pipeline.ReadExperiment(filepath.Join(root, "examples", name))
			if err != nil {
				t.Fatal(err)
			}
			e.Artifacts = filepath.Join(root, "artifacts")
			results, err := pipeline.Run(t.Context(), e)
			if err != nil {
				t.Fatal(err)
			}
			best := 0.0
			for _, cell := range results.Cells {
				best = max(best, cell.Accuracy)
			}
			if chance := 1 / float64(results.Dataset.Classes); best < 3*chance {
				t.Errorf("the best accuracy is %.2f, and chance is %.2f", best, chance)
			}
		})
	}
}
