package fit_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
)

func TestSpecsThatMeanOneSVM(t *testing.T) {
	for _, f := range []fold{tallFold, wideFold} {
		p := f.problem(t, f.pixels())
		for _, same := range [][2]string{{"flmc:eta=0", "svm"}, {"flmc:eta=0:scatter=pooled", "svm"}} {
			if !bytes.Equal(encoded(t, fitted(t, specs(t, same[0])[0], p)), encoded(t, fitted(t, specs(t, same[1])[0], p))) {
				t.Errorf("%s differs from %s", same[0], same[1])
			}
		}
	}
}

// line returns the problem of the two classes {0, 2} and {5, 7, 9}, times scale, in the first of cols features.
func line(t *testing.T, cols int, scale float64) *fit.Problem {
	x := stages.NewMatrix(5, cols)
	for i, v := range []float64{0, 2, 5, 7, 9} {
		x.Set(i, 0, scale*v)
	}
	p, err := fit.NewProblem(stages.FromMatrix(x), stages.Span(0, 5), []int{0, 0, 1, 1, 1})
	succeed(t, err)
	return p
}

func TestGammaDefaultsToTheInverseVariance(t *testing.T) {
	got := fitted(t, specs(t, "svm:kernel=rbf")[0], line(t, 1, 1)).Weights["gamma"].Data[0]
	if want := 1 / 10.64; math.Abs(got-want) > 1e-15 {
		t.Errorf("gamma is %v, want %v", got, want)
	}
}

// The means differ in the first feature alone, and the second varies less. Fisher's ratio is 36/32.
func TestTwoClassMSDWithAutoKeepsToTheMeans(t *testing.T) {
	p := table(t, 2, []int{0, 0, 0, 0, 1, 1, 1, 1},
		[]float64{-2, 1}, []float64{-2, -1}, []float64{2, 1}, []float64{2, -1},
		[]float64{4, 1}, []float64{4, -1}, []float64{8, 1}, []float64{8, -1})
	w := fitted(t, specs(t, "msd:c=auto:multi=ovo")[0], p).Weights
	if got := slices.Concat(w["directions"].Data, w["offset"].Data); !floats.EqualApprox(got, []float64{-1, 0, 3}, 1e-12) {
		t.Errorf("the direction and the bias are %v, want -1, 0 and 3", got)
	}
}

func TestTwoClassCriterion(t *testing.T) {
	// gg' is 36 and Sw is 10. A second, constant feature makes Sw singular.
	for cols, want := range map[int][]float64{1: {36, 0, -64, 3.6}, 2: {36, 0, 0, math.Inf(1)}} {
		f, fisher, err := fit.ScatterDifference(t.Context(), line(t, cols, 1), 1, 0, []float64{0, 3.6, 10})
		succeed(t, err)
		if got := append(f, fisher); !floats.EqualApprox(got, want, 1e-12) {
			t.Errorf("%d features: got %v, want %v", cols, got, want)
		}
	}
	_, _, err := fit.ScatterDifference(t.Context(), line(t, 1, 1), 0, 2, nil)
	refusal(t, err, "classes 0 and 2")
	_, _, err = fit.ScatterDifference(t.Context(), line(t, 1, 1), 0, 1, []float64{-1})
	refusal(t, err, "from 0 up")
}

func TestTwoClassFailuresNameTheRemedy(t *testing.T) {
	_, err := fit.Fit(t.Context(), specs(t, "flmc:eta=1000")[0], line(t, 9, 1e9))
	refusal(t, err, "precision", "try eta=1,")

	far := tallFold.matrix(t)
	floats.AddConst(1e8, far.Data)
	_, err = fit.Fit(t.Context(), specs(t, "svm")[0], tallFold.problem(t, stages.FromMatrix(far)))
	refusal(t, err, "from the origin", "subtract each column's mean")

	mixed := tallFold.matrix(t)
	floats.Scale(1e9, mixed.Data)
	mixed.RowRange(tallFold.train[0], tallFold.train[7]).CopyFrom(mixed.RowRange(tallFold.train[14], tallFold.train[21]))
	_, err = fit.Fit(t.Context(), specs(t, "svm:cost=1e12")[0], tallFold.problem(t, stages.FromMatrix(mixed)))
	refusal(t, err, "did not converge", "try cost=1e+10")
}

func TestTooManyPairsAreRefused(t *testing.T) {
	many := fit.Shape{Train: 8000, Test: 2000, Cols: 49, Classes: 1700}
	tooMany := fit.Shape{Train: 40000, Test: 9000, Cols: 49, Classes: 9000}
	for _, text := range []string{"flmc", "svm:multi=dag", "msd:multi=ovo"} {
		s := specs(t, text)[0]
		_, err := fit.Estimate(s, many)
		succeed(t, err)
		_, err = fit.Estimate(s, tooMany)
		refusal(t, err, "9000 classes", "--fit lda", "multi=ovr")
		_, err = fit.Estimate(s.With("multi", "ovr"), tooMany)
		succeed(t, err)
	}
}

func TestOnlyGaussianOrManyPairsKeepTheTrainingRows(t *testing.T) {
	crowd := drawFold(large, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2)
	for _, c := range []struct {
		spec string
		fold fold
		want bool
	}{
		{"flmc", wideFold, false},
		{"flmc:scatter=pooled", wideFold, false},
		{"msd:multi=dag", wideFold, false},
		{"svm:multi=ovr", crowd, false},
		{"svm", crowd, true},
		{"svm:kernel=rbf", tallFold, true},
	} {
		p := c.fold.problem(t, c.fold.pixels())
		_, needsRows, err := fitted(t, specs(t, c.spec)[0], p).Standalone(t.Context(), p)
		if err != nil || needsRows != c.want {
			t.Errorf("%s: needsRows is %v, %v", c.spec, needsRows, err)
		}
	}
}

// Classes with far more rows than features have a Fisher ratio below 10, past which the published rule turns away from the means.
func TestTwoClassMSDBeatsGuessingByDefault(t *testing.T) {
	const each = 1000
	random, x := rand.New(rand.NewPCG(1, 2)), stages.NewMatrix(2*each, 2)
	labels := slices.Concat(slices.Repeat([]int{0}, each), slices.Repeat([]int{1}, each))
	for i, label := range labels {
		copy(x.Row(i), []float64{5*float64(label) + random.NormFloat64(), 0.3 * random.NormFloat64()})
	}
	p, err := fit.NewProblem(stages.FromMatrix(x), stages.Span(0, x.Rows), labels)
	succeed(t, err)
	accuracy := func(text string) (share float64) {
		variants := specs(t, text)
		for i, v := range verdicts(t.Context(), t, fitted(t, variants[0], p), p, p.Train, variants)[0] {
			if v.label() == labels[i] {
				share += 1.0 / (2 * each)
			}
		}
		return share
	}
	if byDefault, published := accuracy("msd:multi=ovo"), accuracy("msd:multi=ovo:c=10"); byDefault < 0.98 || published > 0.7 {
		t.Errorf("the default gets %.2f and c=10 gets %.2f; want over 0.98 and under 0.7", byDefault, published)
	}
}
