package fit_test

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
)

// eachModel runs test on every model that the table's words spell, with its variants. The first variant is the default.
func eachModel(t *testing.T, test func(t *testing.T, variants []stages.Spec)) {
	for _, method := range fit.Methods() {
		if method.Scripted { // the tests in internal/e2e have scripts to give it
			continue
		}
		grid := specs(t, method.Name)
		for _, key := range method.Keys {
			values := key.Words
			if key.Scoring && key.Kind == stages.Int {
				values = []string{"2", "1", "1000"}
			}
			for _, s := range slices.Clone(grid) {
				for _, value := range values {
					grid = append(grid, s.With(key.Name, value))
				}
			}
		}
		models, seen := map[string][]stages.Spec{}, map[string]bool{}
		for _, s := range grid {
			if text := s.Canonical(); !seen[text] && (method.Check == nil || method.Check(s) == nil) {
				seen[text] = true
				models[s.Model().Canonical()] = append(models[s.Model().Canonical()], specs(t, text)[0])
			}
		}
		for name, variants := range models {
			t.Run(name, func(t *testing.T) { test(t, variants) })
		}
	}
}

// eachModel leaves out lrc where a class has about as many rows as there are features, since its span then holds every probe.
func (f fold) eachModel(t *testing.T, test func(t *testing.T, variants []stages.Spec)) {
	sizes := map[int]int{}
	for _, label := range f.labels {
		sizes[label]++
	}
	crowded := 2*slices.Max(slices.Collect(maps.Values(sizes))) >= f.images.Size().Pixels()
	eachModel(t, func(t *testing.T, variants []stages.Spec) {
		if !crowded || variants[0].Name() != "lrc" {
			test(t, variants)
		}
	})
}

var (
	small, large = stages.Size{Width: 4, Height: 3}, stages.Size{Width: 9, Height: 11}
	tallFold     = drawFold(small, 14, 14, 14, 14)
	wideFold     = drawFold(large, 5, 5, 5, 5)
)

func withConstants(f fold) fold {
	return f.edited(stages.Span(0, len(f.images)), func(pix []byte) { pix[0], pix[5], pix[6] = 0, 77, 255 })
}

// eachFold runs test on every model with every kind of fold.
func eachFold(t *testing.T, test func(t *testing.T, f fold, variants []stages.Spec)) {
	for name, f := range map[string]fold{
		"tall": tallFold, "tall with constants": withConstants(tallFold),
		"wide": wideFold, "wide with constants": withConstants(wideFold),
		"tall with small classes": drawFold(small, slices.Repeat([]int{4}, 9)...),
		"tall pair":               drawFold(small, 15, 15), "wide pair": drawFold(large, 3, 3),
		"tall unbalanced": drawFold(small, 2, 40, 1, 9), "wide unbalanced": drawFold(large, 12, 1, 2, 4),
	} {
		t.Run(name, func(t *testing.T) {
			f.eachModel(t, func(t *testing.T, variants []stages.Spec) { test(t, f, variants) })
		})
	}
}

func sameVerdicts(t *testing.T, what string, got, want [][]verdict) {
	t.Helper()
	for v := range want {
		for i, w := range want[v] {
			if g := got[v][i]; !slices.Equal(g.Scores, w.Scores) || !slices.Equal(g.Evidence, w.Evidence) {
				t.Fatalf("%s changes variant %d, probe %d from %v to %v", what, v, i, w, g)
			}
		}
	}
}

func TestEveryMethodLearnsEasyClasses(t *testing.T) {
	t.Parallel()
	eachFold(t, func(t *testing.T, f fold, variants []stages.Spec) {
		p := f.problem(t, f.pixels())
		sizes := make([]int, p.Classes)
		for _, label := range f.labels {
			sizes[label]++
		}
		for i, v := range verdicts(t.Context(), t, fitted(t, variants[0], p), p, f.probes, variants[:1])[0] {
			// A soft margin may rightly give up a class of one or two images.
			if truth := f.truth[i]; v.label() != truth && sizes[truth] > 2 {
				t.Errorf("probe %d is of class %d, but scores %v", i, truth, v.Scores)
			}
		}
	})
}

