package pipeline

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/stages"
)

// Property checks are seeded and few. Their flags, as in -rapid.seed=0 -rapid.checks=1000, search further.
func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "12", "rapid.steps": "12", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

func TestAfterAnyEditsTheCachedRunEqualsAFreshOne(t *testing.T) {
	t.Parallel()
	newDir := t.TempDir
	rapid.Check(t, func(t *rapid.T) {
		e := Experiment{
			Dataset: writePatterns(t, filepath.Join(newDir(), "faces"), patternSize, 3, 6), Artifacts: newDir(), SkipBad: true,
			Split: []string{"kfold:n=2"}, Project: []string{"meansvd:k=3"}, Fit: []string{"lda"},
		}
		t.Repeat(map[string]func(*rapid.T){
			"edit the dataset":  func(t *rapid.T) { editDataset(t, e.Dataset) },
			"edit a setting":    func(t *rapid.T) { editSetting(t, &e) },
			"edit the grid":     func(t *rapid.T) { editGrid(t, &e) },
			"edit the grid too": func(t *rapid.T) { editGrid(t, &e) },
			"trim the cache": func(t *rapid.T) {
				_, err := store.Collect(e.Artifacts, store.Policy{MaxBytes: new(rapid.Int64Range(0, 100<<10).Draw(t, "bytes"))})
				must(t, err)
			},
			"": func(t *rapid.T) {
				fresh := e
				fresh.Artifacts, fresh.Workers = newDir(), 1
				e.Workers = rapid.IntRange(1, 4).Draw(t, "workers")
				cached := tryRun(t.Context(), e, plan.Access{Streamed: rapid.Bool().Draw(t, "streamed")})
				cached.mustEqual(t, tryRun(t.Context(), fresh, plan.Access{}), fmt.Sprint(config.Flags(config.Experiment(e))))
			},
		})
	})
}

func editDataset(t *rapid.T, dir string) {
	paths, err := filepath.Glob(filepath.Join(dir, "*", "*.pgm"))
	must(t, err)
	path := rapid.SampledFrom(paths).Draw(t, "image")
	data, err := os.ReadFile(path)
	must(t, err)
	class, n := rapid.IntRange(0, 3).Draw(t, "class"), rapid.IntRange(0, 9).Draw(t, "n")
	other := filepath.Join(dir, fmt.Sprintf("c%d/%d.pgm", class, n))
	must(t, os.MkdirAll(filepath.Dir(other), 0o700))
	switch rapid.SampledFrom([]string{"pixel", "write", "remove", "move", "copy", "litter", "break", "odd size"}).Draw(t, "edit") {
	case "pixel":
		info, err := os.Stat(path)
		must(t, err)
		data[len(data)-1-n] ^= 0x40
		must(t, os.WriteFile(path, data, 0o600))
		must(t, os.Chtimes(path, info.ModTime(), info.ModTime()))
	case "write":
		writePGM(t, other, pattern(patternSize, class, n+10))
	case "remove":
		must(t, os.Remove(path))
	case "move":
		must(t, os.Rename(path, other))
	case "copy":
		must(t, os.WriteFile(other, data, 0o600))
	case "litter":
		must(t, os.WriteFile(other+".txt", []byte("a note"), 0o600))
	case "break":
		must(t, os.WriteFile(path, data[:min(len(data), 20)], 0o600))
	case "odd size":
		writePGM(t, other, pattern(stages.Size{Width: 13, Height: 15}, class, n))
	}
}

func someOf(t *rapid.T, values ...string) []string {
	return rapid.SliceOfNDistinct(rapid.SampledFrom(values), 1, 2, rapid.ID).Draw(t, "values")
}

