package runs_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/runpipe/pipeline"
	"example.com/runpipe/pipeline/internal/runfiles"
	"example.com/runpipe/pipeline/runs"
)

func compare(t *testing.T, a, b *runs.Run) *runs.Comparison {
	t.Helper()
	c, err := runs.Compare(t.Context(), a, b)
	must(t, err)
	return c
}

// inClips moves each person's images into two subfolders.
func inClips(t *testing.T, e *pipeline.Experiment) {
	files, _ := filepath.Glob(filepath.Join(e.Dataset, "*", "*.pgm"))
	for i, file := range files {
		clip := filepath.Join(filepath.Dir(file), fmt.Sprint("clip", i%5/3))
		must(t, os.MkdirAll(clip, 0o700))
		must(t, os.Rename(file, filepath.Join(clip, filepath.Base(file))))
	}
}

// withPairs lists each image with its person's next one, and with the next person's.
func withPairs(t *testing.T, e *pipeline.Experiment) {
	list := "path1,path2,same,fold\n"
	for person := 1; person <= 8; person++ {
		for n := 1; n < 5; n++ {
			row := "synthetic-%d/%d.pgm,synthetic-%d/%d.pgm,%v,%d\n"
			list += fmt.Sprintf(row, person, n, person, n+1, true, (person-1)/2)
			list += fmt.Sprintf(row, person, n, (person-1)^1+1, n, false, (person-1)/2)
		}
	}
	path := filepath.Join(t.TempDir(), "pairs.csv")
	must(t, os.WriteFile(path, []byte(list), 0o600))
	e.Split = []string{"pairs:path=" + path}
}

// Two cells, compared from the folders of separate runs, must come out as they do side by side in one run.
func TestCompareAgreesWithARunOfBothCells(t *testing.T) {
	split := func(spec string) func(*testing.T, *pipeline.Experiment) {
		return func(_ *testing.T, e *pipeline.Experiment) { e.Split = []string{spec} }
	}
	for name, prepare := range map[string]func(*testing.T, *pipeline.Experiment){
		"folds": split("kfold"), "repeats": split("random:train=2"), "strangers": split("openset"), "galleries": split("disjoint:n=2"),
		"clips": inClips, "pairs": withPairs,
	} {
		t.Run(name, func(t *testing.T) {
			e := faces(t)
			prepare(t, &e)
			e.Fit = []string{"lda:dims=1", "lda"}
			_, both := run(t, e)
			e.Fit = []string{"lda:dims=1"}
			a, _ := run(t, e)
			e.Fit = []string{"lda"}
			b, _ := run(t, e)

			c := compare(t, a, b)
			got, weak, strong := c.Cells[0], both.Cells[0], both.Cells[1]
			p := weak.PValue
			if p == nil {
				p = strong.PValue
			}
			if got.A != weak.Accuracy || got.B != strong.Accuracy || math.Abs(got.PValue-*p) > 1e-12 || got.Gained == 0 || got.Moved != 0 {
				t.Errorf("got %+v, want %v and %v with p = %v", got, weak.Accuracy, strong.Accuracy, *p)
			}
			wantEqual(t, c.Settings, []runs.SettingChange{{Key: "fit", A: "lda:dims=1", B: "lda"}})
			wantEqual(t, c.Data.Unexplained, false)
		})
	}
}

// The folder is as the first release wrote it, less its report, and with another path for the dataset.
func TestARunOfTheFirstReleaseIsRead(t *testing.T) {
	old, e := open(t, "testdata/first-release"), faces(t)
	wantEqual(t, old.Dataset, "faces")
	e.Fit = []string{"lda:shrink=auto", "ridge"}
	now, _ := run(t, e)
	c := compare(t, old, now)
	if got := c.Cells; len(got) != 1 || got[0].Common != 40 || got[0].A != old.Results[1].Accuracy ||
		got[0].Gained+got[0].Lost+got[0].Moved != 0 {
		t.Errorf("got %+v", got)
	}
	wantEqual(t, c.OnlyA[0].Fit+" "+c.OnlyB[0].Fit, "nearest ridge")
	wantEqual(t, c.Settings[0].Key+" "+c.Settings[1].Key, "dataset fit")
	wantEqual(t, len(c.Settings), 2)
}

