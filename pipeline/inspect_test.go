package pipeline

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/internal/dataset"
	"example.com/runpipe/stages"
)

func TestEqualRowsOfATableAreTwins(t *testing.T) {
	features := &table.Features{
		Paths: []string{"b2", "a1", "a2", "b1"}, Labels: []string{"b", "a", "a", "b"},
		Values: stages.Matrix{Rows: 4, Cols: 1, Stride: 1, Data: []float64{7, 7, 8, 9}},
	}
	var data bytes.Buffer
	must(t, table.WriteFeatures(&data, table.Arrow, features))
	path := filepath.Join(t.TempDir(), "t.arrow")
	must(t, os.WriteFile(path, data.Bytes(), 0o600))
	found, err := Inspect(t.Context(), Experiment{Dataset: path, Artifacts: t.TempDir()})
	must(t, err)
	if diff := cmp.Diff([][]string{{"a1", "b2"}}, found.Duplicates); diff != "" {
		t.Error(diff)
	}
	d, err := dataset.Open(t.Context(), path, dataset.Options{})
	must(t, err)
	if !slices.Equal(d.Index.Twins, []int{0, 1, 2, 0}) ||
		!strings.Contains(strings.Join(d.Notes, ""), "two labels in 1 case: a1 (a) = b2 (b)") {
		t.Errorf("got the twins %v and the notes %q", d.Index.Twins, d.Notes)
	}
}
