package papers

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/runpipe/internal/testenv"
	"example.com/runpipe/pipeline"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/synth"
	"example.com/runpipe/stages/score"
)

func reproduce(t *testing.T, e pipeline.Experiment) *Reproduction {
	t.Helper()
	r, err := Reproduce(t.Context(), e)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func tableOf(r *Reproduction) (rows []string) {
	for _, c := range r.Claims {
		rows = append(rows, strings.Join([]string{c.Claim, c.Claimed, c.Measured, string(c.Verdict)}, " | "))
	}
	return rows
}

// The accuracies and the swap's counts are also what NumPy and scikit-learn give.
func TestORL(t *testing.T) {
	if testing.Short() {
		t.Skip("runs every experiment on real data")
	}
	e := pipeline.Experiment{Dataset: testenv.Shared(t, "data/orl"), Artifacts: t.TempDir()}
	r := reproduce(t, e)
	want := []string{
		"singular values, 39 features | 63.5% | 63.5% | holds",
		"Cheng, 39 features | 66% | 66.0% | holds",
		"Liang, 289 features | 92.0% | 92.0% | holds",
		"SVD+LDA, 10 features | 92.0% | 92.0% | holds",
		"SVD+LDA, 34 features | 94.5% | 94.5% | holds",
		"SVD+LDA best at every dimension | yes | 38 of 39 dims | in part",
		"identity follows U and V, not S | yes | 149 vs 2 | holds",
		"Fisherfaces | below Liang | 81.5% | holds",
		"linear SVM at 6x7 | 82.5% | 81.5% | does not hold",
		"FLMC at 6x7 | 85.0% | 82.0% | does not hold",
		"Gaussian SVM > FLMC > the rest | yes | 1 of 3 pairs | in part",
		"best at eta=0.1, then worse | yes | 0 of 5 sizes | does not hold",
		"two-class rule, c=10 | - | 88.5% | no claim",
	}
	if diff := cmp.Diff(want, tableOf(r)); diff != "" || !r.ORL {
		t.Errorf("taken for ORL: %v; claims (-want +got):\n%s", r.ORL, diff)
	}

	e.Split = []string{"random:train=5:repeats=1"}
	if examinationOf(t, e).ORL {
		t.Error("another split of ORL was taken for the papers'")
	}
}

func examinationOf(t *testing.T, e pipeline.Experiment) examination {
	t.Helper()
	s, err := studyOn(e)
	if err != nil {
		t.Fatal(err)
	}
	_, found, err := examineFirstFold(t.Context(), s.Runs[0].Experiment)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func synthetic(t *testing.T) pipeline.Experiment {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "faces")
	faces := synth.Options{Classes: 3, PerClass: 6, Size: stages.Size{Width: 46, Height: 56}, Seed: 1}
	if err := synth.Write(t.Context(), dir, faces, func() {}); err != nil {
		t.Fatal(err)
	}
	return pipeline.Experiment{Dataset: dir, Artifacts: t.TempDir()}
}

// Three people are too few for LDA on 49 features, and enough for all the rest.
func TestOtherData(t *testing.T) {
	e := synthetic(t)
	var notes []string
	e.OnNote = func(text string) { notes = append(notes, text) }
	r := reproduce(t, e)
	if r.ORL {
		t.Error("synthetic faces were taken for ORL")
	}
	for i, want := range map[int]Verdict{
		0: OnlyORL, 1: OnlyORL, 2: OnlyORL, 3: NotMeasured, 4: NotMeasured, 5: NotMeasured, 6: Holds, 9: OnlyORL,
	} {
		if c := r.Claims[i]; c.Verdict != want {
			t.Errorf("%s: the verdict is %q, want %q", c.Claim, c.Verdict, want)
		}
	}
	if !slices.ContainsFunc(notes, func(note string) bool { return strings.HasPrefix(note, "svd-lda: 39 of 39 cells failed") }) {
		t.Errorf("no note says why SVD+LDA is missing: %q", notes)
	}
	for name, want := range map[string]string{
		"svd-dimensions.svg": ">Cheng<", "svd-swap.svg": ` href="data:image/png;base64,`, "flmc-sizes.svg": ">12x14<",
		"flmc-eta.svg": ">Gaussian SVM<", "flmc-eta-6x7.svg": "at 6x7<", "msd-criterion.svg": "Sw is regular",
	} {
		svg, err := os.ReadFile(filepath.Join(r.Out, name))
		if err != nil || !strings.Contains(string(svg), want) || !slices.Contains(r.Figures, name) {
			t.Errorf("%s is unlisted or lacks %q (%v)", name, want, err)
		}
	}

	page, _ := os.ReadFile(filepath.Join(r.Out, "index.html"))
	for _, want := range []string{"<td>Liang, 289 features<td>92.0%", "gamma=0.0015 is a guess", `"flmc/report.html"`, `"flmc-eta.pdf"`} {
		if !strings.Contains(string(page), want) {
			t.Errorf("index.html lacks %q", want)
		}
	}

	again := reproduce(t, e)
	if s := again.Stages; s.Load.Computed+s.Project.Computed != 0 || s.Fit.Computed != 1 || s.Score.Computed != 39 {
		t.Errorf("a repeat computed %+v; want only the model that fails, and its cells, tried again", s)
	}
	if diff := cmp.Diff(tableOf(r), tableOf(again)); diff != "" {
		t.Errorf("a repeat differs:\n%s", diff)
	}

	e.Out, e.Split = r.Out, []string{"first:train=4"}
	if _, err := Reproduce(t.Context(), e); err == nil || !strings.Contains(err.Error(), "another experiment") {
		t.Errorf("writing over another reproduction: got %v", err)
	}
	e.Split = []string{"first:train=3,4"}
	if _, err := Reproduce(t.Context(), e); !errors.As(err, new(*pipeline.UsageError)) {
		t.Errorf("two splits: got %v, want a usage error", err)
	}
}

func TestCriterionCrossesZeroAtFishersRatio(t *testing.T) {
	criteria := examinationOf(t, synthetic(t)).Criteria
	if singular := criteria[0]; singular.Fisher != 0 || slices.Min(singular.F) <= 0 {
		t.Errorf("at full size the ratio is %g and F falls to %g; want no ratio and F above 0", singular.Fisher, slices.Min(singular.F))
	}
	regular := criteria[1]
	for i, c := range regular.C {
		if math.Signbit(regular.F[i]) != (c > regular.Fisher) {
			t.Errorf("F(%g) = %g, with Fisher's ratio at %g", c, regular.F[i], regular.Fisher)
		}
	}
}

func TestPeaksAt(t *testing.T) {
	for _, test := range []struct {
		correct []int
		want    bool
	}{
		{[]int{7, 9, 8, 7}, true}, {[]int{9, 9, 9, 8}, true},
		{[]int{9, 9, 9, 9}, false}, {[]int{10, 9, 8, 7}, false}, {[]int{7, 9, 7, 8}, false}, {[]int{7, 8, 9, 7}, false},
	} {
		var curve []pipeline.Result
		for _, n := range test.correct {
			curve = append(curve, pipeline.Result{Summary: &score.Summary{Correct: n}})
		}
		if got := peaksAt(curve, 1); got != test.want {
			t.Errorf("peaksAt(%v, 1) = %v", test.correct, got)
		}
	}
}

func TestDonorIsTheNextPerson(t *testing.T) {
	owners := []int{0, 0, 0, 2, 2, 5}
	for i, want := range []int{3, 4, 3, 5, 5, 0} {
		if got := donor(owners, i); got != want {
			t.Errorf("donor(%v, %d) = %d, want %d", owners, i, got, want)
		}
	}
}
