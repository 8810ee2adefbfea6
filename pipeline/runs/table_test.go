package runs_test

import (
	"bytes"
	"encoding/csv"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/runpipe/internal/testenv"
	"example.com/runpipe/pipeline/runs"
)

func tableOf(t *testing.T, bestOver string, all ...*runs.Run) *runs.Table {
	t.Helper()
	table, err := runs.NewTable(all, strings.Fields(bestOver))
	must(t, err)
	return table
}

func textOf(t *testing.T, write func(io.Writer) error) string {
	var text strings.Builder
	must(t, write(&text))
	return text.String()
}

func paperTable(t *testing.T) *runs.Table {
	return tableOf(t, "dims",
		written(t, "Pixels", "/data/orl.zip", "file:path=splits/2Train,pixels,nearest,0.669,0.035", "loo,pixels,nearest,0.975,0"),
		written(t, "Pixels", "/data/yale", "loo,pixels,nearest,,"),
		written(t, "PCA", "/data/orl.zip",
			"file:path=/data/splits/2Train,pca:dims=10,nearest,0.6,0.03", "file:path=/data/splits/2Train,pca:dims=28,nearest,0.7549,0.034",
			"loo,pca:dims=10,nearest,0.9752,0", "loo,pca:dims=28,nearest,0.9,0"),
		written(t, "", "/data/yale", "loo,lbp,lda:dims=3,0.5,0.1", "loo,lbp,msd,0.25,0.1"),
	)
}

func TestTheFormatsOfATable(t *testing.T) {
	table := paperTable(t)
	wantEqual(t, textOf(t, table.WriteMarkdown), `| method | orl, 2Train | orl, loo | yale, loo |
| --- | ---: | ---: | ---: |
| Pixels | 66.9 ± 3.5 | **97.5** | failed |
| PCA | **75.5 ± 3.4 (28)**† | **97.5 (10)**† |  |
| lbp, lda |  |  | **50.0 ± 10.0** |
| lbp, msd |  |  | 25.0 ± 10.0 |

Accuracy in per cent, ± the standard deviation over the folds.

† At the best dims, in brackets, chosen on the test images.
`)
	const deviation = "Accuracy in per cent, ± the standard deviation over the folds."
	lines, err := csv.NewReader(strings.NewReader(textOf(t, table.WriteCSV))).ReadAll()
	must(t, err)
	wantEqual(t, lines[:3], [][]string{
		{"method", "orl, 2Train", "orl, loo", "yale, loo", "note"},
		{"Pixels", "66.9 ± 3.5", "97.5", "failed", deviation},
		{"PCA", "75.5 ± 3.4 (28)†", "97.5 (10)†", "", deviation + " † At the best dims, in brackets, chosen on the test images."},
	})
	for _, want := range []string{`\multicolumn{2}{c}{orl}`, `\cmidrule(lr){4-4}`, `PCA & \textbf{75.5 $\pm$ 3.4 (28)}$^\dagger$ &`,
		"chosen on the test images"} {
		if text := textOf(t, table.WriteLaTeX); !strings.Contains(text, want) {
			t.Errorf("%s\nlacks %s", text, want)
		}
	}
}

func labels(table *runs.Table) (all []string) {
	for _, row := range table.Rows {
		all = append(all, row.Label)
	}
	return all
}