func TestAModelDependsOnlyOnItsTrainingRows(t *testing.T) {
	t.Parallel()
	eachFold(t, func(t *testing.T, f fold, variants []stages.Spec) {
		one, eight := parallel.WithWorkers(t.Context(), 1), parallel.WithWorkers(t.Context(), 8)
		weights := func(ctx context.Context, s stages.Spec, p *fit.Problem) []byte {
			m, err := fit.Fit(ctx, s, p)
			succeed(t, err)
			return encoded(t, m)
		}
		p := f.problem(t, f.pixels())
		want := weights(one, variants[0], p)
		otherProbes := f.edited(f.probes, slices.Reverse)
		for what, got := range map[string][]byte{
			"a second fit":       weights(one, variants[0], p),
			"a scoring key":      weights(one, variants[len(variants)-1], p),
			"eight workers":      weights(eight, variants[0], f.problem(t, f.pixels())),
			"a kept Gram matrix": weights(one, variants[0], f.problem(t, f.pixels().KeepGram(1<<30))),
			"a changed test row": weights(one, variants[0], f.problem(t, otherProbes.pixels().KeepGram(1<<30))),
		} {
			if !bytes.Equal(got, want) {
				t.Errorf("%s changes the model", what)
			}
		}
	})
}

func TestModelsShareAProblemWithoutTrace(t *testing.T) {
	for _, f := range []fold{tallFold, wideFold} {
		shared := f.problem(t, f.pixels())
		f.eachModel(t, func(t *testing.T, variants []stages.Spec) {
			t.Parallel()
			own := f.problem(t, f.pixels())
			got, want := fitted(t, variants[0], shared), fitted(t, variants[0], own)
			if !bytes.Equal(encoded(t, got), encoded(t, want)) {
				t.Error("sharing changes the model")
			}
			sameVerdicts(t, "sharing", verdicts(t.Context(), t, got, shared, f.probes, variants),
				verdicts(t.Context(), t, want, own, f.probes, variants))
		})
	}
}

func TestAScoreDependsOnlyOnItsProbe(t *testing.T) {
	t.Parallel()
	eachFold(t, func(t *testing.T, f fold, variants []stages.Spec) {
		ctx, p := parallel.WithWorkers(t.Context(), 1), f.problem(t, f.pixels())
		m := fitted(t, variants[0], p)
		want := verdicts(ctx, t, m, p, f.probes, variants)
		sameVerdicts(t, "reloading", verdicts(ctx, t, reloaded(t, m), f.problem(t, f.pixels()), f.probes, variants), want)
		for v := range variants {
			i := v % len(f.probes)
			sameVerdicts(t, "scoring one row under "+variants[v].String(),
				verdicts(ctx, t, m, p, f.probes[i:i+1], variants[v:v+1]), [][]verdict{want[v][i : i+1]})
		}
	})
}

func TestManyProbesOnEightWorkers(t *testing.T) {
	t.Parallel()
	const copies = 50
	for _, f := range []fold{tallFold, wideFold} {
		f.eachModel(t, func(t *testing.T, variants []stages.Spec) {
			p := f.problem(t, f.pixels())
			m := fitted(t, variants[0], p)
			want := verdicts(parallel.WithWorkers(t.Context(), 1), t, m, p, f.probes, variants)
			for v := range want {
				want[v] = slices.Repeat(want[v], copies)
			}
			sameVerdicts(t, "a long batch", verdicts(parallel.WithWorkers(t.Context(), 8), t, m, p, slices.Repeat(f.probes, copies),
				variants), want)
		})
	}
}

func TestAStandaloneModelPredictsTheSame(t *testing.T) {
	t.Parallel()
	eachFold(t, func(t *testing.T, f fold, variants []stages.Spec) {
		p := f.problem(t, f.pixels())
		m := fitted(t, variants[0], p)
		want := verdicts(t.Context(), t, m, p, f.probes, variants)
		saved, needsRows, err := m.Standalone(t.Context(), p)
		succeed(t, err)

		rows := f.probes
		if needsRows {
			rows = slices.Concat(f.train, f.probes)
		}
		var images stages.ImageList
		for _, row := range rows {
			images = append(images, f.images[row])
		}
		later := fit.Probes(stages.FromImages(images))
		if needsRows {
			later, err = fit.NewProblem(later.Features, stages.Span(0, len(f.train)), f.labels)
			succeed(t, err)
		}
		got := verdicts(t.Context(), t, reloaded(t, saved), later, stages.Span(len(rows)-len(f.probes), len(rows)), variants)
		for v := range want {
			for i, w := range want[v] {
				if g := got[v][i]; g.label() != w.label() || !floats.EqualApprox(g.Evidence, w.Evidence, 1e-8) {
					t.Fatalf("%s, probe %d: the saved model says %v, and the fitted one %v", variants[v], i, g, w)
				}
			}
		}
	})
}
