package fit

import (
	"context"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit/internal/search"
)

// ScoresByNearestRow reports whether the variant learns nothing, and gives a class the best of the scores that it gives the class's rows.
func ScoresByNearestRow(variant stages.Spec) bool {
	return LearnsNothing(variant) && !comparesWithMeans(variant)
}

// ScoresGrowWithRows reports, for a variant with [ScoresByNearestRow], whether
// multiplying all the rows by one factor multiplies the scores by it. If not, it leaves them alone.
func ScoresGrowWithRows(variant stages.Spec) bool { return matchingOf(variant).metric != search.Cosine }

// EachRowScore scores each probe against every row of x, under a variant with [ScoresByNearestRow].
// Visit is given the probe's place in the list. It may be called concurrently, and may overwrite the scores, but must not keep them.
func EachRowScore(ctx context.Context, variant stages.Spec, x *stages.Features, probes []int, visit func(i int, byRow []float64)) error {
	n, _ := x.Shape()
	rows := stages.Span(0, n)
	p, err := NewProblem(x, rows, rows) // each row is a class
	if err != nil {
		return err
	}
	m, err := Fit(ctx, variant, p)
	if err != nil {
		return err
	}
	return m.Scores(ctx, p, probes, []stages.Spec{variant}, func(b Batch) error {
		for i := range b.Scores.Rows {
			visit(b.First+i, b.Scores.Row(i))
		}
		return nil
	})
}

// LearnsNothing reports whether the score that s gives a pair of rows depends on no other row. [Fit] then takes [Probes].
func LearnsNothing(s stages.Spec) bool {
	m := methodOf(s)
	return m.searches && m.Embed == nil && !matchingOf(s).aboutMean
}
