package examples

import (
	"cmp"
	"path/filepath"
	"testing"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline/study"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/synth"
)

// cellsOf returns what a study finds on its first dataset, of which it is given a copy.
func cellsOf(t *testing.T, file, dataset string) []study.Cell {
	t.Helper()
	s, err := study.Read(file, dataset)
	if err != nil {
		t.Fatal(err)
	}
	s.Runs = slice.Filter(s.Runs, func(r study.Run) bool { return r.Dataset == s.Runs[0].Dataset })
	artifacts := t.TempDir()
	for i := range s.Runs {
		s.Runs[i].Experiment.Artifacts = artifacts
	}
	outcomes, err := s.Evaluate(t.Context())
	if err := cmp.Or(err, study.Failures(outcomes)); err != nil {
		t.Fatal(err)
	}
	found, err := s.Findings(t.Context(), outcomes)
	if err != nil {
		t.Fatal(err)
	}
	return found.Cells
}

// Each of the papers' studies runs as it stands, on synthetic faces in place of ORL or FERET.
func TestEveryExampleRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("fits several hundred models")
	}
	for file, o := range map[string]synth.Options{
		"papers.toml":     {Classes: 15, PerClass: 7, Size: stages.Size{Width: 92, Height: 112}, Seed: 1},
		"flmc-feret.toml": {Classes: 8, PerClass: 7, Size: stages.Size{Width: 80, Height: 80}, Seed: 2},
	} {
		faces := filepath.Join(t.TempDir(), "faces")
		if err := synth.Write(t.Context(), faces, o, func() {}); err != nil {
			t.Fatal(err)
		}
		for _, c := range cellsOf(t, file, faces) {
			if chance := 1 / float64(o.Classes); *c.Accuracy < 3*chance {
				t.Errorf("%s: %s has the accuracy %.2f, and chance is %.2f", file, c.Row, *c.Accuracy, chance)
			}
		}
	}
}
