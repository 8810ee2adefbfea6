package study_test

import (
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/runpipe/internal/testenv"
	"example.com/runpipe/pipeline"
	"example.com/runpipe/pipeline/runs"
	"example.com/runpipe/pipeline/study"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/synth"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// inFolderWithFaces moves the test to a folder that holds 20 people in "faces".
func inFolderWithFaces(t *testing.T) {
	t.Chdir(t.TempDir())
	o := synth.Options{Classes: 20, PerClass: 6, Size: stages.Size{Width: 23, Height: 28}, Seed: 3}
	must(t, synth.Write(t.Context(), "faces", o, nil))
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// conduct does the study of a text, into the folder "out".
func conduct(t *testing.T, text string, copies ...string) *study.Findings {
	t.Helper()
	must(t, os.WriteFile("study.toml", []byte("out = 'out'\n"+text), 0o600))
	s, err := study.Read("study.toml", copies...)
	must(t, err)
	outcomes, err := s.Evaluate(t.Context())
	must(t, err)
	found, err := s.Findings(t.Context(), outcomes)
	must(t, err)
	must(t, found.Write(t.Context(), "study"))
	return found
}

const paper = `
best-over = "dims"
against = "Ours <b>"
split = "first:train=3"
fit = "nearest"
datasets = [{name = "Gone", dataset = "nowhere"}, {name = "Faces, 3 & 3", dataset = "faces"}]
[[methods]]
name = "Fails"
project = "pixels"
fit = "lda:shrink=0"
[[methods]]
name = "Poor Жук"
project = "pca:dims=1"
[[methods]]
name = "Ours <b>"
project = "pca:dims=20..100..20"
`

func TestAStudy(t *testing.T) {
	inFolderWithFaces(t)
	found := conduct(t, paper)
	finished := func(c study.Cell) bool { return c.Error == "" || c.Accuracy != nil }
	if len(found.Cells) != 6 || slices.ContainsFunc(found.Cells[:4], finished) {
		t.Fatalf("want four failed cells and then two finished ones, got %+v", found.Cells)
	}
	if poor, ours := found.Cells[4], found.Cells[5]; !poor.Differs || ours.PValue != nil || poor.Dataset != "Faces, 3 & 3" {
		t.Errorf("want the first alone to be tested and to differ: %+v, %+v", poor, ours)
	}
	if text := read(t, "out/table.md"); !regexp.MustCompile(`Poor Жук \| failed \| [\d.]+\\\* \|`).MatchString(text) {
		t.Errorf("the table is\n%s", text)
	}
	// Sixty training images span 59 dimensions.
	if text := read(t, "out/figures/faces-3-3-dims.csv"); !strings.Contains(text, "Ours <b>,59,") || strings.Contains(text, ",60,") {
		t.Errorf("the curve should end at 59:\n%s", text)
	}
	if series := found.Figures[0].Lines.Series; !series[1].Level || series[2].Level {
		t.Errorf("only the method that sweeps nothing should be a level line: %+v", series)
	}
	page := read(t, "out/index.html")
	if strings.Contains(page, "Ours <b>") || !strings.Contains(page, "report.html") || !strings.Contains(page, "faces-3-3-det.pdf") {
		t.Errorf("the page is\n%s", page)
	}
	for _, link := range regexp.MustCompile(`(?:href|src)="([^:"]+)"`).FindAllStringSubmatch(page, -1) {
		path, err := url.PathUnescape(link[1])
		must(t, err)
		read(t, filepath.Join("out", path))
	}

	before := read(t, "out/figures/faces-3-3-cmc.pdf")
	conduct(t, paper)
	if read(t, "out/figures/faces-3-3-cmc.pdf") != before {
		t.Error("a repeat gives another PDF")
	}

	// Edit one method, mend another, and name a copy of the missing dataset.
	edited := strings.NewReplacer("20..100..20", "20", `"lda:shrink=0"`, `"nearest"`).Replace(paper)
	if steps := conduct(t, edited, "Gone=faces").Stages.Score; steps.Computed != 1 || steps.Why != "not in the cache: Fails on Gone" {
		t.Errorf("the score steps are %+v, and only the mended method's is new", steps)
	}
	if _, err := os.Stat("out/figures/faces-3-3-dims.pdf"); err == nil {
		t.Error("the figure of a sweep that has gone is still there")
	}
	named, err := runs.Find("artifacts", "Ours <b>")
	must(t, err)
	if len(named) != 1 || len(named[0].Results) != 1 {
		t.Errorf("the name stands for %d runs, want only its latest", len(named))
	}
}

// The selection always takes 20 dimensions over 1, so it must be tested as that cell is by compare.
func TestTheMarksComeFromTheTestOfCompare(t *testing.T) {
	inFolderWithFaces(t)
	cells := conduct(t, `dataset = "faces"
against = "base"
split = "kfold:n=3"
methods = [
	{name = "base", project = "eigenfaces:dims=6"},
	{name = "fixed", project = "eigenfaces:dims=20"},
	{name = "selected", project = "eigenfaces:dims=1,20", select = true},
]`).Cells
	a, err := runs.Open(cells[0].Out)
	must(t, err)
	b, err := runs.Open(cells[1].Out)
	must(t, err)
	compared, err := runs.Compare(t.Context(), a, b)
	must(t, err)
	for _, c := range cells[1:] {
		if want := compared.Cells[0].PValue; c.PValue == nil || *c.PValue != want || want == 1 {
			t.Errorf("%+v: want the p-value %g", c, want)
		}
	}
}

// A fails. Without a word, the missing mark would pass for no difference.
func TestTheTableSaysWhatItCouldNotTest(t *testing.T) {
	inFolderWithFaces(t)
	conduct(t, `dataset = "faces"
against = "A"
split = "first:train=3"
project = "pixels"
methods = [{name = "A", fit = "lda:shrink=0"}, {name = "B", fit = "nearest"}]`)
	if text := read(t, "out/table.md"); !strings.Contains(text, "Under faces, not every figure could be tested against A.") {
		t.Errorf("the table is\n%s", text)
	}
}

func TestMistakesAreRefusedBeforeAnyRun(t *testing.T) {
	t.Chdir(t.TempDir())
	const one = "\nmethods = [{name = 'A'}]"
	for text, want := range map[string]string{
		"":                                       "no [[methods]]",
		"[methods]\nname = 'A'":                  "start each with the line [[methods]]",
		"methods = [{fit = 'lda'}]":              "has no name",
		"methods = [{name = 'A'}, {name = 'A'}]": "rename one",
		"methods = [{name = 'A', fitt = 'lda'}]": `entry 1 of [[methods]]: there is no key "fitt"`,
		"methods = [{name = 'A', fit = 'ldo'}]":  "A on faces: --fit",
		"against = 'B'" + one:                    "the methods are A",
		"best_over = 'dims'" + one:               "no run has that setting",
		"metric = 'speed'" + one:                 "there is no figure",
	} {
		must(t, os.WriteFile("study.toml", []byte("dataset = 'faces'\n"+text), 0o600))
		s, err := study.Read("study.toml")
		if err == nil {
			err = s.Validate()
		}
		if !errors.As(err, new(*pipeline.UsageError)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestLaTeXTakesTheTableAndAFigure(t *testing.T) {
	pdflatex := testenv.Program(t, "pdflatex")
	inFolderWithFaces(t)
	conduct(t, paper)
	if pdf := read(t, "out/figures/faces-3-3-dims.pdf"); !strings.Contains(pdf, "/FontFile2") || len(pdf) > 100<<10 {
		t.Errorf("the figure, of %d bytes, should embed a part of its font", len(pdf))
	}
	must(t, os.WriteFile("paper.tex", []byte(`\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}
\input{out/table}

\includegraphics[width=\linewidth]{out/figures/faces-3-3-dims}
\end{document}`), 0o600))
	output, err := exec.CommandContext(t.Context(), pdflatex, "-interaction=nonstopmode", "-halt-on-error", "paper.tex").CombinedOutput()
	if err != nil || !strings.Contains(string(output), "Output written") {
		t.Errorf("%v\n%s", err, output)
	}
}
