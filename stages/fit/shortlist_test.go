package fit_test

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
)

// overlapping draws classes that overlap, so that lda and a two-class rule often disagree.
func overlapping(cols int, sizes ...int) (fold, *stages.Features) {
	f, random := drawFold(stages.Size{Width: cols, Height: 1}, sizes...), rand.New(rand.NewPCG(3, 4))
	f = f.edited(stages.Span(0, len(f.images)), func(pix []byte) {
		for j := range pix {
			pix[j] = pix[j]/4 + byte(random.IntN(190))
		}
	})
	return f, f.pixels()
}

func TestAShortlistIsSettledByModelsOfTwoClasses(t *testing.T) {
	shapes := map[string][]int{"small": {3, 5, 4, 2, 6, 3, 4}, "large": {90, 70, 20, 80, 5, 75}}
	for name, sizes := range shapes {
		for _, cols := range []int{4, 40} {
			for _, rule := range []string{"flmc:eta=1", "svm", "svm:kernel=rbf:gamma=0.5", "msd:multi=ovo"} {
				f, x := overlapping(cols, sizes...)
				p, lda, s := f.problem(t, x), specs(t, "lda"), specs(t, rule+":shortlist=4")
				proposed := verdicts(t.Context(), t, fitted(t, lda[0], p), p, f.probes, lda)[0]
				saved, needsRows, err := fitted(t, s[0], p).Standalone(t.Context(), p)
				succeed(t, err)
				overruled := 0
				for i, got := range verdicts(t.Context(), t, reloaded(t, saved), p, f.probes, s)[0] {
					order := stages.Span(0, len(sizes))
					slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(proposed[i].Scores[b], proposed[i].Scores[a]) })
					want := order[3]
					for _, next := range slices.Backward(order[:3]) {
						want = f.duel(t, x, rule, f.probes[i], min(want, next), max(want, next))
					}
					if got.label() != want || !slices.Equal(got.Evidence, proposed[i].Scores) || !needsRows {
						t.Fatalf("%s, %s classes of %d columns: probe %d got %v, want class %d", rule, name, cols, i, got, want)
					}
					if want != order[0] {
						overruled++
					}
				}
				if overruled == 0 {
					t.Errorf("%s, %s classes of %d columns: the rule never overruled lda", rule, name, cols)
				}
			}
		}
	}
}

// duel returns the one of classes a < b that a model of only those two gives the probe to.
func (f fold) duel(t *testing.T, x *stages.Features, rule string, probe, a, b int) int {
	var two fold
	for i, label := range f.labels {
		if side := slices.Index([]int{a, b}, label); side >= 0 {
			two.train, two.labels = append(two.train, f.train[i]), append(two.labels, side)
		}
	}
	p, s := two.problem(t, x), specs(t, rule)
	return []int{a, b}[verdicts(t.Context(), t, fitted(t, s[0], p), p, []int{probe}, s)[0][0].label()]
}

func TestAShortlistSaysWhichOfItsEvidenceIsExact(t *testing.T) {
	f, x := overlapping(40, slices.Repeat([]int{3}, 400)...) // enough for a rough search
	p, s := f.problem(t, x), specs(t, "flmc:shortlist=2")
	succeed(t, fitted(t, s[0], p).ScoresAgainst(t.Context(), p, f.probes, f.truth, s, func(b fit.Batch) error {
		if b.Floor == nil {
			return errors.New("the batch has no floor")
		}
		return nil
	}))
}

func TestAShortlistWorksOnOneImageOfEachClass(t *testing.T) {
	f, s := drawFold(small, 1, 1, 1, 1, 1), specs(t, "flmc:shortlist=8")
	p := f.problem(t, f.pixels())
	for i, got := range verdicts(t.Context(), t, fitted(t, s[0], p), p, f.probes, s)[0] {
		if got.label() != f.truth[i] {
			t.Errorf("probe %d got class %d, want %d", i, got.label(), f.truth[i])
		}
	}
}

func TestAShortlistRefusesWhatHasNoPairs(t *testing.T) {
	for _, text := range []string{"msd:shortlist=8", "svm:multi=ovr:shortlist=8"} {
		_, err := fit.Parse(text)
		refusal(t, err, "shortlist", "multi=ovo")
	}
	_, err := fit.Estimate(specs(t, "flmc:scatter=pooled:shortlist=8")[0], fit.Shape{Train: 100, Test: 10, Cols: 5, Classes: 10})
	refusal(t, err, "leave out scatter")
}
