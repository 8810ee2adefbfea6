package forget

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/runpipe/internal/raw"
	"example.com/runpipe/pipeline"
	"example.com/runpipe/pipeline/internal/runfiles"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/project"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// released unpacks a dataset, faces, of zelda, ann, "ann lee" and bob, and the artifacts that the first release left after
// three runs on it. In old-untested, zelda only trained. In old-without, her folder was not in the dataset.
func released(t *testing.T) (faces, artifacts string) {
	t.Helper()
	archive, err := zip.OpenReader("testdata/first-release.zip")
	must(t, err)
	defer archive.Close()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, archive))
	return filepath.Join(dir, "faces"), filepath.Join(dir, "artifacts")
}

func run(t *testing.T, e pipeline.Experiment) *pipeline.Results {
	t.Helper()
	results, err := pipeline.Run(t.Context(), e)
	must(t, err)
	return results
}

// filesUnder returns the content of every file, by its path.
func filesUnder(t *testing.T, dir string) map[string][]byte {
	t.Helper()
	files := map[string][]byte{}
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path], err = os.ReadFile(path)
		}
		return err
	}))
	return files
}

// bytesOf returns a person's name, and the pixels and the singular values of each of their images.
func bytesOf(t *testing.T, faces, person string) map[string][]byte {
	t.Helper()
	found := map[string][]byte{"the name": []byte(person)}
	chains, err := project.Parse("singular:k=4")
	must(t, err)
	for path, data := range filesUnder(t, filepath.Join(faces, person)) {
		image, _ := load.Decode(data, nil)
		features, err := (&project.Basis{Spec: chains[0][0]}).Apply(t.Context(), stages.FromImages(stages.ImageList{image}), nil, []int{0})
		must(t, err)
		found["the pixels of "+path], found["the features of "+path] = image.Pix, raw.Bytes(features.Row(0))
	}
	return found
}

func holders(files map[string][]byte, text []byte) (paths []string) {
	for path, data := range files {
		if bytes.Contains(data, text) || strings.Contains(path, string(text)) {
			paths = append(paths, path)
		}
	}
	return paths
}

func TestNothingOfAForgottenPersonIsLeft(t *testing.T) {
	faces, artifacts := released(t)
	e := pipeline.Experiment{
		Dataset: faces, Artifacts: artifacts, Split: []string{"kfold:n=2"}, Project: []string{"singular:k=4", "meansvd:k=2"}, Fit: []string{"lda"},
	}
	excluding, relabelled, untested := e, e, e
	excluding.Exclude, relabelled.Label = []string{"zelda"}, `(\d)\.pgm`
	untested.Split, untested.Train, untested.Test = nil, `zelda|[12]\.pgm`, `(ann|ann lee|bob)/[34]`
	for _, e := range []pipeline.Experiment{e, relabelled, untested} {
		run(t, e)
	}
	hers, learnedFromHer := bytesOf(t, faces, "zelda"), filesUnder(t, artifacts)
	run(t, excluding)
	for what, text := range hers {
		if len(holders(learnedFromHer, text)) == 0 {
			t.Fatalf("%s was never stored, so the search would prove nothing", what)
		}
	}
	must(t, os.RemoveAll(filepath.Join(faces, "zelda")))
	latest := run(t, e)

	found, err := Forget(t.Context(), artifacts, Options{Labels: []string{"zelda"}})
	if must(t, err); len(found.Runs) != 6 || len(found.Others) != 0 {
		t.Errorf("got %+v; want four new runs and two old ones", found)
	}
	for _, trace := range found.Runs {
		if _, err := os.Stat(trace.Path); err != nil {
			t.Errorf("%s was removed without --runs", trace.Path)
		}
	}
	_, err = Forget(t.Context(), artifacts, Options{Labels: []string{"zelda"}, Runs: true})
	must(t, err)

	after := filesUnder(t, artifacts)
	for what, text := range hers {
		if paths := holders(after, text); len(paths) > 0 {
			t.Errorf("%s is still in %q", what, paths)
		}
	}
	for path := range learnedFromHer {
		if strings.HasPrefix(filepath.Base(path), "fit.") && after[path] != nil {
			t.Errorf("the models in %s are still there", path)
		}
	}
	for _, kept := range []string{filepath.Join(latest.Out, "report.html"), "old-without/report.html"} {
		if len(holders(after, []byte(filepath.FromSlash(kept)))) == 0 {
			t.Errorf("%s does not hold her, and is gone", kept)
		}
	}
	if s := run(t, e).Stages; s.Load.Computed+s.Project.Computed+s.Fit.Computed+s.Score.Computed > 0 {
		t.Errorf("the other people's steps were lost: %+v", s)
	}
	if found, err := Forget(t.Context(), artifacts, Options{Labels: []string{"zelda"}}); err != nil || len(found.Runs) > 0 {
		t.Errorf("a repeat found %+v, %v", found, err)
	}
}

