package fit_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
)

// table returns the problem whose first rows have the given labels. Zeros pad each row to the given width.
func table(t *testing.T, width int, labels []int, rows ...[]float64) *fit.Problem {
	t.Helper()
	x := stages.NewMatrix(len(rows), width)
	for i, row := range rows {
		copy(x.Row(i), row)
	}
	p, err := fit.NewProblem(stages.FromMatrix(x), stages.Span(0, len(labels)), labels)
	succeed(t, err)
	return p
}

func fitError(t *testing.T, text string, p *fit.Problem) error {
	_, err := fit.Fit(t.Context(), specs(t, text)[0], p)
	return err
}

func scoresOf(t *testing.T, text string, p *fit.Problem, probe int) []float64 {
	t.Helper()
	variants := specs(t, text)
	return verdicts(t.Context(), t, fitted(t, variants[0], p), p, []int{probe}, variants)[0][0].Scores
}

func TestNewProblemRefusesBadRowsAndLabels(t *testing.T) {
	x := stages.FromMatrix(stages.NewMatrix(3, 2))
	for _, c := range []struct {
		train, labels []int
		want          string
	}{
		{[]int{0, 1}, []int{0}, "one label for each row"},
		{[]int{0, 1}, []int{0, 0}, "at least 2 classes"},
		{nil, nil, "at least 2 classes"},
		{[]int{0, 1}, []int{0, 2}, "label 2"},
		{[]int{0, 1}, []int{-1, 0}, "label -1"},
		{[]int{0, 1, 2}, []int{0, 1, 0}, "sort the rows"},
		{[]int{0, 3}, []int{0, 1}, "no row 3"},
	} {
		_, err := fit.NewProblem(x, c.train, c.labels)
		refusal(t, err, c.want)
	}
}

func TestAModelRefusesWhatItWasNotFittedTo(t *testing.T) {
	tall := tallFold.problem(t, tallFold.pixels())
	score := func(m *fit.Model, p *fit.Problem, probe int, variant string) error {
		return m.Scores(t.Context(), p, []int{probe}, specs(t, variant), func(fit.Batch) error { return nil })
	}
	m := fitted(t, specs(t, "lda")[0], tall)
	refusal(t, score(m, tall, 0, "lda:shrink=0.5"), "not a variant")
	refusal(t, score(m, tall, 1000, "lda"), "no row 1000")
	refusal(t, score(m, fit.Probes(tall.Features), 0, "lda"), "needs the training rows")
	refusal(t, score(&fit.Model{Spec: m.Spec, Classes: m.Classes}, tall, 0, "lda"), "incomplete")
	_, err := fitted(t, specs(t, "nearest")[0], tall).Coordinates(t.Context(), tall, []int{0}, specs(t, "nearest")[0])
	refusal(t, err, "--fit lda")
}

func TestLDARefusesASingularScatter(t *testing.T) {
	refusal(t, fitError(t, "lda:shrink=0", wideFold.problem(t, wideFold.pixels())), "at most 16 features", "shrink=auto")
	constant := withConstants(tallFold)
	refusal(t, fitError(t, "lda:shrink=0", constant.problem(t, constant.pixels())), "condition number", "shrink=auto")
	refusal(t, fitError(t, "lda:shrink=1e-30", wideFold.problem(t, wideFold.pixels())), "condition number")
	for _, width := range []int{2, 9} {
		a, b := []float64{0.1, 0.7}, []float64{0.3, 0.2}
		refusal(t, fitError(t, "lda", table(t, width, []int{0, 0, 0, 1, 1, 1}, a, a, a, b, b, b)), "--fit nearest")
		refusal(t, fitError(t, "lda:shrink=1", table(t, width, []int{0, 1}, a, b)), "--fit nearest")
		refusal(t, fitError(t, "lda", table(t, width, []int{0, 0, 1, 1}, a, b, b, a)), "same mean")
	}
}

// Sw is diag(2, 2, 2, 2 e^2) here. Cholesky succeeds on both sides of the limit, and the traces' bound fails on both.
func TestTheConditionLimitIsSharp(t *testing.T) {
	withCondition := func(condition float64) error {
		e := 1 / math.Sqrt(condition)
		return fitError(t, "lda:shrink=0", table(t, 4, []int{0, 0, 0, 0, 1, 1, 1, 1},
			[]float64{1}, []float64{-1}, []float64{0, 1}, []float64{0, -1},
			[]float64{5, 0, 1}, []float64{5, 0, -1}, []float64{5, 0, 0, e}, []float64{5, 0, 0, -e}))
	}
	succeed(t, withCondition(0.9e12))
	refusal(t, withCondition(1.1e12), "condition number")
}

// Two features are (a + b, scale (a - b)), for uncorrelated a and b whose variances have the given ratio.
func TestScalesAndCorrelationsAreJudgedApart(t *testing.T) {
	mixed := func(ratio, scale float64) error {
		b := 1 / math.Sqrt(ratio)
		return fitError(t, "lda:shrink=0", table(t, 2, []int{0, 0, 1, 1},
			[]float64{1, scale}, []float64{-1, -scale}, []float64{5 + b, -scale * b}, []float64{5 - b, scale * b}))
	}
	succeed(t, mixed(0.9e12, 1e-4))
	refusal(t, mixed(1.1e12, 1e-4), "condition number")
	refusal(t, mixed(1.1e12, 1), "condition number")
}

func TestDirectionsThatSeparateNothingAreLeftOut(t *testing.T) {
	for _, width := range []int{2, 9} {
		p := table(t, width, []int{0, 0, 1, 1, 2, 2}, // the means lie on a line
			[]float64{0, 1}, []float64{0, -1}, []float64{1, 2}, []float64{1, -2}, []float64{2, 0}, []float64{4, 0})
		s := specs(t, "lda")[0]
		if dims := fitted(t, s, p).Dims(s); dims != 1 {
			t.Errorf("with %d features, lda uses %d discriminants, want 1", width, dims)
		}
	}
}

