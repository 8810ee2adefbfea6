package pipeline_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline"
	"example.com/runpipe/stages"
)

// writeLargeTable writes 512 features for so many rows of each of ten classes.
func writeLargeTable(t *testing.T, perClass int) (path string) {
	t.Helper()
	if testing.Short() {
		t.Skip("the table must be large")
	}
	const classes, cols = 10, 512
	random, features := rand.New(rand.NewPCG(1, 2)), &table.Features{Values: stages.NewMatrix(classes*perClass, cols)}
	for i := range features.Values.Rows {
		features.Paths, features.Labels = append(features.Paths, fmt.Sprint(i)), append(features.Labels, fmt.Sprint(i/perClass))
		for j := range cols {
			features.Values.Set(i, j, 3+random.NormFloat64()+float64((i/perClass+1)*j%11)/40)
		}
	}
	var data bytes.Buffer
	path = filepath.Join(t.TempDir(), "t.arrow")
	if err := table.WriteFeatures(&data, table.Arrow, features); err != nil || os.WriteFile(path, data.Bytes(), 0o600) != nil {
		t.Fatal("cannot write the table", err)
	}
	return path
}

func TestTrainCountsTheRowsThatAModelKeeps(t *testing.T) {
	t.Parallel()
	e := experimentOf(t, writeLargeTable(t, 2000), "--memory 128MiB --fit nearest:rule=mean")
	trainAndReopen(t, e, 0)
	e.Fit = []string{"nearest"} // its copy of the rows takes 78 MiB
	if _, err := pipeline.Train(t.Context(), e, 0); err == nil || !strings.Contains(err.Error(), "a fit that keeps less") {
		t.Errorf("training gave the error %v", err)
	}
}

func TestFoldsOfALargeTableShareTheirScatterWithoutChangingTheAnswers(t *testing.T) {
	t.Parallel()
	const perClass = 1260
	path := writeLargeTable(t, perClass)
	e := experimentOf(t, path, "--fit lda:rule=mean --split kfold:n=3:shuffle=false")
	paths, together := readPredictions(t, mustRun(t, e).Out)

	one := e
	one.Artifacts, one.Workers = t.TempDir(), 1
	if _, again := readPredictions(t, mustRun(t, one).Out); !slices.Equal(again, together) {
		t.Error("the scores depend on the number of workers")
	}

	// This split's one fold has the rows of one of those above, but no other folds to share with.
	e.Split = []string{fmt.Sprint("first:train=", perClass*2/3)}
	results := mustRun(t, e)
	tested, alone := readPredictions(t, results.Out)
	first := slices.Index(paths, tested[0])
	if !slices.Equal(tested, paths[first:first+len(alone)]) || results.Stages.Fit.Computed != 1 {
		t.Fatalf("the fold has other rows, or took the cached model: %+v", results.Stages)
	}
	together = together[first : first+len(alone)]
	for i, want := range alone {
		if got := together[i]; got.Label != want.Label || math.Abs(got.Score-want.Score) > 1e-9 {
			t.Fatalf("row %s gets %v with shared sums, and %v alone", tested[i], got, want)
		}
	}
	if slices.Equal(together, alone) {
		t.Error("not even the last digits differ, so nothing was shared")
	}
}
