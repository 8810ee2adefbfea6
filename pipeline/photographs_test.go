package pipeline_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/runpipe/internal/testenv"
)

// firstFolds writes the first two folds of LFW's pairs, and a list of the images of their people.
func firstFolds(t *testing.T) (list, pairs string) {
	const folds, pairsOfEachKind = 2, 300
	text, err := os.ReadFile(testenv.Shared(t, "data/lfw-wild.pairs.txt"))
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Join(strings.SplitAfter(string(text), "\n")[1:1+folds*2*pairsOfEachKind], "")
	root, rows := testenv.Shared(t, "data/lfw-wild"), []string{"path,label"}
	for _, word := range slices.Compact(slices.Sorted(strings.FieldsSeq(lines))) {
		images, _ := os.ReadDir(filepath.Join(root, word)) // an image's number names no folder
		for _, image := range images {
			rows = append(rows, fmt.Sprintf("%s/%s,%[1]s", word, image.Name()))
		}
	}
	list, pairs = filepath.Join(t.TempDir(), "list.csv"), filepath.Join(t.TempDir(), "pairs.txt")
	for path, text := range map[string]string{list: strings.Join(rows, "\n"), pairs: fmt.Sprintln(folds, pairsOfEachKind) + lines} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return list, pairs
}

func TestTheRecipesKeepTheirAccuracy(t *testing.T) {
	t.Parallel()
	data := func(name string) string { return testenv.Shared(t, "data/"+name) }
	type floor struct {
		dataset, flags string
		least          float64
	}
	floors := []floor{
		{data("orl"), "--recipe best --split first:train=5", 0.99},
		{data("orl"), "--recipe best --align auto --split random:train=2", 0.98},
	}
	if !testing.Short() {
		list, pairs := firstFolds(t)
		floors = append(floors,
			floor{data("orl"), "--recipe best --split random:train=5:repeats=10", 0.997},
			floor{data("yaleb"), "--recipe best --exclude *Ambient* --split random:train=5:repeats=10", 0.992},
			floor{list, "--recipe unseen --align auto --root " + data("lfw-wild") + " --split pairs:path=" + pairs, 0.91})
	}
	// The whole sets of photographs take as long as all the other tests together, so only .ci/run measures them.
	if !testing.Short() && os.Getenv("RUNPIPE_NO_SKIP") != "" {
		floors = append(floors,
			floor{data("lfw10"), "--recipe best --crop 94x125+78+70", 0.95},
			floor{data("lfw-wild"), "--recipe best --align auto --min-per-class 5", 0.94},
			floor{data("lfw-wild"), "--recipe unseen --align auto --split pairs:path=" + data("lfw-wild.pairs.txt"), 0.91})
	}
	for _, c := range floors {
		if got := mustRun(t, experimentOf(t, c.dataset, c.flags)).Cells[0].Accuracy; got < c.least {
			t.Errorf("%s %s: accuracy %.4f, below %v", c.dataset, c.flags, got, c.least)
		}
	}
}
