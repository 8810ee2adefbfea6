package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/runpipe/pipeline"
)

func withFaces(t *testing.T) folder {
	f := newFolder(t)
	f.runpipe("synth faces --classes 6 --per-class 6 --size 12x14")
	return f
}

func (f folder) decode(args string, into any) {
	f.Helper()
	if err := json.Unmarshal([]byte(f.runpipe(args+" --json").stdout), into); err != nil {
		f.Fatal(err)
	}
}

func (f folder) export(args string) (e pipeline.Exported) {
	f.Helper()
	f.decode("export "+args, &e)
	return e
}

func (f folder) read(name string) []byte {
	f.Helper()
	data, err := os.ReadFile(filepath.Join(f.dir, name))
	if err != nil {
		f.Fatal(err)
	}
	return data
}

// counts returns the correct and the tested images of a run's first cell.
func (f folder) counts(args string) [2]int {
	f.Helper()
	var run struct {
		Results []struct{ Correct, Tested int }
	}
	f.decode("run "+args, &run)
	return [2]int{run.Results[0].Correct, run.Results[0].Tested}
}

func TestExportRefusals(t *testing.T) {
	f := withFaces(t)
	for args, reason := range map[string]string{
		"--to x.arrow --fit lda":                         "--split kfold:n=5",
		"--to x.arrow --fit msd":                         "far too good",
		"--to x.arrow --fit lda --all --split kfold":     "--all learns from every image",
		"--to x.arrow --scores --all":                    "--all learns from every image",
		"--to x.arrow --fit flmc --split kfold":          "no discriminant coordinates",
		"--to x.arrow --project meansvd:k=3,4":           "export",
		"--to x.arrow --split kfold --split loo":         "export",
		"--to x.npy --scores":                            "writes a table",
		"--to x.xlsx":                                    ".parquet",
		"--to x.arrow --fit lda:dims=1..2 --split kfold": "export",
	} {
		f.refuses("export faces "+args, 2, reason)
	}
	f.refuses("export faces --to nowhere/x.arrow", 1, "check that its folder exists")
	if written, _ := filepath.Glob(filepath.Join(f.dir, "x.*")); len(written) > 0 {
		t.Errorf("refused exports wrote %v", written)
	}
	f.export("faces --to mine.arrow")
	before := f.read("mine.arrow")
	f.refuses("export mine.arrow --to ./mine.arrow", 2, "is an input")
	f.refuses("export faces --project table:path=mine.arrow --to mine.arrow", 2, "is an input")
	if !bytes.Equal(before, f.read("mine.arrow")) {
		t.Error("an export replaced its own input")
	}
}

func TestExportSaysWhatItLearnedFrom(t *testing.T) {
	f := withFaces(t)
	for args, want := range map[string]string{
		"":                 "The basis was learned from all the images",
		"--quiet":          "The basis was learned from all the images",
		"--fit lda --all":  "Do not test a classifier on them",
		"--project pixels": "",
	} {
		o := f.runpipe("export faces --to f.csv " + args)
		if !o.says(want) || want == "" && o.says("learned") {
			t.Errorf("export %s said %q, want %q", args, o.stderr, want)
		}
	}
}

func TestExportWritesAFileForEachFold(t *testing.T) {
	f := withFaces(t)
	for _, c := range []struct{ args, files, note string }{
		{"--split kfold:n=3 --to f.arrow", "f.fold0.arrow f.fold1.arrow f.fold2.arrow", ""},
		{"--split kfold:n=2 --to f.arrow", "f.fold0.arrow f.fold1.arrow", "f.fold2.arrow was there before"},
		{"--split first:train=3 --to f.arrow", "f.arrow", "f.fold0.arrow was there before"},
		{"--split kfold:n=3 --to f.arrow", "f.fold0.arrow f.fold1.arrow f.fold2.arrow", "f.arrow was there before"},
		{"--split kfold:n=2 --to f.npy", "f.fold0.npy f.fold0.labels.csv f.fold1.npy f.fold1.labels.csv", ""},
	} {
		e := f.export("faces " + c.args)
		notes := strings.Join(e.Notes, " ")
		if !slices.Equal(e.Files, strings.Fields(c.files)) || !strings.HasPrefix(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("export %s wrote %v and said %q, want %s and %q", c.args, e.Files, notes, c.files, c.note)
		}
	}
}