func TestNoFigureHidesAnother(t *testing.T) {
	sweep := written(t, "PCA", "orl", "loo,pca:dims=1,lda:shrink=0,0.1,0", "loo,pca:dims=2,lda:shrink=0,0.2,0",
		"loo,pca:dims=1,lda:shrink=1,0.4,0")
	wantEqual(t, labels(tableOf(t, "", sweep, sweep)),
		[]string{"PCA: pca:dims=1, lda:shrink=0", "PCA: pca:dims=2, lda:shrink=0", "PCA: pca:dims=1, lda:shrink=1"})
	wantEqual(t, labels(tableOf(t, "dims", sweep)), []string{"PCA: lda:shrink=0", "PCA: lda:shrink=1"})
	wantEqual(t, *tableOf(t, "dims fit", sweep).Rows[0].Figures[0],
		runs.Figure{Value: 0.4, Accuracy: 0.4, Chosen: "1, lda:shrink=1", Folder: sweep.Folder})

	a, b := written(t, "mine", "a/orl", "loo,lbp,lda,0.1,0"), written(t, "mine", "a/orl", "loo,hog,lda,0.2,0")
	wantEqual(t, labels(tableOf(t, "", a, b)), []string{"mine [" + filepath.Base(a.Folder) + "]", "mine [" + filepath.Base(b.Folder) + "]"})

	namesake := written(t, "mine", "b/orl", "file:path=x/folds,lbp,lda,0.1,0", "file:path=y/folds,lbp,lda,0.2,0")
	wantEqual(t, tableOf(t, "", a, namesake).Columns, []runs.Column{{"a/orl", "loo"}, {"b/orl", "x/folds"}, {"b/orl", "y/folds"}})

	_, err := runs.NewTable([]*runs.Run{sweep}, []string{"dim"})
	wantError(t, err, "no run has that setting; they have dims, fit")
	_, err = runs.NewTable([]*runs.Run{sweep}, []string{"split"})
	wantError(t, err, "each value has a column")
}

func TestASelectedFigureStandsForItsRun(t *testing.T) {
	e := faces(t)
	e.Fit, e.Select = []string{"lda:dims=1..4"}, true
	r, results := run(t, e)
	table := tableOf(t, "", r)
	wantEqual(t, labels(table), []string{"pixels with lda:dims=1..4"})
	s := results.Selected
	wantEqual(t, *table.Rows[0].Figures[0], runs.Figure{Value: s.Accuracy, Accuracy: s.Accuracy, Spread: s.Spread, Folder: r.Folder})
	wantEqual(t, r.Top().Accuracy, results.Selected.Accuracy)
}

const awkward = "[a]*_b_ & 50% #1 $x$ {y} ~^\\input{z} <b>|\"q\" `c` --\nnext"

func TestUsersTextStaysText(t *testing.T) {
	table := tableOf(t, "", written(t, awkward, "=cmd", "loo,lbp,lda,0.5,0"), written(t, "=1+1", "=cmd", "loo,lbp,lda,0.5,0"))
	wantEqual(t, strings.Split(textOf(t, table.WriteMarkdown), "\n")[2],
		"| \\[a\\]\\*\\_b\\_ \\& 50% #1 \\$x\\$ {y} \\~^\\\\input{z} \\<b\\>\\|\"q\" \\`c\\` -- next | **50.0** |")
	lines, err := csv.NewReader(strings.NewReader(textOf(t, table.WriteCSV))).ReadAll()
	must(t, err)
	wantEqual(t, lines, [][]string{{"method", "'=cmd, loo"}, {awkward, "50.0"}, {"'=1+1", "50.0"}})
}

func TestTheLaTeXCompiles(t *testing.T) {
	pdflatex, dir := testenv.Program(t, "pdflatex"), t.TempDir()
	if err := exec.CommandContext(t.Context(), testenv.Program(t, "kpsewhich"), "booktabs.sty").Run(); err != nil {
		testenv.Missing(t, "LaTeX's package booktabs")
	}
	all := []*runs.Run{written(t, "first", awkward, "loo,lbp,lda,0.5,0"), written(t, awkward, "orl", "loo,lbp,lda,0.5,0"),
		written(t, "*张伟 – ‘Жук’ “😀”… e\u0301", "orl", "loo,lbp,lda,0.5,0")}
	for first := rune(' '); first < 0x200; first += 32 {
		var name []rune
		for r := first; r < first+32; r++ {
			name = append(name, max(r, ' '))
		}
		all = append(all, written(t, strings.ReplaceAll(string(name), "\x7f", ""), "orl", "loo,lbp,lda,0.5,0"))
	}
	document := "\\documentclass{article}\\usepackage{booktabs}\\begin{document}\n" +
		textOf(t, paperTable(t).WriteLaTeX) + textOf(t, tableOf(t, "", all...).WriteLaTeX) + "\\end{document}\n"
	must(t, os.WriteFile(filepath.Join(dir, "paper.tex"), []byte(document), 0o600))
	cmd := exec.CommandContext(t.Context(), pdflatex, "-interaction=nonstopmode", "-halt-on-error", "paper.tex")
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(output, []byte("Output written")) {
		t.Errorf("%v\n%s", err, output)
	}
}
