package pipeline_test

import (
	"testing"

	"example.com/runpipe/internal/testenv"
)

func TestAlignedPhotographsKeepTheirAccuracy(t *testing.T) {
	for _, c := range []struct {
		dataset, flags string
		least          float64
	}{
		{"orl", "--recipe best --split random:train=2", 0.98},
		{"lfw-wild", "--recipe best --min-per-class 5", 0.94},
		{"lfw-wild", "--recipe unseen --split pairs:path=" + testenv.Shared(t, "data/lfw-wild.pairs.txt"), 0.91},
	} {
		got := mustRun(t, experimentOf(t, testenv.Shared(t, "data/"+c.dataset), c.flags+" --align auto")).Cells[0].Accuracy
		if got < c.least {
			t.Errorf("%s %s: accuracy %.4f, below %v", c.dataset, c.flags, got, c.least)
		}
		if testing.Short() {
			return
		}
	}
}
