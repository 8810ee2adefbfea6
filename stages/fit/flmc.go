package fit

import (
	"context"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/twoclass"
)

// flmc is the Fisher large margin classifier of Chen and Yang (2007): a linear SVM that also
// pays eta w'Sw w / 2 for the spread of each side along w. With eta=0 it is the linear SVM.
var flmc = twoClass(flmcRule, Method{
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
		},
	},
	Fit: func(ctx context.Context, s stages.Spec, p *Problem) (*Model, error) {
		return fitMargin(ctx, s, p, flmcRule(s))
	},
})

func flmcRule(s stages.Spec) twoclass.Margin {
	return twoclass.Margin{Eta: s.Float("eta"), Cost: s.Float("cost"), Pooled: s.Text("scatter") == "pooled"}
}
