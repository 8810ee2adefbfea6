package fit

import (
	"math"
	"math/rand/v2"
	"testing"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

func TestGeometryScoresPairsAsTheModelDoes(t *testing.T) {
	random, x := rand.New(rand.NewPCG(1, 2)), linalg.New(40, 5)
	for i := range x.Data[:39*5] { // the last row stays all zeros
		x.Data[i] = random.Float64() + float64(i/25%3*(i%5))
	}
	labels := make([]int, 30)
	for i := range labels {
		labels[i] = i / 5
	}
	p, _ := NewProblem(stages.FromMatrix(x), stages.Span(0, 30), labels)
	pairs := []stages.Pair{{A: 30, B: 31}, {A: 32, B: 38}, {A: 33, B: 39}}
	for _, text := range []string{
		"cosine", "nearest", "nearest:metric=cosine", "nearest:metric=chi2", "lda", "lda:metric=cosine:center=false", "ridge", "plda",
	} {
		specs, _ := Parse(text)
		m, err := Fit(t.Context(), specs[0], p)
		if err != nil {
			t.Fatal(err)
		}
		want, _ := m.PairScores(t.Context(), p, pairs, specs)
		g, err := m.Geometry(t.Context(), p, stages.Span(0, 40), specs[0])
		if err != nil {
			t.Fatal(err)
		}
		points, _ := g.Points.Range(t.Context(), 0, 40, new(linalg.Matrix))
		for i, pair := range pairs {
			a, b := points.Row(pair.A), points.Row(pair.B)
			got := g.Score(a, b)
			if math.Abs(got-want.At(0, i)) > 1e-9 || g.Radius != nil && g.Radius(got) < math.Sqrt(linalg.SquaredDistance(a, b))-1e-9 {
				t.Errorf("%s gives %v the score %v, want %v within its radius", text, pair, got, want.At(0, i))
			}
		}
		a, b := x.Row(30), x.Row(31)
		if text == "cosine" && math.Abs(want.At(0, 0)-linalg.Dot(a, b)/math.Sqrt(linalg.Dot(a, a)*linalg.Dot(b, b))) > 1e-12 {
			t.Errorf("the cosine is %v", want.At(0, 0))
		}
	}
}
