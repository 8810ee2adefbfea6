package e2e

import (
	"path/filepath"
	"testing"

	"example.com/runpipe/internal/testenv"
)

// TestRatesAgreeWithNumPy checks each protocol's operating points against a sort of every score.
func TestRatesAgreeWithNumPy(t *testing.T) {
	t.Parallel()
	for _, check := range []string{"kfold", "large", "openset", "pairs", "allpairs"} {
		t.Run(check, func(t *testing.T) {
			newFolder(t).python(filepath.Join(testenv.Root(), "internal", "e2e", "testdata", "check_rates.py"), check)
		})
	}
}
