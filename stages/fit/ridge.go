package fit

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/linear"
)

// ridge regresses the class indicators Y on the centred rows X, and searches among the predictions:
//
//	W = Y X (X'X + r I)^-1 = Y (K + r I)^-1 X,    r = lambda tr K / N,    K = X X'
//
// The L predictions span at most min(L-1, d) dimensions. The coordinates are a rotation of
// them into that many, which keeps every distance and angle. ridge_reduced.go has the route for a very large problem.
var ridge = discriminant(Method{
	Description: stages.Description{
		Name: "ridge", Help: "ridge regression on the classes, then the nearest class; suits far more features than images", Version: 3,
		Keys: append(SearchKeys("cosine", "euclidean"), stages.Key{
			Name: "lambda", Help: "the penalty, in units of the rows' mean squared distance from their mean",
			Kind: stages.Float, Positive: true, Max: 1e12, Default: "0.3",
		}, stages.Key{
			Name: "exact", Help: "if the images and the features both number more than this, solve a smaller problem, in far less time",
			Kind: stages.Int, Min: 8, Default: "4096",
		}),
	},
	Fit:        fitRidge,
	Dims:       allDims,
	Estimate:   estimateRidge,
	needsPlane: true,
})

func fitRidge(ctx context.Context, s stages.Spec, p *Problem) (*Model, error) {
	solve := primalRidge
	switch shape := p.shape(); {
	case reducesRidge(s, shape):
		solve = reducedRidge
	case shape.wide():
		solve = dualRidge
	}
	w, err := solve(ctx, s, p)
	if err != nil {
		return nil, err
	}
	m := &Model{Spec: s, Weights: w}
	if reducesRidge(s, p.shape()) {
		m.Notes = []string{fmt.Sprintf("with over %d images and features, ridge solves a smaller problem; exact=%d solves the whole, "+
			"in more time and memory", s.Int("exact"), p.cols())}
	}
	if allDims(m, s) == 1 {
		m.Notes = append(m.Notes,
			"ridge found one coordinate, as it does for two classes; a line has no angles, so it uses metric=euclidean")
	}
	return m, nil
}

func primalRidge(ctx context.Context, s stages.Spec, p *Problem) (stages.Weights, error) {
	m, sw, err := p.meansAndScatter(ctx)
	if err != nil {
		return nil, err
	}
	total := sw.Matrix.Clone()
	sums := p.between(m)
	linalg.AddScatter(ctx, total, sums)
	for c := range p.Classes {
		floats.Scale(math.Sqrt(p.size(c)), sums.Row(c)) // now Y X
	}
	w, err := ridgeDirections(ctx, s, p, total, sums, p.Classes)
	if err != nil {
		return nil, err
	}
	return linear.Map{Coef: w}.About(m.Overall).Weights(), nil
}

// ridgeDirections is the primal form, given the lower triangle of X'X and Y X. It overwrites both.
//
// If there would be more than most directions, it keeps those along which the classes differ most for the rows' spread.
// With X'X + r I = C C', those are C'^-1 times the principal axes of the whitened class means, as in lda.
func ridgeDirections(ctx context.Context, s stages.Spec, p *Problem, total, sums stages.Matrix, most int) (w stages.Matrix, err error) {
	if err := factorRidge(ctx, total, s, len(p.Train)); err != nil {
		return w, err
	}
	if min(p.Classes-1, sums.Cols) <= most {
		w = contrasts(sums, unweighted)
		solveFactored(ctx, total, w)
		return scaledAxes(ctx, w, most)
	}
	for c := range p.Classes {
		linalg.Divide(sums.Row(c), math.Sqrt(p.size(c)))
	}
	linalg.SolveLower(ctx, total, sums)
	w, err = scaledAxes(ctx, sums, most)
	linalg.SolveLowerT(ctx, total, w)
	return w, err
}

func dualRidge(ctx context.Context, s stages.Spec, p *Problem) (stages.Weights, error) {
	g, err := p.centredGram(ctx)
	if err != nil {
		return nil, err
	}
	if g.k.Trace() <= g.noise {
		return nil, errSameMeans
	}
	coef := contrasts(p.indicators(func(float64) float64 { return 1 }), unweighted)
	centreRows(coef)
	factor := g.k.Clone()
	if err := factorRidge(ctx, factor, s, len(p.Train)); err != nil {
		return nil, err
	}
	solveFactored(ctx, factor, coef)
	w := g.combine(ctx, coef)
	u, err := rotation(ctx, 1, w.coef, w.coordinates)
	if err != nil {
		return nil, err
	}
	if w, err = g.trim(combinations{product(ctx, u, w.coef), product(ctx, u, w.coordinates)}); err != nil {
		return nil, err
	}
	return g.weights(w), nil
}

func unweighted(int) float64 { return 1 }

// factorRidge turns a, which is the scatter or the Gram matrix of n rows, into the Cholesky factor of a + r I.
func factorRidge(ctx context.Context, a stages.Matrix, s stages.Spec, n int) error {
	lambda := s.Float("lambda")
	if a.Trace() == 0 {
		return errSameMeans
	}
	if least := float64(n) / maxCondition; lambda < least || !factorShifted(ctx, a, 1, a, lambda*a.Trace()/float64(n)) {
		return fmt.Errorf("ridge:lambda=%g is too small to solve with these %d rows; raise it, as to the default of 0.3", lambda, n)
	}
	return nil
}