func editGrid(t *rapid.T, e *Experiment) {
	if rapid.Bool().Draw(t, "project") {
		e.Project = someOf(t, "meansvd:k=3", "meansvd:k=2,4", "meansvd:k=3:keep=diagonal", "pixels", "singular:k=4", "pca", "pca:dims=2,3",
			"fisherfaces", "pca:dims=3+singular:k=4", "pca:dims=3+singular:k=4:weight=2", "lbp:across=2:down=2:radius=1",
			"pixels+singular:k=4")
		return
	}
	e.Fit = someOf(t, "lda", "lda:dims=1,2", "lda:shrink=0,0.5", "lda:rule=mean:metric=cosine", "nearest", "nearest:rule=mean",
		"ridge", "msd", "msd:multi=ovo", "flmc", "flmc:eta=0,1", "flmc:multi=ovr,dag", "flmc:scatter=pooled",
		"svm", "svm:kernel=rbf:cost=1,10", "classsvd:dims=2,3", "cosine", "flmc:shortlist=2")
}

func editSetting(t *rapid.T, e *Experiment) {
	oneOf := func(values ...string) string { return rapid.SampledFrom(values).Draw(t, "value") }
	rapid.SampledFrom([]func(){
		func() { e.Size = someOf(t, "native", "12x14", "8x9") },
		func() { e.Crop = oneOf("", "10x12+0+0", "10x12+1+2") },
		func() { e.Prep = someOf(t, "none", "gamma", "gamma:power=0.5", "equalize+gamma") },
		func() {
			e.Split = someOf(t, "kfold:n=2", "kfold:n=2:seed=2", "first:train=3", "random:train=3:repeats=2", "openset:n=3",
				"loo", "allpairs", "allpairs:n=2")
		},
		func() { e.FalseAccept = someOf(t, "0.1", "0.5,0.05") },
		func() { e.Tag, e.By = []string{`shot=/(\d)`}, someOf(t, "label", "shot", "label,shot") },
		func() { e.Exclude = someOf(t, "0.pgm", "c1/1.pgm", "c3/*") },
		func() { e.Label = oneOf("", `^(c\d)/`, `/(\d)\.`) },
		func() { e.MinPerClass = rapid.IntRange(2, 6).Draw(t, "min") },
		func() { e.SkipBad = !e.SkipBad },
		func() { e.Mirror = !e.Mirror },
		func() { e.Select = !e.Select },
		func() { e.KeepDuplicates = !e.KeepDuplicates },
	}).Draw(t, "setting")()
}

func TestATestImageHasNoPartInAnyModel(t *testing.T) {
	t.Parallel()
	e := smallExperiment(t)
	e.Split, e.Prep, e.Mirror = []string{"first:train=3"}, []string{"none", "tantriggs"}, true
	e.Project = []string{"meansvd:k=3", "pca", "fisherfaces", "pixels", "singular:k=4", "pca:dims=3+singular:k=4"}
	e.Fit = []string{"lda", "flmc", "msd", "ridge", "svm:kernel=rbf", "flmc:shortlist=2"}
	// learned returns each cell's bases and model as the cache holds them.
	learned := func() (cells [][]byte) {
		goodRun(t, e)
		r := startPlan(t, e)
		for _, c := range r.Grid.Cells() {
			m, err := r.CellSteps(c, r.Folds()[0]).Fitted(t.Context())
			must(t, err)
			data := plan.AppendLearned(nil, m.Model.Notes, m.Model.Weights)
			for _, basis := range m.Features.Bases {
				data = append(data, plan.AppendLearned(nil, basis.Notes, basis.Weights)...)
			}
			cells = append(cells, data)
		}
		return cells
	}
	before := learned()
	writePGM(t, filepath.Join(e.Dataset, "c0", "3.pgm"), pattern(patternSize, 9, 9))
	afterTest := learned()
	writePGM(t, filepath.Join(e.Dataset, "c0", "0.pgm"), pattern(patternSize, 8, 8))
	afterTraining := learned()
	for i, result := range goodRun(t, e).Cells {
		if !bytes.Equal(before[i], afterTest[i]) {
			t.Errorf("%+v learned from a test image", result.Cell)
		}
		if bytes.Equal(before[i], afterTraining[i]) {
			t.Errorf("%+v learned nothing from a training image", result.Cell)
		}
	}
}
