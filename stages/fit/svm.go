package fit

import (
	"cmp"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/twoclass"
)

// supportVectors is the C-SVM with a free bias.
var supportVectors = Method{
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
			shortlistKey,
		},
	},
	Form: twoClass(svmRule).form,
}

var costKey = stages.Key{Name: "cost", Help: "the price of a margin violation", Kind: stages.Float, Positive: true, Max: 1e12, Default: "1"}

func isGaussian(s stages.Spec) bool { return s.Text("kernel") == "rbf" }

// svmRule gives a Gaussian kernel the gamma 1 if the user gave none. [twoClass.on] replaces that once it sees the training rows.
func svmRule(s stages.Spec) twoClassRule {
	rule := twoclass.Margin{Cost: s.Float("cost")}
	if isGaussian(s) {
		rule.Gamma = cmp.Or(s.Float("gamma"), 1)
	}
	return rule
}