func TestCompareSaysHowTheDataChanged(t *testing.T) {
	e := faces(t)
	image := func(name string) string { return filepath.Join(e.Dataset, "synthetic-"+name+".pgm") }
	a, _ := run(t, e)

	data, err := os.ReadFile(image("1/1"))
	must(t, err)
	data[len(data)-1] ^= 1
	must(t, os.WriteFile(image("1/1"), data, 0o600))
	b, _ := run(t, e)
	wantEqual(t, compare(t, a, b).Data, runs.DataChange{OnlyA: []string{}, OnlyB: []string{}, Relabelled: []string{}, Unexplained: true})

	must(t, os.Rename(image("1/2"), image("2/6")))
	b, _ = run(t, e)
	c := compare(t, a, b)
	wantEqual(t, c.Data,
		runs.DataChange{OnlyA: []string{"synthetic-1/2.pgm"}, OnlyB: []string{"synthetic-2/6.pgm"}, Relabelled: []string{}})
	if c.Cells[0].Common != 39 || c.Cells[0].Moved == 0 {
		t.Errorf("got %+v", c.Cells[0])
	}

	e.Label = `-(\d)`
	relabelled, _ := run(t, e)
	wantEqual(t, len(compare(t, b, relabelled).Data.Relabelled), 40)
}

func TestImagesTestedUnequallyOftenAreWeighedAlike(t *testing.T) {
	e := faces(t)
	e.Fit = []string{"lda:dims=2"}
	a, _ := run(t, e)
	e.Split = []string{"random:train=3:repeats=20"}
	b, _ := run(t, e)
	there, back := compare(t, a, b).Cells[0], compare(t, b, a).Cells[0]
	if there.A != a.Results[0].Accuracy || math.Abs(there.B-back.A) > 1e-12 || there.Gained != back.Lost || there.PValue != back.PValue ||
		there.Moved != 40 {
		t.Errorf("got %+v, and the other way round %+v", there, back)
	}
}

func TestASplitFileMatchesFromAnyFolder(t *testing.T) {
	e := faces(t)
	withPairs(t, &e)
	pairs := strings.TrimPrefix(e.Split[0], "pairs:path=")
	e.Split = append(e.Split, "kfold")
	a, _ := run(t, e)
	t.Chdir(filepath.Dir(pairs))
	e.Split, e.Name = []string{"kfold:n=5", "pairs:path=pairs.csv"}, "from its folder"
	b, _ := run(t, e)
	if c := compare(t, a, b); len(c.Cells) != 4 || c.Cells[0].Common != 40 || c.Cells[3].Common != 64 {
		t.Errorf("got %+v", c.Cells)
	}
}

func TestACellThatARunHasTwiceCountsOnce(t *testing.T) {
	e := faces(t)
	once, _ := run(t, e)
	e.Size = []string{"native", "12x14"}
	twice, _ := run(t, e)
	if got := compare(t, once, twice).Cells[1]; got.Common != 40 || got.Moved != 0 || got.B != once.Results[1].Accuracy {
		t.Errorf("got %+v", got)
	}
	wantEqual(t, len(tableOf(t, "", once, twice).Columns), 1)
}

func TestWhatCannotBeComparedIsRefused(t *testing.T) {
	e := faces(t)
	e.Train, e.Test = `[123]\.pgm`, `4\.pgm`
	a, _ := run(t, e)
	e.Test = `5\.pgm`
	b, _ := run(t, e)
	_, err := runs.Compare(t.Context(), a, b)
	wantError(t, err, "no image was tested in both")

	e.Fit = []string{"ridge"}
	b, _ = run(t, e)
	_, err = runs.Compare(t.Context(), a, b)
	wantError(t, err, "no cell in common")

	predictions := filepath.Join(a.Folder, "predictions.arrow")
	must(t, os.Truncate(predictions, 500))
	_, err = runs.Compare(t.Context(), a, a)
	wantError(t, err, predictions+" is not as runpipe wrote it")
	must(t, os.Remove(filepath.Join(a.Folder, runfiles.RecordFile))) // as in the folder of an earlier release
	_, err = runs.Compare(t.Context(), open(t, a.Folder), b)
	wantError(t, err, "cannot read "+predictions)

	for _, text := range []string{"", "split;accuracy\nloo;0,5", "split,accuracy\nloo,95%", "split,accuracy\nloo,95"} {
		must(t, os.WriteFile(filepath.Join(a.Folder, "results.csv"), []byte(text), 0o600))
		_, err = runs.Open(a.Folder)
		wantError(t, err, "is not as runpipe wrote it")
	}
	_, err = runs.Open(e.Dataset)
	wantError(t, err, "is not the folder of a finished run")
}

func TestFilesSavedOnWindowsReadTheSame(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"results.csv", "experiment.toml"} {
		data, err := os.ReadFile(filepath.Join("testdata/first-release", name))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, name), []byte("\ufeff"+strings.ReplaceAll(string(data), "\n", "\r\n")), 0o600))
	}
	wantEqual(t, open(t, dir).Results, open(t, "testdata/first-release").Results)
}

func TestADropIsExact(t *testing.T) {
	wantEqual(t, runs.CellChange{A: 0.98, B: 0.97}.Drop(), 1)
}
