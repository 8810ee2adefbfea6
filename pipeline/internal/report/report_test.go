package report

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"image/png"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/pipeline/internal/chart"
	"example.com/runpipe/pipeline/result"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/score"
)

// words returns the page's text, without its tags and with single spaces.
func words(files map[string][]byte) string {
	page := strings.ReplaceAll(string(files[pageName]), "<wbr>", "")
	return strings.Join(strings.Fields(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(page, " ")), " ")
}

func wantWords(t *testing.T, files map[string][]byte, phrases ...string) {
	t.Helper()
	all := words(files)
	for _, phrase := range phrases {
		if !strings.Contains(all, phrase) {
			t.Errorf("the page does not say %q", phrase)
		}
	}
}

func TestSectionsAndFigures(t *testing.T) {
	run := fullRun(t)
	files := render(t, run)
	var sections []string
	for _, m := range regexp.MustCompile(`<section id="(.*?)"`).FindAllSubmatch(files[pageName], -1) {
		sections = append(sections, string(m[1]))
	}
	const all = "accuracy sweeps ranks verification open-set confusions mistakes learned left-out repeat"
	if got := strings.Join(sections, " "); got != all {
		t.Errorf("got sections %s, want %s", got, all)
	}
	want := []string{
		"figures/accuracy.svg", "figures/cmc-2.svg", "figures/cmc.svg", "figures/det-2.svg", "figures/det.svg", "figures/open-set.svg",
		"figures/roc-2.svg", "figures/roc.svg", "figures/sweep-lda-dims.svg", "figures/sweep-meansvd-k.svg", pageName,
	}
	if diff := cmp.Diff(want, slices.Sorted(maps.Keys(files))); diff != "" {
		t.Error(diff)
	}
	for path, data := range files {
		if !bytes.Contains(files[pageName], data) {
			t.Errorf("%s is not in the page", path)
		}
	}
	top, chosen := run.Cells[0].Summary, run.Cells[1].Summary
	wantWords(t, files, "400 images of 40 people at 92x112", "people's faces", "1 combination failed the scatter is singular",
		fmt.Sprintf("1 meansvd:k=7 · lda %.1f%% %.1f%% to %.1f%% %d / 400", 100*top.Accuracy, 100*top.Low, 100*top.High, top.Correct),
		fmt.Sprintf("%.1f%% is the accuracy to quote", 100*chosen.Accuracy), "lda in 3 folds meansvd:k=7 · flmc in 1 fold",
		fmt.Sprintf("lda %.1f%% %.1f%% %.1f%%", 100*top.Verification.EER, 100**top.Verification.TAR1, 100**top.Verification.TAR01),
		"worse p &lt; 0.001", "p0/3.pgm is a copy of p0/4.pgm", "in mind: a note Split")

	alone, err := Render(parallel.WithWorkers(t.Context(), 1), run)
	if err != nil || !maps.EqualFunc(files, alone, bytes.Equal) {
		t.Errorf("one worker gives other bytes (%v)", err)
	}
}

func TestOnlyAGridsTopRowIsCalledFlattered(t *testing.T) {
	run := usualRun(t)
	wantWords(t, render(t, run), "best of 2 on the very images that scored it, so it is flattered", "--select")
	run.Cells, run.Synthetic = run.Cells[:1], true
	files := render(t, run)
	wantWords(t, files, "are synthetic")
	if strings.Contains(words(files), "flattered") {
		t.Error("a lone cell is called flattered")
	}
}

func TestARowSaysHowManyTestsWentUnscored(t *testing.T) {
	run := usualRun(t)
	wantWords(t, render(t, run), "no test was left unscored")
	run.Cells[1].Unscored = 1200
	run.Selected = []*result.Selection{{Split: run.Cells[1].Split, Summary: run.Cells[1].Summary}}
	files := render(t, run)
	wantWords(t, files, "flmc 1,200 tests unscored", "of 400, with 1,200 more unscored")
	if strings.Contains(words(files), "no test was left unscored") {
		t.Error("the page denies it too")
	}
}

func TestExtremeResults(t *testing.T) {
	run := newRun(2)
	run.Cells = []result.Result{{Cell: result.Cell{Fit: "lda"}, Error: "no good"}}
	wantWords(t, render(t, run), "Nothing was scored", "no good")

	run.Cells = nil
	addScored(t, run, "loo", "right", 100)
	wantWords(t, render(t, run), "made no mistakes", "too few to say")
	addScored(t, run, "loo", "wrong", -100)
	wantWords(t, render(t, run), "wrong no better than always guessing the commonest answer (50.0%) 0%")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Render(ctx, run); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v once cancelled", err)
	}
}

