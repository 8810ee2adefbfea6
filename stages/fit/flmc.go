package fit

import (
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/twoclass"
)

// flmc is the Fisher large margin classifier of Chen and Yang (2007): a linear SVM that also pays for
// the spread of each side along w. For two sides, with the labels y = ±1 and the within-side scatter Sw, it solves
//
//	minimise w'(I + eta Sw)w / 2 + cost * the sum of slacks,   subject to   y (w'x + b) >= 1 - slack,   slack >= 0
//
// Write I + eta Sw = LL', v = L'w and z = L^-1 x. The objective is then v'v / 2 + cost * the sum of slacks, and the
// constraint is y (v'z + b) >= 1 - slack. So the method is three steps: whiten the rows, fit the linear SVM v to them, and
// take w = L'^-1 v. With eta = 0 it is the linear SVM. As eta grows, w turns into the null space of Sw, if there is one.
//
// Package twoclass takes those steps in primal.go. Its comment maps the shorter routes for other shapes of problem.
var flmc = Method{
	Description: stages.Description{
		Name: "flmc", Help: "the Fisher large margin classifier: a linear SVM that also keeps each class tight", Version: 1,
		Keys: []stages.Key{
			{Name: "eta", Help: "the weight of the within-class scatter", Kind: stages.Float, Max: 1e12, Default: "0.1"},
			costKey,
			{
				Name: "scatter", Help: "that of each problem's two sides, or of all the classes",
				Words: []string{"pair", "pooled"}, Default: "pair",
			},
			multiKey,
			shortlistKey,
		},
	},
	Form: twoClass(flmcRule).form,
}

func flmcRule(s stages.Spec) twoClassRule {
	return twoclass.Margin{Eta: s.Float("eta"), Cost: s.Float("cost"), Pooled: s.Text("scatter") == "pooled"}
}
