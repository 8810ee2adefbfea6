package examples

import (
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"example.com/runpipe/internal/testenv"
	"example.com/runpipe/pipeline"
)

// With two training images, each method with a published figure comes within that figure's own standard deviation.
func TestTheBenchmarkMeetsItsPublishedFigures(t *testing.T) {
	if testing.Short() {
		t.Skip("scores several thousand folds")
	}
	published := map[string]struct{ mean, deviation float64 }{
		"Eigenfaces": {70.7, 2.7}, "Fisherfaces": {75.5, 3.3}, "Laplacianfaces": {77.6, 2.5},
	}
	root := t.TempDir()
	if err := os.CopyFS(filepath.Join(root, "cai"), os.DirFS(testenv.Shared(t, "data/cai"))); err != nil {
		t.Fatal(err)
	}
	if err := os.CopyFS(filepath.Join(root, "examples"), Files); err != nil {
		t.Fatal(err)
	}
	names, _ := fs.Glob(Files, "cai-*.toml")
	for _, name := range names {
		e, err := pipeline.ReadExperiment(filepath.Join(root, "examples", name))
		if err != nil {
			t.Fatal(err)
		}
		e.Artifacts, e.Split = filepath.Join(root, "artifacts"), e.Split[:1]
		results, err := pipeline.Run(t.Context(), e)
		if err != nil {
			t.Fatal(err)
		}
		best := 100 * slices.MaxFunc(results.Cells, func(a, b pipeline.Result) int { return a.Correct - b.Correct }).Accuracy
		if want, ok := published[e.Name]; ok && math.Abs(best-want.mean) > want.deviation || best < 60 {
			t.Errorf("%s gets %.1f%%; published: %v", e.Name, best, want)
		}
		delete(published, e.Name)
	}
	if len(published) > 0 {
		t.Errorf("no example is named after %v", published)
	}
}
