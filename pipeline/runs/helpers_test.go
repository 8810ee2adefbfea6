package runs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/runpipe/pipeline"
	"example.com/runpipe/pipeline/runs"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/synth"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want one with %q", err, words)
	}
}

// faces returns an experiment on the faces that testdata/first-release was run on.
func faces(t *testing.T) pipeline.Experiment {
	dir := filepath.Join(t.TempDir(), "faces")
	must(t, synth.Write(t.Context(), dir, synth.Options{Classes: 8, PerClass: 5, Size: stages.Size{Width: 12, Height: 14}, Seed: 2}, nil))
	return pipeline.Experiment{Dataset: dir, Artifacts: t.TempDir(), Project: []string{"pixels"}, Fit: []string{"nearest", "lda"}}
}

func open(t *testing.T, folder string) *runs.Run {
	t.Helper()
	r, err := runs.Open(folder)
	must(t, err)
	return r
}

func run(t *testing.T, e pipeline.Experiment) (*runs.Run, *pipeline.Results) {
	t.Helper()
	results, err := pipeline.Run(t.Context(), e)
	must(t, err)
	return open(t, results.Out), results
}

// written makes up a run's folder. Each row is split,project,fit,accuracy,spread.
func written(t *testing.T, name, dataset string, rows ...string) *runs.Run {
	t.Helper()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "experiment.toml"), fmt.Appendf(nil, "name = '''%s'''\ndataset = '''%s'''\n", name, dataset),
		0o600))
	must(t, os.WriteFile(filepath.Join(dir, "results.csv"), []byte("split,project,fit,accuracy,spread\n"+strings.Join(rows, "\n")), 0o600))
	return open(t, dir)
}
