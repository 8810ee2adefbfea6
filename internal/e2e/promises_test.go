package e2e

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// contents returns the text of each file in the folder, by its path.
func (f folder) contents() map[string]string {
	f.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(f.dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = string(f.read(path))
		}
		return err
	})
	if err != nil {
		f.Fatal(err)
	}
	return files
}

// with returns a new folder that holds the files.
func (f folder) with(files map[string]string) folder {
	other := folder{f.T, f.TempDir()}
	for path, text := range files {
		other.writeFile(path, text)
	}
	return other
}

// wantKept runs a command, which may refuse. Its inputs must stay as they are, and each of the user's texts must be in some file.
func (f folder) wantKept(command string, inputs, users map[string]string) {
	f.Helper()
	o := f.try(filepath.Join(binDir, "runpipe"), strings.Fields(command)...)
	if o.says("panic") {
		f.Errorf("runpipe %s:\n%s", command, o.stderr)
	}
	after := f.contents()
	for path, text := range inputs {
		if after[path] != text {
			f.Errorf("runpipe %s changed its input %s", command, path)
		}
	}
	texts := slices.Collect(maps.Values(after))
	for path, text := range users {
		if !slices.Contains(texts, text) {
			f.Errorf("runpipe %s destroyed the user's %s", command, path)
		}
	}
}

const studyFile = `
split = "first:train=2"
datasets = [{name = "Faces", dataset = "faces"}]
methods = [{name = "PCA", project = "pca:dims=2,3,4", fit = "nearest"}]
`

// Each command first shows which files it writes. The user then has files of those names, both before the command and after it.
func TestNoCommandDestroysWhatItDidNotWrite(t *testing.T) {
	f := newFolder(t)
	f.runpipe("synth faces --classes 4 --per-class 4 --size 12x14")
	f.runpipe("train faces --to faces.model --fit lda")
	f.shell("cp faces/synthetic-1/1.pgm faces/synthetic-2/wrong.pgm; rm -r artifacts")
	f.writeFile("study.toml", studyFile)
	inputs := f.contents()
	const allPairs = "run faces --split allpairs --project pixels --fit cosine --by label --false-accept 0.1 --out out"
	for name, commands := range map[string][]string{
		"run":      {"run faces --split kfold:n=2 --project pca:dims=2,3 --fit nearest --select --out out"},
		"allpairs": {allPairs},
		"study":    {"study study.toml --out out"},
		"table":    {"run faces --split kfold:n=2 --fit nearest --name first", "table first --to out.tex"},
		"export":   {"export faces --project pixels --split kfold:n=2 --to out.npy"},
		"train":    {"train faces --fit lda --to out.model"},
		"enroll":   {"enroll faces.model --remove synthetic-3 --to out.model"},
		"predict":  {"predict faces.model faces --to out.csv"},
		"synth":    {"synth out --classes 2 --per-class 2 --size 12x14"},
	} {
		f.within(name, func(f folder) {
			used, command := f.with(inputs), commands[len(commands)-1]
			for _, command := range commands[:len(commands)-1] {
				used.runpipe(command)
			}
			before := used.contents()
			used.runpipe(command)
			users := map[string]string{}
			for path := range used.contents() {
				// Hidden files and a run's record are runpipe's own notes of what it wrote.
				if base := filepath.Base(path); strings.HasPrefix(path, "out") && base[0] != '.' && base != "run.record" {
					users[path] = "The user wrote " + path
				}
			}
			if len(users) == 0 {
				f.Fatal("the command wrote nothing")
			}
			maps.Copy(before, users)
			f.with(before).wantKept(command, inputs, users)

			// An experiment file that no longer describes the run would stop it before it met the other files.
			maps.DeleteFunc(users, func(path, _ string) bool { return filepath.Base(path) == "experiment.toml" })
			for _, path := range slices.Collect(maps.Keys(users)) {
				notes := filepath.Join(filepath.Dir(path), "notes.csv")
				users[notes] = "The user wrote " + notes
			}
			for _, next := range []string{command, "cache forget --label synthetic-1 --runs"} {
				for path := range users {
					users[path] = fmt.Sprint("The user wrote ", path, " before ", next)
					used.writeFile(path, users[path])
				}
				used.wantKept(next, inputs, users)
			}
			used.wantKept("cache gc --max-size 0", inputs, users)
		})
	}
}

func TestAStudyLeavesADatasetThatHasTheNameOfItsTable(t *testing.T) {
	f := newFolder(t)
	f.runpipe("synth faces --classes 4 --per-class 4 --size 12x14")
	f.runpipe("export faces --project pixels --to table.csv")
	f.writeFile("study.toml", strings.Replace(studyFile, `"faces"`, `"table.csv"`, 1))
	dataset := f.read("table.csv")
	f.refuses("study study.toml --out .", 1, "the study reads table.csv")
	if !slices.Equal(f.read("table.csv"), dataset) {
		f.Error("the study replaced its dataset")
	}
}

// spyScript fails if it is fitted to an image whose first row is white.
const spyScript = `
import numpy as np

class Spy:
    def fit(self, x, y):
        assert x[:, :12].min(axis=1).max() < 1, "saw a marked image"
        self.means = np.array([x[y == c].mean(0) for c in range(y.max() + 1)])
    def transform(self, x):
        return x
    def decision_function(self, x):
        return -np.linalg.norm(x[:, None] - self.means, axis=2)

transformer = classifier = Spy
`

func TestAScriptIsFittedToNoTestImage(t *testing.T) {
	f := scriptFolder(t)
	f.writeFile("spy.py", spyScript)
	for person := 1; person <= 6; person++ {
		image := f.read("faces/" + imagePath(person, 4))
		copy(image[len(image)-12*14:], strings.Repeat("\xff", 12))
		f.write("faces/"+imagePath(person, 4), image)
	}
	const spy = " --project python:path=spy.py --workers 1 "
	f.writeFile("study.toml", `methods = [{name = "Spy", fit = "python:path=spy.py"}]`)
	f.runpipe("run faces --split first:train=3 --fit python:path=spy.py --fit cosine --select --mirror --artifacts run" + spy)
	f.runpipe("export faces --split first:train=3 --to t.csv --artifacts export" + spy)
	f.runpipe("study study.toml --dataset faces --split first:train=3 --artifacts study" + spy)
	f.refuses("run faces --split kfold:n=2 --fit cosine"+spy, 1, "saw a marked image")
}

func TestEveryFormOfTableGivesTheSameTemplates(t *testing.T) {
	f := newFolder(t)
	f.runpipe("synth faces --classes 6 --per-class 6 --size 12x14")
	list := "path,template,media,quality\n"
	for i := range 36 { // Each template also has the first image of the next, within each half of a person's images.
		path := imagePath(1+i/6, 1+i%6)
		list += fmt.Sprintf("%s,%d,%d,%d\n", path, i, i/3, 1+i%4)
		if i%3 > 0 {
			list += fmt.Sprintf("%s,%d,%d,0.5\n", path, i-1, i/3)
		}
	}
	f.writeFile("templates.csv", list)
	const flags = " --meta templates.csv --template template:media=media:weight=quality --split kfold:n=2 --fit cosine --fit lda --by label"
	var want string
	for _, table := range []string{"t.arrow", "t.parquet", "t.csv", "t.npy"} {
		f.runpipe("export faces --project pixels --to " + table)
		got := f.report("run " + table + flags + " --false-accept 0.1 --artifacts for-" + table).figures
		want = cmp.Or(want, got)
		if got != want {
			f.Errorf("as %s:\n%s\nas Arrow:\n%s", table, got, want)
		}
	}
}
