package runs_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline"
	"example.com/runpipe/pipeline/runs"
)

// embeddings returns an experiment on a table with two rows for each of 60 people, who stand out of the noise by the signal.
func embeddings(t *testing.T, name string, signal float64) pipeline.Experiment {
	random := rand.New(rand.NewPCG(1, 2))
	text := "path,label,f0,f1,f2,f3,f4,f5\n"
	for person := range 60 {
		var centre [6]float64
		for i := range centre {
			centre[i] = signal * random.NormFloat64()
		}
		for image := range 2 {
			text += fmt.Sprintf("p%d/%d.jpg,p%[1]d", person, image)
			for _, x := range centre {
				text += fmt.Sprintf(",%.4f", x+random.NormFloat64())
			}
			text += "\n"
		}
	}
	path := filepath.Join(t.TempDir(), name+".csv")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return pipeline.Experiment{Dataset: path, Artifacts: t.TempDir(), Fit: []string{"nearest:metric=cosine"}}
}

// onAllPairs runs an experiment of [embeddings] on every pair within each third of the people: 60 genuine and 2,280 impostors.
func onAllPairs(t *testing.T, e pipeline.Experiment) (*runs.Run, *pipeline.Results) {
	var list strings.Builder
	list.WriteString("path1,path2,same,fold\n")
	for a := range 120 {
		for b := a + 1; b/40 == a/40; b++ {
			fmt.Fprintf(&list, "p%d/%d.jpg,p%d/%d.jpg,%v,%d\n", a/2, a%2, b/2, b%2, a/2 == b/2, a/40)
		}
	}
	path := filepath.Join(t.TempDir(), "pairs.csv")
	must(t, os.WriteFile(path, []byte(list.String()), 0o600))
	e.Split = []string{"pairs:path=" + path}
	return run(t, e)
}

func metric(t *testing.T, name string) runs.Metric {
	t.Helper()
	m, err := runs.ParseMetric(name)
	must(t, err)
	return m
}

func faultsOf(t *testing.T, gate runs.Gate, a, b *runs.Run, metrics ...runs.Metric) (text string) {
	t.Helper()
	c, err := runs.Compare(t.Context(), a, b, metrics...)
	must(t, err)
	for _, fault := range gate.Faults(c) {
		text += fault.What + "\n"
	}
	return text
}

func wantWords(t *testing.T, text, words string) {
	t.Helper()
	if !strings.Contains(text, words) {
		t.Errorf("%q lacks %q", text, words)
	}
}

func TestNoiseDoesNotPassTheGateOnMostlyImpostors(t *testing.T) {
	good, _ := onAllPairs(t, embeddings(t, "good", 3))
	noise, _ := onAllPairs(t, embeddings(t, "noise", 0))
	gate := runs.Gate{MaxDrop: 5, MinCommon: 1}
	wantEqual(t, faultsOf(t, gate, good, noise, runs.Accuracy), "")
	wantWords(t, faultsOf(t, gate, good, noise), "worse in eer")
	wantWords(t, faultsOf(t, gate, good, noise, metric(t, "tar@5e-3")), "worse in tar@5e-3")
	wantEqual(t, faultsOf(t, gate, noise, good), "")
	wantEqual(t, faultsOf(t, runs.Gate{MinCommon: 1}, good, good), "")

	for _, name := range []string{"rank5", "tar@1e-4", "dir@0.1"} {
		_, err := runs.Compare(t.Context(), good, noise, metric(t, name))
		wantError(t, err, "no cell has the figure "+name)
	}
	for _, name := range []string{"", "err", "tar", "tar@1", "dir@0", "tar@NaN"} {
		if _, err := runs.ParseMetric(name); err == nil {
			t.Errorf("%q is taken for a metric", name)
		}
	}
}

func TestARunThatLostItsStrangersDoesNotPassTheGate(t *testing.T) {
	e := embeddings(t, "e", 3)
	e.Gallery, e.Test = `^p[12]?\d/0`, `/1`
	with, _ := run(t, e)
	e.Test = `^p[12]?\d/1`
	without, _ := run(t, e)
	wantEqual(t, faultsOf(t, runs.Gate{MinCommon: 1}, with, without), "no longer has the figure dir_at_far_10pct\n")
}

func TestOperatingPointsAreThoseOfSortedScores(t *testing.T) {
	pairs, _ := onAllPairs(t, embeddings(t, "e", 1.5))
	e := embeddings(t, "e", 2)
	e.Split = []string{"openset:n=2"}
	strangers, _ := run(t, e)
	for _, c := range []struct {
		run                  *runs.Run
		metric, file, column string
		wanted, unwanted     string // in that column
		above                int    // the unwanted scores that may pass
	}{
		{pairs, "tar@5e-3", "pairs.arrow", "same", "true", "false", 11},
		{strangers, "dir@0.2", "predictions.arrow", "rank", "1", "0", 24},
	} {
		scores, rows := map[string][]float64{}, 0
		must(t,
			table.ScanColumns(t.Context(), filepath.Join(c.run.Folder, c.file), []string{c.column, "score"}, nil, func(fields []string) {
				score, err := strconv.ParseFloat(fields[1], 64)
				must(t, err)
				kind := strings.ToLower(fields[0])
				scores[kind] = append(scores[kind], score)
				rows++
			}))
		unwanted := slices.Sorted(slices.Values(scores[c.unwanted]))
		accepted := slices.DeleteFunc(scores[c.wanted], func(score float64) bool { return score <= unwanted[len(unwanted)-1-c.above] })
		want := float64(len(accepted)) / float64(rows-len(unwanted))

		got, err := runs.Compare(t.Context(), c.run, c.run, metric(t, c.metric))
		must(t, err)
		wantEqual(t, got.Cells[0].Figures[0], runs.FigureChange{Metric: c.metric, A: want, B: want, Gated: true})
		laidOut, err := metric(t, c.metric).Table(t.Context(), []*runs.Run{c.run}, runs.TableOptions{})
		must(t, err)
		wantEqual(t, laidOut.Rows[0].Figures[0].Value, want)
	}
}

