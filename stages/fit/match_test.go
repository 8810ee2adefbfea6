package fit_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/score"
)

// crowd returns a problem of noisy classes, and probes with their classes. The last class is a stranger to the problem.
func crowd(t testing.TB, classes, each, cols, probesEach int) (p *fit.Problem, probes, truth []int) {
	rng, x := rand.New(rand.NewPCG(1, 2)), stages.NewMatrix((classes+1)*(each+probesEach), cols)
	var train, labels []int
	for row := range x.Rows {
		class := row / (each + probesEach)
		centre := rand.New(rand.NewPCG(uint64(class), 3))
		for j := range cols {
			x.Set(row, j, 5+centre.NormFloat64()+1.5*rng.NormFloat64())
		}
		if row%(each+probesEach) >= each {
			probes, truth = append(probes, row), append(truth, class)
		} else if class < classes {
			train, labels = append(train, row), append(labels, class)
		}
	}
	p, err := fit.NewProblem(stages.FromMatrix(x), train, labels)
	if err != nil {
		t.Fatal(err)
	}
	return p, probes, truth
}

func scoresAgainst(t check, p *fit.Problem, probes, truth []int, variants []stages.Spec) []stages.Matrix {
	m, err := fit.Fit(t.Context(), variants[0], p)
	succeed(t, err)
	all := make([]stages.Matrix, len(variants))
	for v := range all {
		all[v] = stages.NewMatrix(len(probes), p.Classes)
	}
	err = m.ScoresAgainst(t.Context(), p, probes, truth, variants, func(b fit.Batch) error {
		all[b.Variant].RowRange(b.First, b.First+b.Scores.Rows).CopyFrom(b.Scores)
		return nil
	})
	succeed(t, err)
	return all
}

func TestALargeFoldKeepsItsAnswersWhenItIsScreened(t *testing.T) {
	p, probes, truth := crowd(t, 300, 3, 24, 3)
	present := stages.Span(0, p.Classes)
	outcome := func(scores stages.Matrix) *score.Outcome {
		tally := score.NewTally(truth, present)
		tally.Add(0, scores, scores)
		return tally.Outcome()
	}
	columns := score.NewTally(truth, present).Truth()
	for _, text := range []string{
		"nearest:rule=sample,mean:metric=euclidean,cosine", "lda:rule=sample,mean:metric=euclidean,cosine:dims=18,24",
		"plda:rule=sample,mean",
	} {
		variants, err := fit.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		exact, rough := scoresAgainst(t, p, probes, nil, variants), scoresAgainst(t, p, probes, columns, variants)
		for v, variant := range variants {
			got, want := outcome(rough[v]), outcome(exact[v])
			if !slices.Equal(got.Predicted, want.Predicted) || !slices.Equal(got.Rank, want.Rank) || !slices.Equal(got.Score, want.Score) {
				t.Errorf("%s: the labels, the ranks or the top scores have changed", variant)
			}
			swept := variant.Name() == "lda" && variant.Int("dims") == 18 && variant.Text("rule") == "sample" &&
				variant.Text("metric") == "euclidean"
			limit := 2e-5
			if variant.Name() == "plda" {
				// Its score is a difference of larger numbers, and has the four digits that ScoresAgainst promises.
				limit = 1e-4
			}
			if off := floats.Distance(rough[v].Data, exact[v].Data, 2) / floats.Norm(exact[v].Data, 2); off > limit || (off == 0) != swept {
				t.Errorf("%s: the scores are off by %g of their size", variant, off)
			}
			if alone := scoresAgainst(t, p, probes, columns, variants[v:v+1])[0]; !slices.Equal(alone.Data, rough[v].Data) {
				t.Errorf("%s: the scores depend on the other variants", variant)
			}
		}
	}
}

func TestAScreenMakesTheHighestImpostorsExact(t *testing.T) {
	p, probes, truth := crowd(t, 300, 3, 24, 3)
	for _, text := range []string{"nearest", "lda:metric=cosine", "plda"} {
		variants, err := fit.Parse(text)
		succeed(t, err)
		m, err := fit.Fit(t.Context(), variants[0], p)
		succeed(t, err)
		exact := scoresAgainst(t, p, probes, nil, variants)[0]
		var passed atomic.Int64
		columns := score.NewTally(truth, stages.Span(0, p.Classes)).Truth()
		succeed(t, m.ScoresAgainst(t.Context(), p, probes, columns, variants, func(b fit.Batch) error {
			for i := range b.Scores.Rows {
				for class, got := range b.Scores.Row(i) {
					want := exact.Row(b.First + i)[class]
					if max(got, want) < *b.Floor {
						continue
					}
					passed.Add(1)
					if got != want {
						return fmt.Errorf("%s: a score above the floor is %g, not %g", text, got, want)
					}
				}
			}
			return nil
		}))
		if n, all := passed.Load(), int64(len(exact.Data)); n < all/96 || n > all/8 {
			t.Errorf("%s: %d of %d scores pass the floor, and about one in 32 should", text, n, all)
		}
	}
}

