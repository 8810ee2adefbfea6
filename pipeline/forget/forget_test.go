package forget

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"maps"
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
		Dataset: faces, Artifacts: artifacts, Split: []string{"kfold:n=2"},
		Project: []string{"singular:k=4", "meansvd:k=2"}, Fit: []string{"lda"},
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
	must(t, err)
	if len(found.Runs) != 5 || len(found.Others) != 0 || len(found.Unsure) != 2 {
		t.Errorf("got %+v; want four new runs and an old one, and doubt of the two old ones that did not test her", found)
	}
	for _, trace := range found.Runs {
		if _, err := os.Stat(trace.Path); err != nil {
			t.Errorf("%s was removed without --runs", trace.Path)
		}
	}
	_, err = Forget(t.Context(), artifacts, Options{Labels: []string{"zelda"}, Runs: true})
	must(t, err)

	must(t, os.RemoveAll(filepath.Join(artifacts, "runs", "old-untested"))) // as the user would, having checked it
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

func forgetRuns(t *testing.T, artifacts, label string) *Outcome {
	t.Helper()
	found, err := Forget(t.Context(), artifacts, Options{Labels: []string{label}, Runs: true})
	must(t, err)
	return found
}

// small returns an experiment on a new copy of the released faces, with artifacts and an --out folder of its own.
func small(t *testing.T) pipeline.Experiment {
	faces, _ := released(t)
	return pipeline.Experiment{
		Dataset: faces, Artifacts: filepath.Join(t.TempDir(), "artifacts"), Out: t.TempDir(),
		Split: []string{"kfold:n=2"}, Fit: []string{"lda"},
	}
}

func TestARunWithoutARecordIsListedAndLeft(t *testing.T) {
	_, artifacts := released(t)
	before := filesUnder(t, filepath.Join(artifacts, "runs"))
	found := forgetRuns(t, artifacts, "7")
	if len(found.Runs) != 0 || len(found.Unsure) != 3 || !slices.Equal(found.Unknown, []string{"7"}) {
		t.Errorf("got %+v", found)
	}
	if !maps.EqualFunc(before, filesUnder(t, filepath.Join(artifacts, "runs")), bytes.Equal) {
		t.Error("the runs have changed")
	}
}

func TestOnlyWhatRunpipeWroteIsRemoved(t *testing.T) {
	e := small(t)
	run(t, e)
	job := filepath.Join(e.Artifacts, "jobs", "0123", "1")
	must(t, os.MkdirAll(job, 0o700))
	mine := []string{filepath.Join(e.Artifacts, "features.csv"), filepath.Join(job, "load-0.log")}
	for _, name := range []string{"notes.txt", "figures/mine.svg", runfiles.Selected, runfiles.Pairs, runfiles.Report} {
		mine = append(mine, filepath.Join(e.Out, name))
	}
	for _, path := range mine {
		must(t, os.WriteFile(path, []byte("path,label\nzelda/1.pgm,zelda\n"), 0o600))
	}
	found := forgetRuns(t, e.Artifacts, "zelda")
	if len(found.Runs) != 1 || len(found.Others) != 1 || found.Others[0].Path != mine[0] || len(found.Unsure) != 2 {
		t.Errorf("got %+v; want the run, the table, and doubt of the log and the changed report", found)
	}
	left := slices.Concat(holders(filesUnder(t, e.Out), nil), holders(filesUnder(t, e.Artifacts), []byte("zelda")))
	want := append(mine, filepath.Join(e.Out, ".gitignore"))
	if !slices.Equal(slices.Sorted(slices.Values(left)), slices.Sorted(slices.Values(want))) {
		t.Errorf("the files left are %q", left)
	}
}

func TestALabelIsNotTakenForASettingOrForAnotherLabel(t *testing.T) {
	e := small(t)
	must(t, os.Rename(filepath.Join(e.Dataset, "bob"), filepath.Join(e.Dataset, "bob_2")))
	run(t, e)
	for _, label := range []string{"lda", "bob", "faces", "1"} {
		found := forgetRuns(t, e.Artifacts, label)
		if len(found.Runs)+len(found.Unsure) > 0 || !slices.Equal(found.Unknown, []string{label}) {
			t.Errorf("%s: got %+v", label, found)
		}
	}
}

func TestARunThatHadThePersonUnderAnEarlierLabelGoes(t *testing.T) {
	e := small(t)
	run(t, e)
	hers := bytesOf(t, e.Dataset, "zelda")
	must(t, os.Rename(filepath.Join(e.Dataset, "zelda"), filepath.Join(e.Dataset, "zoe")))
	must(t, os.Remove(filepath.Join(e.Dataset, "zoe", "1.pgm")))
	_, err := pipeline.Train(t.Context(), pipeline.Experiment{Dataset: e.Dataset, Artifacts: e.Artifacts}, 0)
	must(t, err)

	// Only the cache knows the new label, and the first command empties it.
	_, err = Forget(t.Context(), e.Artifacts, Options{Labels: []string{"zoe"}})
	must(t, err)
	if found := forgetRuns(t, e.Artifacts, "zoe"); len(found.Runs) != 1 || len(filesIn(e.Out, "*")) > 0 {
		t.Errorf("got %+v, leaving %q", found, filesIn(e.Out, "*"))
	}
	for what, text := range hers {
		if paths := holders(filesUnder(t, e.Artifacts), text); len(paths) > 0 {
			t.Errorf("%s is still in %q", what, paths)
		}
	}
}
