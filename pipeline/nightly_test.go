package pipeline

import (
	"os"
	"path/filepath"
	"testing"

	"example.com/runpipe/pipeline/internal/plan"
)

func TestAChangedDatasetComputesOnlyItsNewImagesFeatures(t *testing.T) {
	t.Parallel()
	for _, streamed := range []bool{false, true} {
		e := smallExperiment(t) // of 12 images
		e.Prep, e.Fit = []string{"gamma"}, []string{"ridge"}
		e.Project = []string{"lbp:across=2:down=2:radius=1+singular:k=4", "singular:k=2"}
		const projections = 2 // singular:k=2 is cut from singular:k=4
		expect := func(change string, decoded, rows int) {
			t.Helper()
			got := tryRun(t.Context(), e, plan.Access{Streamed: streamed})
			got.mustEqual(t, freshRun(t, e), change)
			if s := got.Stages; s.Load.Computed != decoded || s.Project.Computed != projections*rows || s.Fit.Computed == 0 {
				t.Errorf("%s: got %+v; want %d images decoded and %d rows of each projection computed", change, s, decoded, rows)
			}
		}
		expect("cold", 12, 12)
		must(t, os.Rename(filepath.Join(e.Dataset, "c0", "1.pgm"), filepath.Join(e.Dataset, "c1", "9.pgm")))
		expect("a label fixed", 0, 0)
		writePGM(t, filepath.Join(e.Dataset, "c0", "8.pgm"), pattern(patternSize, 0, 8))
		expect("an image added", 1, 1)
		e.Mirror = true
		expect("mirrored", 0, 13)
		writePGM(t, filepath.Join(e.Dataset, "c2", "8.pgm"), pattern(patternSize, 2, 8))
		expect("an image added, with its mirror image", 1, 2)
		e.Prep = []string{"equalize"}
		expect("another prep", 0, 28)
	}
}
