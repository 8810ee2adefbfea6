package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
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
	f.refuses("export faces --project pixels --size 250x250 --memory 128MiB --to x.parquet", 1, "--layout list")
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
	f.shell(`(echo path,fold; cd faces; for p in s*/*; do
		case $p in *-1/2.pgm) echo $p,a;; */3.pgm) echo $p,b;; *) echo $p,-1;; esac; done) >folds.csv`)
	f.export("faces --split file:path=folds.csv --to f.csv")
	if text := string(f.read("f.fold0.csv")); !strings.HasPrefix(text, "path,label,role,f0,") || strings.Contains(text, ",test,") {
		t.Errorf("the fold of a twin begins %.80q, want a role column and no test row", text)
	}
	f.export("faces --split file:path=folds.csv --scores --to scores.csv")
	if rows := bytes.Count(f.read("scores.csv"), []byte("\n")) - 1; rows != 6*6 {
		t.Errorf("got %d scores, want 6 for each of the 6 images of the other fold", rows)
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

func TestEveryFormatLoadsAgainWithItsGuards(t *testing.T) {
	f := withFaces(t)
	const split, leak = " --split first:train=3", "learned from the labels of images that this split tests"
	want := f.counts("faces --fit lda" + split)
	for i, to := range []string{
		".parquet", ".csv", ".npy", ".npy --dtype float32", ".arrow --layout list --dtype float32", ".parquet --layout list",
	} {
		extension, _, _ := strings.Cut(to, " ")
		f.export("faces --fit lda --to fold" + to + split)
		if got := f.counts("fold" + extension + " --fit nearest"); got != want {
			t.Errorf("%s: %v right and tested, want lda's %v", to, got, want)
		}
		f.refuses("run fold"+extension+" --split kfold:n=3", 1, leak)
		f.refuses("run fold"+extension+" --fit lda --fit nearest --select", 1, "--select tests training images")
		f.export("faces --fit lda --all --to all" + to)
		f.shell(fmt.Sprintf("mkdir copy%d && cp all.* copy%[1]d", i))
		f.refuses(fmt.Sprintf("run copy%d/all%s", i, extension), 1, leak)
	}
}

func TestExportReplacesOnlyItsOwnFiles(t *testing.T) {
	f := withFaces(t)
	for file, args := range map[string]string{
		"faces/labels.csv": "--to faces/labels.csv",
		"y.fold1.csv":      "--to y.csv --split kfold:n=3",
		"z.labels.csv":     "--to z.npy",
		"w.fold2.npy":      "--to w.npy --split kfold:n=3",
		"mine.arrow":       "--to mine.arrow",
		"mine.parquet":     "--to mine.parquet --scores",
	} {
		for range 2 { // a file made by hand, and then an export that was changed by hand
			f.shell("echo path,label >" + file)
			before, _ := filepath.Glob(filepath.Join(f.dir, "*.*"))
			f.refuses("export faces "+args, 1, "--force")
			after, _ := filepath.Glob(filepath.Join(f.dir, "*.*"))
			if string(f.read(file)) != "path,label\n" || !slices.Equal(before, after) {
				t.Errorf("export %s was refused, and yet wrote", args)
			}
			f.export("faces --force " + args)
			f.export("faces --project pixels " + args)
		}
		f.shell("rm -f faces/labels.csv")
	}
	f.refuses("export z.npy --force --to z.labels.csv", 2, "is an input")
}

func TestExportRespectsTheDatasetsOwnTestFolder(t *testing.T) {
	f := withFaces(t)
	f.shell(`for p in faces/s*; do for side in train test val; do mkdir -p own/$side/${p#*/}; done
		cp $p/[123].pgm own/train/${p#*/}; cp $p/[45].pgm own/test/${p#*/}; cp $p/6.pgm own/val/${p#*/}; done`)
	rows := func(args, role string) (lines []string) {
		f.export("own --to f.csv " + args)
		lines = strings.Split(string(f.read("f.csv")), "\n")
		return slices.DeleteFunc(lines, func(line string) bool { return !strings.Contains(line, role) })
	}
	if tested, unused := rows("--fit lda", ",test,"), rows("--fit lda", ",unused,"); len(tested) != 12 || len(unused) != 6 {
		t.Errorf("got %d test rows and %d unused ones, want 12 and 6", len(tested), len(unused))
	}
	if got, want := f.counts("f.csv --fit nearest"), f.counts("own --fit lda"); got != want {
		t.Errorf("the export gives %v right and tested, want the run's %v", got, want)
	}
	own, all := rows("", "train/"), rows("--all", "train/")
	f.shell("rm own/test/synthetic-1/4.pgm")
	if !slices.Equal(own, rows("", "train/")) || slices.Equal(all, rows("--all", "train/")) {
		t.Error("a test image must change what --all learns, and nothing else")
	}
	f.shell("rm -r own/train/synthetic-2; cp own/train/synthetic-3/1.pgm own/test/synthetic-3/copy.pgm")
	if tested := rows("--fit lda", ",test,"); len(tested) != 11 {
		t.Errorf("got %d test rows, want 11: with those of a person who is not in training, and without a copy of a training image",
			len(tested))
	}
}

func TestExportKeepsPeopleWithOneImage(t *testing.T) {
	f := withFaces(t)
	f.shell("rm faces/synthetic-[123]/[2-6].pgm")
	for args, want := range map[string]int{"": 21, "--fit lda --all": 21, "--min-per-class 2": 18, "--split first:train=3": 18} {
		f.export("faces --to f.csv " + args)
		if rows := bytes.Count(f.read("f.csv"), []byte("\n")) - 1; rows != want {
			t.Errorf("export %s: %d rows, want %d", args, rows, want)
		}
	}
}

func TestExportedTwinsAndClipsStayTogether(t *testing.T) {
	f := newFolder(t)
	f.runpipe("synth faces --classes 6 --per-class 6")
	f.python("-c", "from PIL import Image; Image.open('faces/synthetic-1/1.pgm').save('faces/synthetic-1/7.jpg', quality=95)")
	f.export("faces --project pixels --to twins.parquet")
	if got := f.counts("twins.parquet --fit nearest --split first:train=3")[1]; got != 18 {
		t.Errorf("%d images were tested, want the 18 that are not a copy of a training image", got)
	}
	f.shell(`rm faces/*/7.jpg; for p in faces/s*; do mkdir $p/a $p/b; mv $p/[123].pgm $p/a; mv $p/[456].pgm $p/b; done`)
	f.export("faces --project pixels --to clips.parquet")
	if got, want := f.counts("clips.parquet --fit nearest"), f.counts("faces --project pixels --fit nearest"); got != want {
		t.Errorf("exported clips: %v right and tested, want the folders' %v", got, want)
	}
}

func TestExportWithAModel(t *testing.T) {
	f := withFaces(t)
	f.shell("cp -r faces few; rm few/*/[456].pgm; mkdir new; cp faces/synthetic-1/[45].pgm new")
	f.runpipe("train few --fit lda --to m.model")
	want := f.counts("faces --fit lda --split first:train=3")
	for _, file := range []string{"f.parquet", "f.npy"} {
		f.export("faces --model m.model --to " + file)
		if got := f.counts(file + " --fit nearest"); got != want {
			t.Errorf("%s: %v right and tested, want lda's %v", file, got, want)
		}
		f.refuses("run "+file+" --split kfold:n=3", 1, "learned from the labels")
	}
	f.shell("echo broken >new/6.pgm")
	f.refuses("export new --model m.model --to new.csv", 1, "6.pgm")
	if text := string(f.read("new.csv")); strings.Count(text, ",,test,") != 2 {
		t.Errorf("images without labels gave %q", text)
	}
	f.refuses("export new --model m.model --size 6x7 --to new.csv", 2, "--size does not go with --model")
}

func TestExportUnderGalleriesAndPairs(t *testing.T) {
	f := withFaces(t)
	lines := func(file, text string) int { return strings.Count(string(f.read(file)), text) }
	f.export("faces --fit lda --split disjoint:n=2 --to g.csv")
	roles := [3]int{lines("g.fold0.csv", ",train,"), lines("g.fold0.csv", ",gallery,"), lines("g.fold0.csv", ",test,")}
	if roles != [3]int{18, 3, 15} {
		t.Errorf("a fold has %v train, gallery and test rows", roles)
	}
	f.export("faces --scores --split disjoint:n=2 --to g.csv")
	if got := [2]int{lines("g.csv", ",true,"), lines("g.csv", ",false,")}; got != [2]int{30, 60} {
		t.Errorf("got %v genuine and impostor scores, want those against the gallery's people", got)
	}
	f.shell(`echo path1,path2,same,fold >pairs.csv; for f in 1:2:early 3:4:late; do IFS=: read a b name <<<$f; for i in 2 3; do
		echo synthetic-$a/1.pgm,synthetic-$a/$i.pgm,1,$name; echo synthetic-$a/$i.pgm,synthetic-$b/$i.pgm,0,$name; done; done >>pairs.csv`)
	f.export("faces --fit nearest --scores --split pairs:path=pairs.csv --to p.csv")
	if lines("p.csv", "fold,path1,path2,same,score,fold_name\n") != 1 || lines("p.csv", ",late\n") != 4 {
		t.Errorf("the scores of pairs are\n%s", f.read("p.csv"))
	}
	f.export("faces --split pairs:path=pairs.csv --to p.csv")
	if tested, trained := lines("p.fold0.csv", ",test,"), lines("p.fold0.csv", "synthetic-1,train,"); tested != 5 || trained != 0 {
		t.Errorf("a fold of pairs has %d test rows and %d training rows of a tested person, want 5 and 0", tested, trained)
	}
}
