package fit

import (
	"context"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// msd is the maximum scatter difference. Where LDA maximises the ratio of w'Sb w to w'Sw w, it maximises
// w'Sb w - c w'Sw w among unit vectors w. It inverts nothing, so Sw may be singular.
// This file finds one subspace for all the classes, and msd_twoclass.go has the rule for two.
var msd = Method{
	Description: stages.Description{
		Name: "msd", Help: "the directions of maximum scatter difference, Sb - c Sw", Version: 4,
		Keys: append(onlyIf(inSubspace, append(SearchKeys("euclidean", "cosine"), dimsKey)),
			stages.Key{
				Name: "c", Help: "the weight of the within-class scatter; auto is 10, but for a two-class rule at most Fisher's ratio",
				Kind: stages.Float, Max: 1e12, Words: []string{"auto"}, Default: "auto",
			},
			stages.Key{
				Name: "multi", Help: "search one subspace for all the classes, or combine two-class rules",
				Words: append([]string{"subspace"}, multiWords...), Default: "subspace",
			},
			shortlistKey),
	},
	Form: func(s stages.Spec) Method {
		if inSubspace(s) {
			return subspaceMSD
		}
		return twoClass(differenceRule).form(s)
	},
}

var subspaceMSD = discriminant(Method{Fit: fitSubspaceMSD, Estimate: estimateSubspaceMSD})

func inSubspace(s stages.Spec) bool { return s.Text("multi") == "subspace" }

// scatterWeight returns c.
func scatterWeight(s stages.Spec) float64 {
	if s.Text("c") == "auto" {
		return 10
	}
	return s.Float("c")
}

func onlyIf(applies func(stages.Spec) bool, keys []stages.Key) []stages.Key {
	for i, key := range keys {
		keys[i].Applies = func(s stages.Spec) bool { return applies(s) && (key.Applies == nil || key.Applies(s)) }
	}
	return keys
}

// fitSubspaceMSD keeps the top L-1 eigenvectors of Sb - c Sw, negative eigenvalues too, within the span
// of the centred rows. With the total scatter St = Sb + Sw, the matrix is (1+c) Sb - c St.
// The weights also hold the "eigenvalues", of which the first is the criterion F(c).
func fitSubspaceMSD(ctx context.Context, s stages.Spec, p *Problem) (*Model, error) {
	span, err := p.rowSpan(ctx)
	if err != nil {
		return nil, err
	}
	c, rank := scatterWeight(s), span.between.Cols
	difference := span.total.Clone()
	linalg.GemmLower(ctx, linalg.Trans, linalg.NoTrans, 1+c, span.between, span.between, -c, difference)
	linalg.MirrorLower(ctx, difference)
	dims := min(p.Classes-1, rank)
	values, vectors, err := linalg.Eigen(ctx, difference, func([]float64) int { return dims })
	if err != nil {
		return nil, err
	}
	w := span.weights(ctx, vectors)
	w["eigenvalues"] = linalg.Vector(values[:dims]...)
	return &Model{Weights: w}, ctx.Err()
}

// estimateSubspaceMSD adds two eigenproblems as large as the span.
func estimateSubspaceMSD(s stages.Spec, shape Shape) (Cost, error) {
	cost, err := estimateDiscriminants(s, shape)
	side := float64(min(shape.Train, shape.Cols))
	return cost.plus(3*side*side, 15*side*side*side), err
}