func TestARunThatLostMostPeopleIsNotRankedWithTheWhole(t *testing.T) {
	e := faces(t)
	e.Fit, e.Name = []string{"lda"}, "all"
	all, _ := run(t, e)
	e.Exclude, e.Name = []string{"synthetic-[1-5]/"}, "few"
	few, _ := run(t, e)
	gate := runs.Gate{MaxDrop: 100, MinCommon: runs.DefaultMinCommon}
	wantWords(t, faultsOf(t, gate, all, few), "has only 15 of A's 40 tests")
	wantEqual(t, faultsOf(t, gate, few, all), "")
	wantEqual(t, faultsOf(t, runs.Gate{MaxDrop: 100, MinCommon: 0.375}, all, few), "")

	e.Exclude, e.Name = []string{"synthetic-[4-8]/"}, "others"
	others, _ := run(t, e)
	wantEqual(t, tableOf(t, "", all, few, others).Columns, []runs.Column{
		{"faces", "kfold:n=5 (40 tests)"}, {"faces", "kfold:n=5 (15 tests) [1]"}, {"faces", "kfold:n=5 (15 tests) [2]"},
	})
}

func TestTablesOfOneDatasetsEmbeddingsShareAColumn(t *testing.T) {
	small, results := onAllPairs(t, embeddings(t, "lab-small", 2))
	large, _ := onAllPairs(t, embeddings(t, "lab-large", 4))
	both := tableOf(t, "", small, large)
	wantEqual(t, both.Columns, []runs.Column{{"lab", "pairs:path=pairs.csv"}})
	wantEqual(t, labels(both), []string{"lab-small: nearest:metric=cosine", "lab-large: nearest:metric=cosine"})
	lines, footnote := both.Text()
	wantEqual(t, lines[1][1], runs.Percent(results.Cells[0].Accuracy, 1)+" ± "+runs.Percent(results.Cells[0].Pairs.StandardError, 1))
	wantWords(t, footnote, "± the standard error")

	byErrors, err := metric(t, "eer").Table(t.Context(), []*runs.Run{small, large}, runs.TableOptions{})
	must(t, err)
	wantEqual(t, []bool{byErrors.Rows[0].Figures[0].Best, byErrors.Rows[1].Figures[0].Best}, []bool{false, true})
	wantEqual(t, byErrors.Rows[0].Figures[0].Value, results.Cells[0].Verification.EER)

	one, _ := run(t, faces(t))
	other, _ := run(t, faces(t))
	wantEqual(t, len(tableOf(t, "", one, other).Columns), 2) // images in two places need not be the same
}

func TestATableGivesTheDimensionsThatWereUsed(t *testing.T) {
	e := faces(t)
	e.Fit = []string{"lda:dims=1,25,30"}
	r, _ := run(t, e)
	wantEqual(t, tableOf(t, "dims", r).Rows[0].Figures[0].Chosen, "7")
	lines, _ := tableOf(t, "", r).Text()
	wantEqual(t, []bool{strings.Contains(lines[1][1], "("), strings.HasSuffix(lines[2][1], " (7)")}, []bool{false, true})

	e.Project, e.Fit = []string{"pca:dims=1,100"}, []string{"nearest"}
	r, _ = run(t, e)
	wantEqual(t, tableOf(t, "dims", r).Rows[0].Figures[0].Chosen, "31") // 32 training images span so many axes
}

func TestASmallShareIsNotRoundedToZero(t *testing.T) {
	for share, want := range map[float64]string{0: "0.0", 0.7549: "75.5", 0.0006: "0.1", 0.0004: "0.04", -1.7e-6: "-0.0002"} {
		wantEqual(t, runs.Percent(share, 1), want)
	}
}

func TestEveryOperatingPointIsShownAndTheSteadyOnesAreGated(t *testing.T) {
	e := embeddings(t, "faces", 2)
	e.Split, e.Fit, e.FalseAccept = []string{"allpairs"}, []string{"cosine"}, []string{"0.02,0.01,0.002"} // of 7,080 impostors
	a, _ := run(t, e)
	gated := map[string]bool{}
	for _, f := range compare(t, a, a).Cells[0].Figures {
		if strings.Contains(f.Metric, "@") {
			gated[f.Metric] = f.Gated
		}
	}
	wantEqual(t, gated, map[string]bool{"tar@0.02": true, "tar@2e-3": false})
}
