package fit

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/linear"
	"example.com/runpipe/stages/internal/moments"
)

// ridge regresses the class indicators Y on the centred rows X, and searches among the predictions:
//
//	W = Y X (X'X + r I)^-1 = Y (K + r I)^-1 X,    r = lambda tr K / N,    K = X X'
//
// The L predictions span at most min(L-1, d) dimensions. The coordinates are a rotation of
// them into that many, which keeps every distance and angle.
var ridge = discriminant(Method{
	Description: stages.Description{
		Name: "ridge", Help: "ridge regression on the classes, then the nearest class; suits far more features than images", Version: 2,
		Keys: append(SearchKeys("cosine", "euclidean"), stages.Key{
			Name: "lambda", Help: "the penalty, in units of the rows' mean squared distance from their mean",
			Kind: stages.Float, Positive: true, Max: 1e12, Default: "0.3",
		}),
	},
	Fit:      fitRidge,
	Dims:     allDims,
	Estimate: estimateRidge,
	Scores: func(ctx context.Context, m *Model, p *Problem, probes []int, variants []stages.Spec, emit func(Batch) error) error {
		return searchSpace(ctx, m, p, probes, euclideanOnALine(m, variants...), emit)
	},
	Compare: func(ctx context.Context, m *Model, p *Problem, rows []int, variant stages.Spec) (Comparison, error) {
		return compareInSpace(ctx, m, p, rows, euclideanOnALine(m, variant)[0])
	},
})

func fitRidge(ctx context.Context, s stages.Spec, p *Problem) (*Model, error) {
	solve := primalRidge
	if p.shape().wide() {
		solve = dualRidge
	}
	w, err := solve(ctx, s.Float("lambda"), p)
	if err != nil {
		return nil, err
	}
	m := &Model{Spec: s, Weights: w}
	if allDims(m, s) == 1 {
		m.Notes = []string{"ridge found one coordinate, as it does for two classes; a line has no angles, so it uses metric=euclidean"}
	}
	return m, nil
}

// euclideanOnALine changes the variants' metric if m has one coordinate.
// A cosine would then be 1 for every class that has a row on the probe's side.
func euclideanOnALine(m *Model, variants ...stages.Spec) []stages.Spec {
	if allDims(m, m.Spec) > 1 {
		return variants
	}
	return slice.Map(variants, func(v stages.Spec) stages.Spec { return v.With("metric", "euclidean") })
}

func primalRidge(ctx context.Context, lambda float64, p *Problem) (stages.Weights, error) {
	m, err := p.classMeans(ctx)
	if err != nil {
		return nil, err
	}
	total, err := ownWithinScatter(ctx, p, m)
	if err != nil {
		return nil, err
	}
	sums := p.between(m)
	linalg.AddScatter(ctx, total, sums)
	for c := range p.Classes {
		floats.Scale(math.Sqrt(p.size(c)), sums.Row(c)) // now Y X
	}
	w := contrasts(sums, unweighted)
	if err := solveRidge(ctx, total, lambda, len(p.Train), w); err != nil {
		return nil, err
	}
	if w, err = scaledAxes(ctx, w); err != nil {
		return nil, err
	}
	return linear.Map{Coef: w}.About(m.Overall).Weights(), nil
}

// mostSharedCols is the widest problem whose Sw is kept for the fold's other models. Past it, a second
// copy would take more memory than all else, as it does for the texture features of many images.
var mostSharedCols = 4096

// ownWithinScatter returns the lower triangle of Sw, in a matrix that the caller may overwrite.
func ownWithinScatter(ctx context.Context, p *Problem, m moments.Means) (stages.Matrix, error) {
	if p.cols() <= mostSharedCols {
		_, sw, err := p.meansAndScatter(ctx)
		return sw.Matrix.Clone(), err
	}
	sw := linalg.New(p.cols(), p.cols())
	return sw, p.residuals(m).Each(ctx, func(block stages.Matrix) {
		linalg.GemmLower(ctx, linalg.Trans, linalg.NoTrans, 1, block, block, 1, sw)
	})
}

// estimateRidge is [estimateDiscriminants], except where Sw is the model's own. There is then
// only one d x d matrix, and it is gone before the search begins.
func estimateRidge(s stages.Spec, shape Shape) (Cost, error) {
	cost, err := estimateDiscriminants(s, shape)
	if !shape.wide() && shape.Cols > mostSharedCols {
		n, t, d, l := shape.floats()
		dims := min(l, d)
		fitting, searching := d*d+4*l*d+4*dims*dims, 2*l*d+2*(n+t)*dims
		cost.Memory = int64(8 * max(fitting, searching))
	}
	return cost, err
}

func dualRidge(ctx context.Context, lambda float64, p *Problem) (stages.Weights, error) {
	g, err := p.centredGram(ctx)
	if err != nil {
		return nil, err
	}
	if g.k.Trace() <= g.noise {
		return nil, errSameMeans
	}
	coef := contrasts(p.indicators(func(float64) float64 { return 1 }), unweighted)
	centreRows(coef)
	if err := solveRidge(ctx, g.k.Clone(), lambda, len(p.Train), coef); err != nil {
		return nil, err
	}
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

// solveRidge multiplies the rows of b by (a + r I)^-1, where a is the scatter or the Gram matrix of n rows. It overwrites a.
func solveRidge(ctx context.Context, a stages.Matrix, lambda float64, n int, b stages.Matrix) error {
	if a.Trace() == 0 {
		return errSameMeans
	}
	if least := float64(n) / maxCondition; lambda < least || !factorShifted(ctx, a, 1, a, lambda*a.Trace()/float64(n)) {
		return fmt.Errorf("ridge:lambda=%g is too small to solve with these %d rows; raise it, as to the default of 0.3", lambda, n)
	}
	linalg.SolveLower(ctx, a, b)
	linalg.SolveLowerT(ctx, a, b)
	return nil
}
