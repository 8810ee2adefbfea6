package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/moments"
	"example.com/runpipe/stages/internal/svm"
	"example.com/runpipe/stages/internal/twoclass"
)

// supportVectors is the C-SVM with a free bias.
var supportVectors = twoClass(svmRule, Method{
	Description: stages.Description{
		Name: "svm", Help: "the support vector machine", Version: 1,
		Keys: []stages.Key{
			{
				Name: "kernel", Help: "the inner product, or the Gaussian exp(-gamma |x-y|^2)",
				Words: []string{"linear", "rbf"}, Default: "linear",
			},
			costKey,
			{
				Name: "gamma", Help: "for kernel=rbf; by default 1 over the sum of the features' variances",
				Kind: stages.Float, Positive: true, Applies: isGaussian,
			},
			multiKey,
		},
	},
	Fit: fitSVM,
})

var costKey = stages.Key{Name: "cost", Help: "the price of a margin violation", Kind: stages.Float, Positive: true, Max: 1e12, Default: "1"}

func isGaussian(s stages.Spec) bool { return s.Text("kernel") == "rbf" }

// svmRule has the gamma 1 where the default is wanted, which only the training rows can give.
func svmRule(s stages.Spec) twoclass.Margin {
	rule := twoclass.Margin{Cost: s.Float("cost")}
	if isGaussian(s) {
		rule.Gamma = cmp.Or(s.Float("gamma"), 1)
	}
	return rule
}

func fitSVM(ctx context.Context, s stages.Spec, p *Problem) (*Model, error) {
	rule := svmRule(s)
	if isGaussian(s) && !s.Has("gamma") {
		var err error
		if rule.Gamma, err = moments.InverseVariance(ctx, p.Features, p.Train); err != nil {
			return nil, err
		}
	}
	return fitMargin(ctx, s, p, rule)
}

// fitMargin adds the remedy to a solver's failure.
func fitMargin(ctx context.Context, s stages.Spec, p *Problem, rule twoclass.Margin) (*Model, error) {
	m, err := fitTwoClass(ctx, s, p, rule)
	switch {
	case errors.Is(err, svm.ErrNoConvergence):
		return nil, fmt.Errorf("%s: %w; try cost=%g, or scale the features nearer to 1", s, err, rule.Cost/100)
	case errors.Is(err, twoclass.ErrPrecision):
		return nil, fmt.Errorf("%s: %w; try eta=%g, or scale the features nearer to 1", s, err, rule.Eta/1000)
	}
	return m, err
}