func TestTreesGiveTheScoresOfThePlainSearch(t *testing.T) {
	p, probes, _ := crowd(t, 3, 1600, 4, 400)
	variants, err := fit.Parse("lda:metric=euclidean,cosine:dims=1,2")
	if err != nil {
		t.Fatal(err)
	}
	many, few := scoresAgainst(t, p, probes, nil, variants), scoresAgainst(t, p, probes[:500], nil, variants) // too few for trees
	for v, variant := range variants {
		if !slices.Equal(many[v].RowRange(0, 500).Data, few[v].Data) {
			t.Errorf("%s: the scores depend on the other probes", variant)
		}
	}
}

func TestTopScoresAreExact(t *testing.T) {
	p, probes, _ := crowd(t, 300, 2, 24, 1)
	variants, _ := fit.Parse("nearest")
	m, err := fit.Fit(t.Context(), variants[0], p)
	if err != nil {
		t.Fatal(err)
	}
	exact := scoresAgainst(t, p, probes, nil, variants)[0]
	topFive := func(scores []float64) []float64 { return slices.Sorted(slices.Values(scores))[len(scores)-5:] }
	err = m.TopScores(t.Context(), p, probes, 5, variants, func(b fit.Batch) error {
		for i := range b.Scores.Rows {
			if got, want := b.Scores.Row(i), exact.Row(b.First+i); !slices.Equal(topFive(got), topFive(want)) || slices.Equal(got, want) {
				t.Errorf("probe %d: the top five are %v, want %v, and the rest screened", b.First+i, topFive(got), topFive(want))
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestLargeClassesAreScreenedWithoutChangingAScore(t *testing.T) {
	p, probes, _ := crowd(t, 2, 300, 12, 20)
	variants, err := fit.Parse("nearest")
	if err != nil {
		t.Fatal(err)
	}
	got := scoresAgainst(t, p, probes, nil, variants)[0]
	x, err := p.Features.Gather(t.Context(), stages.Span(0, 3*320))
	if err != nil {
		t.Fatal(err)
	}
	for i, probe := range probes {
		want := []float64{math.Inf(-1), math.Inf(-1)}
		for j, row := range p.Train {
			want[p.Labels[j]] = max(want[p.Labels[j]], -floats.Distance(x.Row(probe), x.Row(row), 2))
		}
		if !floats.EqualApprox(got.Row(i), want, 1e-13) {
			t.Fatalf("probe %d scores %v, want %v", i, got.Row(i), want)
		}
	}
}

// BenchmarkLargeFold fits and tallies a fold of 2,500 people with 20 embeddings each.
func BenchmarkLargeFold(b *testing.B) {
	rows, probes, truth := crowd(b, 2500, 16, 512, 4)
	for _, text := range []string{"nearest:metric=cosine:rule=mean", "lda:metric=cosine:rule=mean", "plda:rule=mean"} {
		variants, err := fit.Parse(text)
		if err != nil {
			b.Fatal(err)
		}
		b.Run(variants[0].Name(), func(b *testing.B) {
			for b.Loop() {
				p, _ := fit.NewProblem(rows.Features, rows.Train, rows.Labels)
				tally := score.NewTally(truth, stages.Span(0, p.Classes))
				m, err := fit.Fit(b.Context(), variants[0], p)
				if err == nil {
					err = m.ScoresAgainst(b.Context(), p, probes, tally.Truth(), variants, func(batch fit.Batch) error {
						tally.Add(batch.First, batch.Scores, batch.Evidence)
						return nil
					})
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestLeadingColumnsScoreAsTablesOfTheirOwn(t *testing.T) {
	p, probes, _ := crowd(t, 9, 4, 30, 2)
	variants, err := fit.Parse("nearest:rule=sample,mean")
	if err != nil {
		t.Fatal(err)
	}
	widths := []int{1, 7, 7, 30}
	for _, variant := range variants {
		got := make([]stages.Matrix, len(widths))
		for v := range got {
			got[v] = stages.NewMatrix(len(probes), p.Classes)
		}
		err := fit.Leading(variant, fit.Shape{Train: len(p.Train), Cols: 30})(t.Context(), p, probes, widths, func(b fit.Batch) error {
			got[b.Variant].RowRange(b.First, b.First+b.Scores.Rows).CopyFrom(b.Scores)
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		for v, width := range widths {
			narrow, _ := fit.NewProblem(p.Features.Columns(0, width), p.Train, p.Labels)
			if !slices.Equal(got[v].Data, scoresAgainst(t, narrow, probes, nil, []stages.Spec{variant})[0].Data) {
				t.Errorf("%s differs in %d columns", variant, width)
			}
		}
	}
}

func TestALargeProblemWithNaNIsRefused(t *testing.T) {
	p, _, _ := crowd(t, 40, 20, 400, 0)
	x, err := p.Features.Gather(t.Context(), p.Train)
	if err != nil {
		t.Fatal(err)
	}
	variants, _ := fit.Parse("nearest")
	for _, bad := range []float64{math.NaN(), math.Inf(1), 1e60} {
		x.Set(401, 3, bad)
		spoiled, _ := fit.NewProblem(stages.FromMatrix(x), p.Train, p.Labels)
		if _, err := fit.Fit(t.Context(), variants[0], spoiled); err == nil || !strings.Contains(err.Error(), "row 401 ") {
			t.Errorf("%g gave %v", bad, err)
		}
	}
}
