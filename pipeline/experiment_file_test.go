package pipeline_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"example.com/runpipe/pipeline"
)

func readText(t *testing.T, dir, text string) (pipeline.Experiment, error) {
	t.Helper()
	path := filepath.Join(dir, "experiment.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return pipeline.ReadExperiment(path)
}

// formatOne is an experiment file as format 1 has it. Every later version must read it.
const formatOne = `format = 1
dataset = 'faces'
crop = '20x24+1+2'
size = ['12x14', 'native']
exclude = '*Ambient*'
label = '^(\d+)'
min-per-class = 3
skip-bad = true
prep = ['gamma+equalize']
mirror = false
project = ['table:path=mine.arrow:weight=2+lbp', 'table:path=a+b.arrow']
fit = ['lda:dims=1..3']
split = ['file:path=folds.csv']
keep-duplicates = true
select = true
`

func TestExperimentFilesReadAsPeopleSaveThem(t *testing.T) {
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	want := pipeline.Experiment{
		Dataset: in("faces"), Crop: "20x24+1+2", Size: []string{"12x14", "native"}, Exclude: []string{"*Ambient*"}, Label: `^(\d+)`,
		MinPerClass: 3, SkipBad: true, Prep: []string{"gamma+equalize"}, Fit: []string{"lda:dims=1..3"},
		Project: []string{"table:path=" + in("mine.arrow") + ":weight=2+lbp", "table:path=" + in("a+b.arrow")},
		Split:   []string{"file:path=" + in("folds.csv")}, KeepDuplicates: true, Select: true,
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(formatOne)
	var written bytes.Buffer
	if err := want.WriteTOML(&written); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"plain": formatOne, "BOM": "\uFEFF" + formatOne, "UTF-16": utf16, "CRLF": strings.ReplaceAll(formatOne, "\n", "\r\n"),
		"underscores": strings.ReplaceAll(formatOne, "skip-bad", "skip_bad"), "our own": written.String(),
	} {
		got, err := readText(t, dir, text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestAnExperimentFileKeepsTheDefaultsOfItsDay(t *testing.T) {
	const settings = "dataset = 'f'\nproject = 'meansvd+lbp'\nfit = ['msd:multi=ovo', 'msd:c=1', 'lda']\nsplit = 'kfold'\n"
	for _, defaults := range []string{
		"defaults = ['kfold:seed=7:shuffle=true', 'meansvd:keep=diagonal:weight=1', 'msd:c=3', 'lda:shrink=auto']",
		"\n# The keys that the SPECs leave out had these defaults:\n" +
			"#   kfold:seed=7:shuffle=true\n#   meansvd:keep=diagonal:weight=1\n#   msd:c=3\n",
		"\r\n# The keys that the SPECs leave out had these defaults:\r\n#   kfold:seed=7\r\n#   meansvd:keep=diagonal\r\n#   msd:c=3\r\n" +
			"# Try lda:shrink=0.5 next, or\r\n#   lda:rule=mean\r\n",
	} {
		e, err := readText(t, t.TempDir(), settings+defaults)
		got := slices.Concat(e.Split, e.Project, e.Fit)
		want := []string{"kfold:seed=7", "meansvd:keep=diagonal+lbp", "msd:multi=ovo:c=3", "msd:c=1", "lda"}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestBadExperimentFilesSayWhatToChange(t *testing.T) {
	for text, want := range map[string]string{
		"fit = 'lda'":                   "names no dataset",
		"dataset = 'f'\nfits = 'lda'":   `did you mean "fit"?`,
		"dataset = 'f'\nselect = 'yes'": "true or false",
		"dataset = 'f'\nselect = ''":    `select must be true or false, not ""`,
		"dataset = 'f'\nfit = [1]":      "in quotes",
		"dataset = 'f'\nfit = lda":      "line 2",
		"format = 2\nnew = true":        "upgrade runpipe",
	} {
		if _, err := readText(t, t.TempDir(), text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v; want it to say %q", text, err, want)
		}
	}
}
