package fit_test

import (
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
)

// classes returns the problem of f's classes from first up to end, with at most each rows of each.
func (f fold) classes(t *testing.T, x *stages.Features, first, end, each int) *fit.Problem {
	var rows, labels []int
	for i, label := range f.labels {
		if label >= first && label < end && i-slices.Index(f.labels, label) < each {
			rows, labels = append(rows, f.train[i]), append(labels, label-first)
		}
	}
	p, err := fit.NewProblem(x, rows, labels)
	succeed(t, err)
	return p
}

// eachSpace runs test on every model that embeds, fitted to the first 5 of 8 classes.
func eachSpace(t *testing.T, test func(t *testing.T, f fold, m *fit.Model, learned *fit.Problem, variants []stages.Spec)) {
	for _, f := range []fold{drawFold(small, slices.Repeat([]int{6}, 8)...), drawFold(large, slices.Repeat([]int{4}, 8)...)} {
		f.eachModel(t, func(t *testing.T, variants []stages.Spec) {
			learned := f.classes(t, f.pixels(), 0, 5, 99)
			m := fitted(t, variants[0], learned)
			if !fit.Embeds(variants[0]) {
				_, err := m.Enrol(t.Context(), learned, learned)
				refusal(t, err, "nearest, lda")
				_, err = m.PairScores(t.Context(), learned, nil, variants)
				refusal(t, err, "cannot score a pair", "plda")
				return
			}
			test(t, f, m, learned, variants)
		})
	}
}

func nearVerdicts(t *testing.T, what string, got, want [][]verdict) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-7, 1e-6)); diff != "" {
		t.Fatalf("%s: %s", what, diff)
	}
}

func enrolled(t *testing.T, m *fit.Model, learned, gallery *fit.Problem, probes []int, variants []stages.Spec) [][]verdict {
	t.Helper()
	m, err := m.Enrol(t.Context(), learned, gallery)
	succeed(t, err)
	return verdicts(t.Context(), t, reloaded(t, m), gallery, probes, variants)
}

// withoutFirst drops the scores of the first n classes.
func withoutFirst(n int, all [][]verdict) [][]verdict {
	for _, each := range all {
		for i, v := range each {
			each[i] = verdict{v.Scores[n:], v.Evidence[n:]}
		}
	}
	return all
}

func TestEnrollingLearnsNothing(t *testing.T) {
	t.Parallel()
	eachSpace(t, func(t *testing.T, f fold, m *fit.Model, learned *fit.Problem, variants []stages.Spec) {
		x := learned.Features
		nearVerdicts(t, "enrolling the training rows", enrolled(t, m, learned, learned, f.probes, variants),
			verdicts(t.Context(), t, m, learned, f.probes, variants))
		others := enrolled(t, m, learned, f.classes(t, x, 5, 8, 2), f.probes, variants)
		nearVerdicts(t, "enrolling more people", withoutFirst(2, enrolled(t, m, learned, f.classes(t, x, 3, 8, 2), f.probes, variants)),
			others)
		for i, truth := range f.truth {
			if truth >= 5 && others[0][i].label() != truth-5 {
				t.Errorf("probe %d is of enrolled class %d, but scores %v", i, truth-5, others[0][i].Scores)
			}
		}
	})
}

func TestAPairScoresAsAGalleryOfOneDoes(t *testing.T) {
	t.Parallel()
	eachSpace(t, func(t *testing.T, f fold, m *fit.Model, learned *fit.Problem, variants []stages.Spec) {
		if fit.CheckPairs(m.Spec) != nil {
			return
		}
		gallery := f.classes(t, learned.Features, 5, 8, 1)
		var pairs []stages.Pair
		for _, probe := range f.probes {
			for _, row := range gallery.Train {
				pairs = append(pairs, stages.Pair{A: probe, B: row})
			}
		}
		scores, err := m.PairScores(t.Context(), learned, pairs, variants)
		succeed(t, err)
		for v, each := range enrolled(t, m, learned, gallery, f.probes, variants) {
			for at, got := range scores.Row(v) {
				if want := each[at/3].Scores[at%3]; !(math.Abs(got-want) < 1e-7*(1+math.Abs(want))) {
					t.Fatalf("%s: %v scores %v, want %v", variants[v], pairs[at], got, want)
				}
			}
		}
	})
}