func TestTheMeanIsAtCosineDistanceOneFromEverything(t *testing.T) {
	for _, width := range []int{2, 9} {
		// The mean is (0.3, 0.3): so are class 1 and the first probe.
		p := table(t, width, []int{0, 0, 1, 2, 2},
			[]float64{0.1, 0.2}, []float64{0.2, 0.1}, []float64{0.3, 0.3}, []float64{0.5, 0.4}, []float64{0.4, 0.5},
			[]float64{0.3, 0.3}, []float64{0.9, 0.8})
		for _, text := range []string{"nearest", "nearest:rule=mean", "lda", "msd", "msd:rule=mean"} {
			if got := scoresOf(t, text+":metric=cosine", p, 5); !slices.Equal(got, []float64{-1, -1, -1}) {
				t.Errorf("with %d features, %s scores the mean as %v, want all -1", width, text, got)
			}
			if got := scoresOf(t, text+":metric=cosine", p, 6); math.Abs(got[1]+1) > 1e-12 {
				t.Errorf("with %d features, %s scores the class at the mean as %v, want -1", width, text, got[1])
			}
		}
	}
}

func TestRidgeMeasuresDistanceAlongASingleCoordinate(t *testing.T) {
	// The classes overlap, so both have a row on the probe's side of the mean.
	p := table(t, 1, []int{0, 0, 0, 1, 1, 1}, []float64{0}, []float64{1}, []float64{6}, []float64{4}, []float64{9}, []float64{10},
		[]float64{11})
	if got := scoresOf(t, "ridge", p, 6); got[1] <= got[0] {
		t.Errorf("scores are %v, want class 1 ahead", got)
	}
}

// With this many rows the scatter is summed in parts.
func TestALongProblemGivesFishersDirectionOnAnyWorkers(t *testing.T) {
	const n = 9000
	random, x := rand.New(rand.NewPCG(1, 2)), stages.NewMatrix(n, 2)
	labels := slices.Concat(slices.Repeat([]int{0}, n/3), slices.Repeat([]int{1}, n-n/3))
	for i, class := range labels {
		a, b := random.NormFloat64(), random.NormFloat64()
		copy(x.Row(i), []float64{a + float64(class), a + b})
	}
	s := sample{mat.NewDense(n, 2, x.Data), labels, 2}
	var sw [3]float64
	means := [][]float64{s.mean(s.x, 0), s.mean(s.x, 1)}
	for i, class := range labels {
		a, b := x.At(i, 0)-means[class][0], x.At(i, 1)-means[class][1]
		floats.Add(sw[:], []float64{a * a, a * b, b * b})
	}
	gap := minus(means[1], means[0]).RawVector().Data
	want := []float64{sw[2]*gap[0] - sw[1]*gap[1], sw[0]*gap[1] - sw[1]*gap[0]}
	floats.Scale(1/floats.Norm(want, 2), want)

	var directions [][]float64
	for _, workers := range []int{1, 8} {
		ctx, p := parallel.WithWorkers(t.Context(), workers), s.problem(t)
		m, err := fit.Fit(ctx, specs(t, "lda:shrink=0")[0], p)
		succeed(t, err)
		w, err := m.Directions(ctx, p, 5)
		succeed(t, err)
		directions = append(directions, w.Data)
	}
	if !floats.EqualApprox(directions[0], want, 1e-10) || !slices.Equal(directions[0], directions[1]) {
		t.Errorf("one worker and eight give %v, want %v from both", directions, want)
	}
}

func TestCoordinatesAreTheDirectionsAboutTheMean(t *testing.T) {
	for _, f := range []fold{tallFold, wideFold} {
		f.eachModel(t, func(t *testing.T, variants []stages.Spec) {
			p, variant := f.problem(t, f.pixels()), variants[len(variants)/2]
			m := fitted(t, variant, p)
			w, err := m.Directions(t.Context(), p, m.Dims(variant))
			succeed(t, err)
			linear := m.Dims(variant)
			if variant.Name() == "plda" || variant.Name() == standardised.Name {
				linear = 0 // they have coordinates, but no Directions
			}
			if has := fit.HasCoordinates(variant); has != (m.Dims(variant) > 0) || w.Rows != linear {
				t.Fatalf("HasCoordinates is %t and Dims %d, but there are %d directions", has, m.Dims(variant), w.Rows)
			}
			if w.Rows == 0 {
				return
			}
			z, err := m.Coordinates(t.Context(), p, f.probes[:1], variant)
			succeed(t, err)
			x, want := f.matrix(t), make([]float64, w.Rows)
			for j := range want {
				for _, row := range f.train {
					want[j] += mat.Dot(mat.NewVecDense(w.Cols, w.Row(j)), minus(x.Row(f.probes[0]), x.Row(row))) / float64(len(f.train))
				}
			}
			if !floats.EqualApprox(z.Data, want, 1e-9) {
				t.Errorf("the coordinates are %v, want %v", z.Data, want)
			}
		})
	}
}

func TestRegisterRefusesATakenNameOrAnIncompleteMethod(t *testing.T) {
	for want, m := range map[string]fit.Method{
		"already a method": {Description: stages.Description{Name: "lda"}, Fit: fitMedians, Scores: scoreMedians},
		"needs a Name":     {Description: stages.Description{Name: "unscored"}, Fit: fitMedians},
	} {
		t.Run(want, func(t *testing.T) {
			defer func() { refusal(t, fmt.Errorf("%v", recover()), want) }()
			fit.Register(m)
		})
	}
}
