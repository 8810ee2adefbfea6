package model_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"example.com/runpipe/pipeline/model"
)

// The models in testdata/format1 were trained on synthetic faces, and between them use every method. They never change.
const formatOne = "testdata/format1"

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func write(t *testing.T, path string, data []byte) string {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func open(t *testing.T, path string) *model.Model {
	t.Helper()
	m, err := model.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestFormatOneStillGivesItsAnswers(t *testing.T) {
	checkSavedAnswers(t, formatOne, 9, func(string) []string { return []string{"probes"} })
}

// The models in testdata/format2 align their faces, have enrolled someone, take a table, and keep only means.
// They never change either.
func TestFormatTwoStillGivesItsAnswers(t *testing.T) {
	checkSavedAnswers(t, "testdata/format2", 5, func(name string) []string {
		if probes, _ := filepath.Glob("probes/" + name + ".*"); probes != nil {
			return probes
		}
		return []string{"../format1/probes"}
	})
}

func checkSavedAnswers(t *testing.T, folder string, count int, probesOf func(name string) []string) {
	t.Chdir(folder)
	paths, _ := filepath.Glob("*.model")
	if len(paths) != count {
		t.Fatalf("found %d of the %d models", len(paths), count)
	}
	for _, path := range paths {
		var want model.Answers
		name := strings.TrimSuffix(path, ".model")
		if err := json.Unmarshal(read(t, name+".json"), &want); err != nil {
			t.Fatal(err)
		}
		got, err := open(t, path).Predict(t.Context(), probesOf(name), 2)
		diff := cmp.Diff(&want, got, cmpopts.EquateApprox(1e-6, 1e-9), cmpopts.AcyclicTransformer("slashes", filepath.ToSlash))
		if err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", path, err, diff)
		}
	}
}

func TestDamagedAndNewerFilesAreRefused(t *testing.T) {
	sound, path := read(t, formatOne+"/lda.model"), filepath.Join(t.TempDir(), "m")
	for i := 0; i < len(sound); i += 1 + i/20 {
		flipped := slices.Clone(sound)
		flipped[i] ^= 1
		for _, data := range [][]byte{flipped, sound[:i]} {
			if _, err := model.Open(write(t, path, data)); err == nil || !strings.Contains(err.Error(), "damaged") {
				t.Fatalf("damage at byte %d gave %v", i, err)
			}
		}
	}
	sound[len("runpipe model\n")] = 4
	if _, err := model.Open(write(t, path, sound)); err == nil || !strings.Contains(err.Error(), "upgrade runpipe") {
		t.Errorf("format 4 gave %v", err)
	}
}

func TestSaveReplacesOnlyAModel(t *testing.T) {
	m, dir := open(t, formatOne+"/lda.model"), t.TempDir()
	if err := m.Save(write(t, filepath.Join(dir, "old"), read(t, formatOne+"/msd.model"))); err != nil {
		t.Error(err)
	}
	notes := write(t, filepath.Join(dir, "notes"), []byte("mine"))
	if err := m.Save(notes); err == nil || string(read(t, notes)) != "mine" {
		t.Errorf("saving over a user's file gave %v", err)
	}
}

func TestAnotherSizeIsResizedOrRefusedAsInTraining(t *testing.T) {
	pixels := make([]byte, 32*40)
	for i := range pixels {
		pixels[i] = byte(i * i)
	}
	large := write(t, filepath.Join(t.TempDir(), "large.pgm"), fmt.Appendf(nil, "P5 32 40 255\n%s", pixels))
	for name, refusal := range map[string]string{
		"nearest": "", "lda": "train with --size 16x20", "flmc": "crops 14x18+1+1 from images of 16x20",
	} {
		answers, err := open(t, formatOne+"/"+name+".model").Predict(t.Context(), []string{large, formatOne + "/probes"}, 1)
		if err != nil {
			t.Fatal(err)
		}
		if refused := fmt.Sprint(answers.Refused); len(answers.Predictions)+len(answers.Refused) != 5 ||
			(refusal == "") != (answers.Refused == nil) || !strings.Contains(refused, refusal) {
			t.Errorf("%s: %d predictions, and refused %s", name, len(answers.Predictions), refused)
		}
	}
}