func hugeRun(t testing.TB) *Run {
	run := usualRun(t)
	run.Index = newRun(5000).Index
	addGrid(run, 40, 100)
	for i := range 100_000 {
		run.Skipped = append(run.Skipped, load.Skip{Path: fmt.Sprint("file", i), Reason: fmt.Sprint("reason ", i%1000)})
		run.Twins = append(run.Twins, score.Twin{Test: i % 50_000})
	}
	run.Notes = slices.Repeat([]string{strings.Repeat("long ", 1000)}, 5000)
	return run
}

func TestThePageDoesNotGrowWithTheRun(t *testing.T) {
	files := render(t, hugeRun(t))
	if extra := len(files[pageName]) - len(render(t, usualRun(t))[pageName]); extra > 60<<10 {
		t.Errorf("the page grew by %d bytes", extra)
	}
	wantWords(t, files, "100,000 files skipped", "reason 0 (100)", "and 92 more", "and 988 more",
		"and 49,992 more", "and 4,980 more", "the other 3,989 rows")
}

func TestALargeSweepIsCutThroughItsBestCell(t *testing.T) {
	run := newRun(2)
	addGrid(run, 10, 39)
	files := render(t, run)
	for path, legend := range map[string]string{
		"figures/sweep-lda-dims.svg": ">meansvd · lda, k=5<", "figures/sweep-meansvd-k.svg": ">meansvd · lda, dims=39<",
	} {
		if !bytes.Contains(files[path], []byte(legend)) || bytes.Count(files[path], []byte(">meansvd · lda")) != 1 {
			t.Errorf("the legend of %s is not just %s", path, legend)
		}
	}
}

func TestSweepChart(t *testing.T) {
	run := newRun(2)
	for i, train := range []string{"5", "1", "3"} {
		summary := &score.Summary{Accuracy: float64(i), Low: float64(i - 1), High: float64(i + 1)}
		cell := result.Cell{Split: "first:train=" + train, Fit: "lda"}
		add(run, result.Result{Cell: cell, Summary: summary}, Setting{"first train", train})
	}
	want := []chart.Series{{Name: "lda", X: []float64{1, 3, 5}, Y: []float64{1, 2, 0}, Low: []float64{0, 1, -1}, High: []float64{2, 3, 1}}}
	if diff := cmp.Diff(want, sweepChart([][]stop{newPage(run).stops()}, false).Series); diff != "" {
		t.Error(diff)
	}
}

func TestSweepAxis(t *testing.T) {
	for values, want := range map[string]chart.Axis{
		"3 4 5 12":   {},
		"1 1000":     {},
		"1 10 100":   {Scale: chart.Log},
		"10 0 0.1 1": {Names: []string{"0", "0.1", "1", "10"}},
		"auto 0.5 0": {Names: []string{"auto", "0.5", "0"}},
		"92x112 6x7": {Names: []string{"92x112", "6x7"}},
	} {
		if got, _ := chart.AxisFor(strings.Fields(values)); !cmp.Equal(got, want) {
			t.Errorf("%s: got %+v, want %+v", values, got, want)
		}
	}
}

func TestWording(t *testing.T) {
	for _, c := range [][2]string{
		{score.Verdict(0.04, 1), "worse"}, {score.Verdict(0.04, 2), "perhaps worse"},
		{score.Verdict(0.02, 2), "worse"}, {score.Verdict(0.05, 1), "too close to call"},
		{percent(1), "100.0%"}, {percent(0.99996), "99.9960%"}, {percent(0.945), "94.5%"}, {percent(1e-5), "0.0010%"}, {percent(0), "0%"},
		{percent(0.9775 - 1e-15), percent(0.9775 + 1e-15)},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestPictures(t *testing.T) {
	deep := stages.NewGray(stages.Size{Width: 3, Height: 1}, 1000)
	deep.SetSample(1, 200)
	deep.SetSample(2, 1000)
	tall := stages.Gray{Size: stages.Size{Width: 1, Height: 3 * maxSide}, Max: 255, Pix: bytes.Repeat([]byte{0, 30, 60}, maxSide)}
	for _, c := range []struct {
		image stages.Gray
		want  []byte
	}{
		{deep, []byte{0, 51, 255}},
		{tall, bytes.Repeat([]byte{30}, maxSide)},
		{shade(deep.Size, []float64{-2, 0, 2}, -2, 2), []byte{0, 128, 255}},
		{shade(deep.Size, []float64{0, 0, 0}, 0, 0), []byte{128, 128, 128}},
	} {
		_, data, _ := strings.Cut(strings.TrimSuffix(string(encode(c.image)), `"`), "base64,")
		decoded, err := png.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(data)))
		if err != nil {
			t.Fatal(err)
		}
		if got := decoded.(*image.Gray).Pix; !bytes.Equal(got, c.want) {
			t.Errorf("got %v, want %v", got, c.want)
		}
	}
}

func BenchmarkRender(b *testing.B) {
	for name, run := range map[string]*Run{"usual": usualRun(b), "full": fullRun(b), "huge": hugeRun(b)} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				render(b, run)
			}
		})
	}
}
