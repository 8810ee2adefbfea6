package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/principal"
)

// lpp is Laplacianfaces (He, Yan, Hu, Niyogi and Zhang, 2005), on the graph W that joins each training image to every image of
// its class, itself included. With X the training rows on their leading principal axes, and D the diagonal matrix of W's row sums,
// the directions are the top solutions of X'WX w = l X'DX w. Each is scaled so that w'X'DX w is the sum of D.
// X'WX is the scatter of the classes' sums, so there is at most one direction fewer than there are classes.
var lpp = narrowable(dimsOrAll, Method{
	Description: stages.Description{
		Name: "lpp", Help: "Laplacianfaces: the directions that keep each person's images together", Version: 2,
		Keys: []stages.Key{
			{
				Name: "dims", Help: "the most directions to keep; by default all, at most one fewer than the classes",
				Kind: stages.Int, Min: 1,
			},
			{
				Name: "energy", Help: "the share of the variance that the PCA before it keeps",
				Kind: stages.Float, Default: "0.98", Positive: true, Max: 1,
			},
		},
	},
	Takes: ImagesOrTables,
	Gram:  true,
	Columns: func(s stages.Spec, shape Shape) int {
		return max(1, min(cmp.Or(s.Int("dims"), shape.Cols), shape.Cols, shape.Classes-1))
	},
	Learn:      learnLPP,
	Apply:      applyAxes,
	Standalone: standaloneAxes,
	Unproject:  unprojectAxes,
}, "energy")

func learnLPP(ctx context.Context, s stages.Spec, x *stages.Features, train Training) (*Basis, error) {
	if len(train.Labels) != len(train.Rows) || train.Classes < 2 {
		return nil, fmt.Errorf("%s needs labelled training images of at least 2 classes", s.Name())
	}
	pca, err := principal.Fit(ctx, x, train.Rows, demand{energy: s.Float("energy")}.count)
	if err != nil {
		return nil, err
	}
	if len(pca.Values) == 0 {
		return nil, errNoAxes(s, train)
	}
	rows, err := pca.Map.Apply(ctx, x, train.Rows, train.Rows)
	if err != nil {
		return nil, err
	}
	values, directions, err := preservingDirections(ctx, rows, train)
	if err != nil {
		return nil, err
	}
	if len(values) == 0 {
		return nil, fmt.Errorf("%s finds no direction, because every class has the same mean; try --project pca", s.Name())
	}
	return dimsOrAll(s).basis(s, &principal.Axes{Values: values, Map: pca.Map.Then(ctx, directions)}), nil
}

// preservingDirections solves the eigenproblem for the rows X, which it overwrites. With X'DX = C C', the
// directions are C'^-1 times the principal axes of the classes' sums, once C^-1 has whitened those.
func preservingDirections(ctx context.Context, rows stages.Matrix, train Training) (values []float64, directions stages.Matrix, err error) {
	k := rows.Cols
	sums, sizes := linalg.New(train.Classes, k), make([]float64, train.Classes)
	for i, label := range train.Labels {
		linalg.Axpy(1, rows.Row(i), sums.Row(label))
		sizes[label]++
	}
	for i, label := range train.Labels {
		floats.Scale(math.Sqrt(sizes[label]), rows.Row(i))
	}
	factor, joined := linalg.New(k, k), linalg.New(k, k)
	linalg.AddScatter(ctx, factor, rows)
	// With few images, many directions collapse every class to a point, and all have l = 1.
	// A slight ridge puts first those along which the classes lie farthest apart.
	const tieBreak = 1e-6
	least := factor.At(k-1, k-1)
	for i := range k {
		factor.Row(i)[i] += tieBreak * least
	}
	if !linalg.Cholesky(ctx, factor) {
		return nil, directions, cmp.Or(ctx.Err(), errors.New("lpp cannot solve for so many principal axes; lower its energy"))
	}
	linalg.SolveLower(ctx, factor, sums)
	linalg.AddScatter(ctx, joined, sums)
	values, directions, err = linalg.Eigen(ctx, joined, func(values []float64) (rank int) {
		for rank < min(k, train.Classes-1) && values[rank] > principal.Negligible { // l is at most 1
			rank++
		}
		return rank
	})
	if err != nil {
		return nil, directions, err
	}
	linalg.SolveLowerT(ctx, factor, directions)
	floats.Scale(floats.Norm(sizes, 2), directions.Data)
	return values[:directions.Rows], directions, ctx.Err()
}