func TestExportKeepsRolesWhenTwinsLeaveNothingToTest(t *testing.T) {
	f := withFaces(t)
	if err := os.WriteFile(filepath.Join(f.dir, "faces/synthetic-1/2.pgm"), f.read("faces/synthetic-1/1.pgm"), 0o600); err != nil {
		t.Fatal(err)
	}
	f.export("faces --split loo --to f.csv")
	if text := string(f.read("f.fold0.csv")); !strings.HasPrefix(text, "path,label,role,f0,") || strings.Contains(text, ",test,") {
		t.Errorf("the fold of a twin begins %.80q, want a role column and no test row", text)
	}
	f.export("faces --split loo --scores --to scores.csv")
	if rows := bytes.Count(f.read("scores.csv"), []byte("\n")) - 1; rows != 34*6 {
		t.Errorf("got %d scores, want 6 for each of the 34 images without a twin", rows)
	}
}

func TestExportSharesTheCacheWithRun(t *testing.T) {
	f := withFaces(t)
	const settings = "faces --split kfold:n=3 --fit lda"
	fresh := f.export(settings + " --artifacts fresh --workers 1 --to fresh.arrow").Stages
	if fresh.Project.Computed != 3 || fresh.Fit.Computed != 3 {
		t.Errorf("on an empty cache: %+v, want 3 tables and 3 models", fresh)
	}
	var run struct{ Stages pipeline.Stages }
	f.decode("run "+settings+" --artifacts fresh", &run)
	if s := run.Stages; s.Load.Computed+s.Project.Computed+s.Fit.Computed > 0 {
		t.Errorf("a run after an export: %+v, want only scoring", s)
	}
	f.runpipe("run " + settings)
	for _, args := range []string{"--to cached.arrow", "--scores --to scores.parquet"} {
		s := f.export(settings + " " + args).Stages
		if s.Load.Computed+s.Project.Computed+s.Fit.Computed > 0 || s.Project.Cached != 3 || s.Fit.Cached != 3 {
			t.Errorf("export %s after a run: %+v, want 3 cached tables and models, and nothing computed", args, s)
		}
	}
	if !bytes.Equal(f.read("fresh.fold2.arrow"), f.read("cached.fold2.arrow")) {
		t.Error("a cached export differs from a fresh one")
	}
}

func TestExportReadBack(t *testing.T) {
	f := withFaces(t)
	const split, leak = " --split first:train=3", "learned from the labels of images that this split tests"
	f.export("faces --fit lda --to fold.arrow" + split)
	want := f.counts("faces --fit lda" + split)
	for _, args := range []string{"fold.arrow", "faces --project table:path=fold.arrow" + split} {
		if got := f.counts(args + " --fit nearest"); got != want {
			t.Errorf("run %s: %v right and tested, want lda's %v", args, got, want)
		}
	}
	f.export("faces --fit lda --all --to all.arrow")
	f.export("all.arrow --project pca:dims=3 --to laundered.arrow")
	for _, args := range []string{
		"run all.arrow", "run laundered.arrow", "run fold.arrow --split kfold:n=3", "run faces --project pixels+table:path=fold.arrow",
		"export all.arrow --scores --to scores.arrow",
	} {
		f.refuses(args, 1, leak)
	}

	f.export("faces --to basis.arrow")
	if o := f.runpipe("run basis.arrow --fit lda"); !o.says("though not from their labels") {
		t.Errorf("no note on a basis learned from the test images: %q", o.stderr)
	}
	f.export("faces --project pixels --to pixels.arrow")
	if o := f.runpipe("run pixels.arrow --fit lda"); o.says("learned") {
		t.Errorf("pixels learn nothing, but: %q", o.stderr)
	}
	if got, want := f.counts("pixels.arrow --shape 12x14"), f.counts("faces"); got != want {
		t.Errorf("exported pixels: %v right and tested, want the images' %v", got, want)
	}

	f.runpipe("run faces --fit lda --out one-cell")
	f.export("faces --scores --to scores.arrow")
	f.refuses("run one-cell/predictions.arrow", 1, "predictions or scores, not features")
	f.refuses("run scores.arrow", 1, "predictions or scores, not features")
}