func TestAnOldRunThatLeftSomeoneUntestedLosesOnlyItsReport(t *testing.T) {
	_, artifacts := released(t)
	found, err := Forget(t.Context(), artifacts, Options{Labels: []string{"7"}, Runs: true})
	must(t, err)
	folder := filepath.Join(artifacts, "runs", "old-untested")
	if len(found.Runs) != 1 || len(filesIn(folder, runfiles.Report)) > 0 || len(filesIn(folder, "results.csv", "predictions.arrow")) != 2 {
		t.Errorf("got %+v, leaving %q", found, filesIn(folder, "*"))
	}
}

func TestOnlyWhatRunpipeWroteIsRemoved(t *testing.T) {
	faces, _ := released(t)
	artifacts, out := filepath.Join(t.TempDir(), "artifacts"), t.TempDir()
	run(t, pipeline.Experiment{Dataset: faces, Artifacts: artifacts, Out: out, Split: []string{"kfold:n=2"}, Fit: []string{"lda"}})
	job := filepath.Join(artifacts, "jobs", "0123", "1")
	must(t, os.MkdirAll(job, 0o700))
	mine := []string{filepath.Join(out, "notes.txt"), filepath.Join(out, "figures", "mine.png"), filepath.Join(artifacts, "features.csv")}
	for _, path := range append(mine, filepath.Join(job, runfiles.Experiment), filepath.Join(job, "load-0.log")) {
		must(t, os.WriteFile(path, []byte("path,label\nzelda/1.pgm,zelda\n"), 0o600))
	}
	found, err := Forget(t.Context(), artifacts, Options{Labels: []string{"zelda"}, Runs: true})
	if must(t, err); len(found.Runs) != 2 || len(found.Others) != 1 || found.Others[0].Path != mine[2] {
		t.Errorf("got %+v", found)
	}
	left := slices.Concat(holders(filesUnder(t, out), nil), holders(filesUnder(t, artifacts), []byte("zelda")))
	if slices.Sort(left); !slices.Equal(left, slices.Sorted(slices.Values(append(mine, filepath.Join(out, ".gitignore"))))) {
		t.Errorf("the files left are %q", left)
	}
}

func TestALabelIsNotTakenForAnother(t *testing.T) {
	for _, c := range []struct {
		label, file, text string
		named             bool
	}{
		{"s1", "a.log", "1 bad file:\n  s1/3.pgm: cut short", true},
		{"s1", "a.log", "(first: train/s1/3.pgm)", true},
		{"s1", "a.log", "never tested: s2, s1\n", true},
		{"s1", "a.log", "(first: s10/3.pgm, xs1/3.pgm)", false},
		{"Ann", "a.html", "<td>Mary Ann/1.jpg</td><td>Ann Lee/1.jpg</td><td>Ann_Lee_0001.jpg</td>", false},
		{"Ann", "a.html", "<td>Ann_0001.jpg</td>", true},
		{"O'Neil", "a.html", "<td>O&#39;Neil/1.jpg</td>", true},
		{"s1", "a.html", `<img src="data:image/png;base64,iVB/s1/Rw0=">`, false},
		{"alice", "a.toml", "dataset = '/home/alice/faces'", false},
		{"alice", "a.toml", "exclude = ['bob', 'alice']", true},
		{"7", "a.html", `<td>7</td><td>7/10</td><td>s2/7.pgm</td><p width="7">`, false},
		{"7", "a.html", "<td>7/2.png</td>", true},
		{"7", "a.toml", "exclude = ['7']", true},
	} {
		path := filepath.Join(t.TempDir(), c.file)
		must(t, os.WriteFile(path, []byte(c.text), 0o600))
		if named, err := newPeople([]string{c.label}).inText(path); err != nil || named != c.named {
			t.Errorf("%q in %q: %v, %v", c.label, c.text, named, err)
		}
	}
}
