package fit

import (
	"context"
	"errors"
	"fmt"
	"math"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/moments"
	"example.com/runpipe/stages/internal/svm"
	"example.com/runpipe/stages/internal/twoclass"
)

// multiWords are the ways to combine two-class rules: one against one, one against the rest, and elimination.
var multiWords = []string{string(twoclass.OneAgainstOne), string(twoclass.OneAgainstRest), string(twoclass.Elimination)}

var multiKey = stages.Key{
	Name: "multi", Help: "let pairs of classes vote, set each class against the rest, or eliminate by pairs",
	Words: multiWords, Default: multiWords[0],
}

func multiOf(s stages.Spec) twoclass.Multi { return twoclass.Multi(s.Text("multi")) }

func (p *Problem) training() twoclass.Training {
	return twoclass.Training{Features: p.Features, Rows: p.Train, Ends: p.ends}
}

// twoClassRule is a rule for two classes, extended to many.
type twoClassRule interface {
	Fit(context.Context, twoclass.Training, twoclass.Multi) (*twoclass.Model, error)
	Referee(context.Context, twoclass.Training) (*twoclass.Referee, error)
	Estimate(twoclass.Size, twoclass.Multi) twoclass.Cost
}

// twoClass is a method that is built from the rule which a Spec names.
type twoClass func(stages.Spec) twoClassRule

// form is the method's [Method.Form].
func (ruleOf twoClass) form(s stages.Spec) Method {
	if s.Has("shortlist") && fitsPairs(s) {
		return Method{Fit: ruleOf.fitShortlist, Scores: ruleOf.scoreShortlist, Estimate: ruleOf.estimateShortlist}
	}
	return Method{Fit: ruleOf.fit, Scores: scoreTwoClass, Standalone: saveTwoClass, Estimate: ruleOf.estimate}
}

// on returns the rule for a problem, whose training rows give a Gaussian kernel its default gamma.
func (ruleOf twoClass) on(ctx context.Context, s stages.Spec, p *Problem) (_ twoClassRule, err error) {
	rule := ruleOf(s)
	if margin, ok := rule.(twoclass.Margin); ok && margin.Gamma > 0 && !s.Has("gamma") {
		margin.Gamma, err = moments.InverseVariance(ctx, p.Features, p.Train)
		return margin, err
	}
	return rule, nil
}

func (ruleOf twoClass) fit(ctx context.Context, s stages.Spec, p *Problem) (*Model, error) {
	if _, err := ruleOf.estimate(s, p.shape()); err != nil {
		return nil, err
	}
	if err := p.checkNearOrigin(ctx, s); err != nil {
		return nil, err
	}
	rule, err := ruleOf.on(ctx, s, p)
	if err != nil {
		return nil, err
	}
	m, err := rule.Fit(ctx, p.training(), multiOf(s))
	if err != nil {
		return nil, withRemedy(err, s)
	}
	return &Model{Weights: m.Weights()}, nil
}

// withRemedy adds the remedy to a solver's failure.
func withRemedy(err error, s stages.Spec) error {
	switch {
	case errors.Is(err, svm.ErrNoConvergence):
		return fmt.Errorf("%s: %w; try cost=%g, or scale the features nearer to 1", s, err, s.Float("cost")/100)
	case errors.Is(err, twoclass.ErrPrecision):
		return fmt.Errorf("%s: %w; try eta=%g, or scale the features nearer to 1", s, err, s.Float("eta")/1000)
	}
	return err
}

// checkNearOrigin refuses rows so far from the origin that their uncentred inner products lose their differences.
func (p *Problem) checkNearOrigin(ctx context.Context, s stages.Spec) error {
	if p.Features.Images() != nil {
		return nil // pixels differ by whole grey levels
	}
	const mostSpreads = 3e5 // leaves a squared distance five digits
	first, err := p.Features.SquaredNorms(ctx, p.Train[:1])
	if err != nil {
		return err
	}
	var m moments.Means
	// Two rows of different classes nearly always settle it.
	for _, rows := range [][]int{{p.Train[0], p.Train[len(p.Train)-1]}, p.Train} {
		if m, err = moments.Of(ctx, p.Features, rows); err != nil || first[0] <= mostSpreads*mostSpreads*m.Variance {
			return err
		}
	}
	if m.Variance == 0 {
		return nil
	}
	return fmt.Errorf("%s cannot resolve features that lie %.3g from the origin and vary by only %.3g; subtract each column's mean",
		s, math.Sqrt(first[0]), math.Sqrt(m.Variance))
}

// The limits of a model for every pair, which grows as the square of the classes.
const (
	mostPairedClasses = 5000
	mostPairedWeights = 1 << 30
)

func (ruleOf twoClass) estimate(s stages.Spec, shape Shape) (Cost, error) {
	c := ruleOf(s).Estimate(twoclass.Size(shape), multiOf(s))
	if multiOf(s) != twoclass.OneAgainstRest && (shape.Classes > mostPairedClasses || c.Saved > mostPairedWeights) {
		return Cost{}, fmt.Errorf(
			"%s fits every pair of classes, and %d classes of %d training images are too many "+
				"(the limits are %d classes and 8 GiB of weights); add shortlist=8, or use --fit lda or --fit %s",
			s, shape.Classes, shape.Train, mostPairedClasses, s.With("multi", string(twoclass.OneAgainstRest)))
	}
	return costOf(c.Held, c.Saved, c.Operations, c.Gram), nil
}

func scoreTwoClass(ctx context.Context, m *Model, p *Problem, probes []int, variants []stages.Spec, emit func(Batch) error) error {
	model := twoclass.FromWeights(m.Weights)
	if model.NeedsRows() && len(p.Train) == 0 {
		return errNoTraining
	}
	return model.Scores(ctx, p.training(), multiOf(m.Spec), m.Classes, probes, func(first int, scores, evidence stages.Matrix) error {
		return emitTo(every(variants), Batch{First: first, Scores: scores, Evidence: evidence}, emit)
	})
}

func saveTwoClass(ctx context.Context, m *Model, p *Problem) (stages.Weights, bool, error) {
	model := twoclass.FromWeights(m.Weights)
	if model.NeedsRows() && len(p.Train) == 0 {
		return nil, false, errNoTraining
	}
	saved, err := model.Standalone(ctx, p.training())
	if err != nil {
		return nil, false, err
	}
	return saved.Weights(), saved.NeedsRows(), nil
}