func TestAddingAndRemovingMatchEnrolling(t *testing.T) {
	t.Parallel()
	eachSpace(t, func(t *testing.T, f fold, m *fit.Model, learned *fit.Problem, variants []stages.Spec) {
		ctx, x := t.Context(), learned.Features
		saved, needsRows, err := m.Standalone(ctx, learned)
		succeed(t, err)
		given := func(p *fit.Problem) *fit.Problem {
			if needsRows {
				return p
			}
			return fit.Probes(x)
		}
		// The new people come last first, and a known person gets a row that they have already.
		all, n := f.classes(t, x, 0, 8, 99), len(learned.Train)
		rows, labels := append(slices.Clone(all.Train[n:]), all.Train[0]), append(slices.Clone(all.Labels[n:]), 0)
		slices.Reverse(rows)
		slices.Reverse(labels)
		all, err = fit.NewProblem(x, append(all.Train[:1:1], all.Train...), append([]int{0}, all.Labels...))
		succeed(t, err)
		more, err := reloaded(t, saved).Add(ctx, given(learned), rows, labels)
		succeed(t, err)
		want := enrolled(t, m, learned, all, f.probes, variants)
		nearVerdicts(t, "adding", verdicts(ctx, t, reloaded(t, more), given(all), f.probes, variants), want)

		fewer, err := more.Remove(ctx, given(all), 0)
		succeed(t, err)
		nearVerdicts(t, "removing", verdicts(ctx, t, fewer, given(f.classes(t, x, 1, 8, 99)), f.probes, variants), withoutFirst(1, want))

		_, err = saved.Add(ctx, given(learned), rows[:1], []int{6})
		refusal(t, err, "no row has the label 5")
	})
}

func TestAGalleryOfMeansScoresAsTheWholeGalleryDoes(t *testing.T) {
	t.Parallel()
	eachSpace(t, func(t *testing.T, f fold, m *fit.Model, learned *fit.Problem, _ []stages.Spec) {
		ctx, probes := t.Context(), fit.Probes(learned.Features)
		means, err := m.StandaloneMeans(ctx, learned)
		if !fit.HasCoordinates(m.Spec) {
			refusal(t, err, "no discriminant coordinates")
			return
		}
		succeed(t, err)
		whole, _, err := m.Standalone(ctx, learned)
		succeed(t, err)
		// People come and go, and get more rows both before and after the classes have moved down.
		change := func(m *fit.Model) *fit.Model {
			m, err := reloaded(t, m).Add(ctx, probes, f.train[len(f.train)-5:], []int{5, 2, 5, 5, 0})
			succeed(t, err)
			m, err = m.Remove(ctx, probes, 1)
			succeed(t, err)
			m, err = m.Add(ctx, probes, f.train[:3], []int{4, 1, 5})
			succeed(t, err)
			return m
		}
		means, whole = change(means), change(whole)
		byMean := []stages.Spec{m.Spec.With("rule", "mean")}
		nearVerdicts(t, "the means", verdicts(ctx, t, means, probes, f.probes, byMean), verdicts(ctx, t, whole, probes, f.probes, byMean))
		if points, _, err := means.Gallery(ctx, probes, 1); err != nil || points.Rows != means.Classes {
			t.Errorf("the gallery has %d points for %d classes: %v", points.Rows, means.Classes, err)
		}
	})
}

func TestPairsNeedNoTrainingRowsUnlessCentred(t *testing.T) {
	t.Parallel()
	x := stages.NewMatrix(2, 2)
	copy(x.Data, []float64{3, 4, 0, 8})
	p, pair := fit.Probes(stages.FromMatrix(x)), []stages.Pair{{A: 0, B: 1}}
	variants := slices.Concat(specs(t, "nearest:metric=euclidean,chi2"), specs(t, "nearest:metric=cosine:center=false,true"))
	m := fitted(t, variants[0], p)
	scores, err := m.PairScores(t.Context(), p, pair, variants[:3])
	succeed(t, err)
	if diff := cmp.Diff([]float64{-5, -(3 + 16.0/12), 0.8 - 1}, scores.Data, cmpopts.EquateApprox(0, 1e-12)); diff != "" {
		t.Error(diff)
	}
	_, err = m.PairScores(t.Context(), p, pair, variants[3:])
	refusal(t, err, "center=false")
	x.Data[0] = -1
	_, err = m.PairScores(t.Context(), p, pair, variants[1:2])
	refusal(t, err, "never negative")
}
