package examples

import (
	"math"
	"testing"

	"example.com/runpipe/internal/testenv"
)

// With two training images, each method with a published figure comes within that figure's own standard deviation.
func TestTheBenchmarkMeetsItsPublishedFigures(t *testing.T) {
	if testing.Short() {
		t.Skip("scores several thousand folds")
	}
	published := map[string]struct{ mean, deviation float64 }{
		"Eigenfaces": {70.7, 2.7}, "Fisherfaces": {75.5, 3.3}, "Laplacianfaces": {77.6, 2.5},
	}
	for _, c := range cellsOf(t, "cai.toml", testenv.Shared(t, "data/cai/ORL_32x32.mat")) {
		best := 100 * *c.Accuracy
		if want, ok := published[c.Method]; ok && math.Abs(best-want.mean) > want.deviation || best < 60 {
			t.Errorf("%s gets %.1f%%; published: %v", c.Method, best, want)
		}
		delete(published, c.Method)
	}
	if len(published) > 0 {
		t.Errorf("no method is named after %v", published)
	}
}
