package fit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/twoclass"
)

// A two-class rule for every pair of L classes takes time in proportion to L^2. A shortlist avoids that: lda proposes the K likeliest
// classes for a probe, and the rule decides only among those. They meet in pairs, from the least likely to the likeliest, and each
// loser leaves. The likeliest then has only one decision to win, which is several points more accurate than the other way round.
// Only those K - 1 pairs are fitted, while the probe is scored. So the model's weights are lda's, and it always needs the training rows.
//
// The class that is left ranks first, and the others keep lda's order. The rule gives no value for a class outside the
// shortlist, so no threshold could rest on it. The evidence is lda's score, which every class has.

var shortlistKey = stages.Key{
	Name: "shortlist", Help: "for multi=ovo or dag: decide only among the people whom lda ranks first, which suits many people",
	Kind: stages.Int, Min: 2, Applies: fitsPairs,
}

// fitsPairs reports whether s combines rules for pairs of classes.
func fitsPairs(s stages.Spec) bool {
	return multiOf(s) == twoclass.OneAgainstOne || multiOf(s) == twoclass.Elimination
}

// proposer returns the method that draws up a shortlist, with its default settings.
func proposer(name string) stages.Spec {
	specs, _ := Parse(name) // it names one of our own methods
	return specs[0]
}

func (ruleOf twoClass) fitShortlist(ctx context.Context, s stages.Spec, p *Problem) (*Model, error) {
	if _, err := ruleOf.estimateShortlist(s, p.shape()); err != nil {
		return nil, err
	}
	if err := p.checkNearOrigin(ctx, s); err != nil {
		return nil, err
	}
	m, err := fitLDA(ctx, proposer("lda"), p)
	if errors.Is(err, errNoSpread) || errors.Is(err, errSameMeans) {
		m, err = new(Model), nil // nearest needs no weights
	}
	if err != nil {
		return nil, err
	}
	m.Notes = []string{fmt.Sprintf("with a shortlist, %s only picks the name; scores, thresholds and the figures for verification "+
		"come from the distances of %s, which proposes the people", s.Name(), proposerOf(m))}
	return m, nil
}

// proposerOf returns lda, or nearest where lda found no directions, as with one image of each person.
func proposerOf(m *Model) stages.Spec {
	if allDims(m, m.Spec) == 0 {
		return proposer("nearest")
	}
	return proposer("lda")
}

func (ruleOf twoClass) scoreShortlist(
	ctx context.Context, m *Model, p *Problem, probes []int, variants []stages.Spec, emit func(Batch) error,
) error {
	if len(p.Train) == 0 {
		return errNoTraining
	}
	rule, err := ruleOf.on(ctx, m.Spec, p)
	if err != nil {
		return err
	}
	referee, err := rule.Referee(ctx, p.training())
	if err != nil {
		return err
	}
	length, proposing := min(m.Spec.Int("shortlist"), m.Classes), *m
	proposing.Spec = proposerOf(m)
	proposing.exact.RunnersUp = max(m.exact.RunnersUp, length-1)
	return methodOf(proposing.Spec).Scores(ctx, &proposing, p, probes, []stages.Spec{proposing.Spec}, func(b Batch) error {
		scores := linalg.New(1, m.Classes)
		for i := range b.Scores.Rows {
			evidence := b.Scores.RowRange(i, i+1)
			shortlist := linalg.TopPlaces(evidence.Row(0), length)
			slices.Reverse(shortlist)
			winner, err := referee.Winner(ctx, probes[b.First+i], shortlist)
			if err != nil {
				return withRemedy(err, m.Spec)
			}
			scores.CopyFrom(evidence)
			scores.Set(0, winner, 1) // This ranks it first, since every other score is minus a distance.
			one := Batch{First: b.First + i, Scores: scores, Evidence: evidence, Floor: b.Floor}
			if err := emitTo(every(variants), one, emit); err != nil {
				return err
			}
		}
		return nil
	})
}

// estimateShortlist adds to lda's cost that of the pairs which the probes can ask for.
func (ruleOf twoClass) estimateShortlist(s stages.Spec, shape Shape) (Cost, error) {
	rule := ruleOf(s)
	if margin, ok := rule.(twoclass.Margin); ok && margin.Pooled {
		return Cost{}, fmt.Errorf("%s fits each pair by itself, so it cannot pool their scatter; leave out scatter or shortlist", s)
	}
	cost, err := estimateDiscriminants(proposer("lda"), shape)
	n, t, d, l := shape.floats()
	rows := 2 * shape.Train / max(shape.Classes, 1)
	one := rule.Estimate(twoclass.Size{Train: rows, Cols: shape.Cols, Classes: 2}, twoclass.OneAgainstOne)
	pairs, held := t*(min(s.Float("shortlist"), l)-1), one.Held+n*min(float64(rows), 2*d)
	if rows > twoclass.MostRefittedRows {
		const valuesToFindOne = 20
		pairs = min(pairs, l*(l-1)/2)
		held += pairs * (one.Saved + valuesToFindOne)
	}
	return cost.plus(held, pairs*one.Operations), err
}
