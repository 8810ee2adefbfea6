package fit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/linear"
)

// lda is Fisher's linear discriminant analysis. It finds the directions w that maximise w'Sb w / w'S w.
// So it solves Sb w = l S w, where S = (1-s) Sw + s (tr Sw / d) I, and scales each direction to unit length.
// A direction whose l is zero separates nothing and is arbitrary, so it is left out.
var lda = discriminant(Method{
	Description: stages.Description{
		Name: "lda", Help: "Fisher's linear discriminants, then the nearest class", Version: 2,
		Keys: append(SearchKeys("euclidean", "cosine"), dimsKey, stages.Key{
			Name: "shrink", Help: "how far to pull the within-class scatter towards a sphere; auto is Ledoit and Wolf's choice",
			Kind: stages.Float, Max: 1, Words: []string{"auto"}, Default: "auto",
		}),
	},
	Fit: fitLDA,
})

// maxCondition is the largest condition number of S whose inverse still means something.
const maxCondition = 1e12

var errNoSpread = errors.New("the training images do not vary within any class, as when each class has only one, " +
	"so lda has no within-class scatter to learn from; use --fit nearest")

func fitLDA(ctx context.Context, s stages.Spec, p *Problem) (*Model, error) {
	solve := primalLDA
	switch n, d := len(p.Train), p.cols(); {
	case n == p.Classes:
		return nil, errNoSpread
	case s.Text("shrink") == "0" && d > n-p.Classes:
		return nil, fmt.Errorf("lda:shrink=0 needs at most %d features (%d training images less %d classes) and has %d, "+
			"so the within-class scatter is singular; use shrink=auto, or fewer features as with --project fisherfaces",
			n-p.Classes, n, p.Classes, d)
	case p.shape().wide():
		solve = dualLDA
	}
	w, err := solve(ctx, s, p)
	return &Model{Weights: w}, err
}

func errIllConditioned(shrink float64) error {
	return fmt.Errorf("with shrink=%g the within-class scatter is singular or nearly so (its condition number passes %g), "+
		"as when features are constant or repeat each other; use shrink=auto, or fewer features", shrink, maxCondition)
}

// spread is the sums over the residuals r = x - m_c that decide the shrinkage.
type spread struct {
	trace        float64 // tr Sw, the sum of |r|^2
	squares      float64 // the sum of the squares of Sw's entries
	fourthPowers float64 // the sum of |r|^4
}

// shrinkage returns s, and the multiple of I in S. Ledoit and Wolf's s (2004) is the ratio of the
// sampling noise in Sw to its distance from the sphere.
func (v spread) shrinkage(s stages.Spec, p *Problem) (shrink, shift float64) {
	n, d := float64(len(p.Train)), float64(p.cols())
	shrink = s.Float("shrink")
	if s.Text("shrink") == "auto" {
		shrink = 1
		if distance := v.squares - v.trace*v.trace/d; distance > 1e-14*v.squares {
			shrink = min(max((v.fourthPowers-v.squares/n)/distance, 1e-6), 1)
		}
	}
	return shrink, shrink * v.trace / d
}

// primalLDA factors S = C C' and whitens the rows of B, where Sb = B'B. The directions
// are C'^-1 times the principal axes of those rows.
func primalLDA(ctx context.Context, s stages.Spec, p *Problem) (stages.Weights, error) {
	m, sw, err := p.meansAndScatter(ctx)
	if err != nil {
		return nil, err
	}
	v := spread{sw.Matrix.Trace(), linalg.Dot(sw.Matrix.Data, sw.Matrix.Data), sw.FourthPowers}
	if v.trace == 0 {
		return nil, errNoSpread
	}
	shrink, shift := v.shrinkage(s, p)
	factor := linalg.New(p.cols(), p.cols())
	if !factorShifted(ctx, factor, 1-shrink, sw.Matrix, shift) {
		return nil, errIllConditioned(shrink)
	}
	if err := checkCondition(ctx, sw.Matrix, factor, shrink, shift); err != nil {
		return nil, err
	}
	whitened := contrasts(m.Class, p.size)
	linalg.SolveLower(ctx, factor, whitened)
	directions, err := scaledAxes(ctx, whitened, whitened.Rows)
	if err != nil {
		return nil, err
	}
	linalg.SolveLowerT(ctx, factor, directions)
	for i := range directions.Rows {
		w := directions.Row(i)
		linalg.Divide(w, math.Sqrt(linalg.Dot(w, w)))
		linalg.Orient(w)
	}
	return linear.Map{Coef: directions}.About(m.Overall).Weights(), nil
}

// checkCondition refuses an S past maxCondition, given its Cholesky factor. The factor's accuracy does not depend
// on the features' scales, which principal axes spread widely. So with S = D R D, where D is diagonal and R has
// ones there, it judges D^2 and R each alone. R's eigenvalues lie between 1 / tr R^-1 and d; only if those
// bounds fail are they needed.
func checkCondition(ctx context.Context, sw, factor stages.Matrix, shrink, shift float64) error {
	if sw.Trace() <= maxCondition*shift {
		return nil
	}
	d := sw.Rows
	scales, r := make([]float64, d), linalg.New(d, d)
	for i := range d {
		scales[i] = math.Sqrt((1-shrink)*sw.At(i, i) + shift)
		r.Set(i, i, scales[i])
	}
	if slices.Max(scales) > math.Sqrt(maxCondition)*slices.Min(scales) {
		return errIllConditioned(shrink)
	}
	linalg.SolveLower(ctx, factor, r) // its squares now sum to tr R^-1
	if float64(d)*linalg.Dot(r.Data, r.Data) <= maxCondition {
		return nil
	}
	for i := range d {
		for j, v := range sw.Row(i) {
			r.Set(i, j, (1-shrink)*v/(scales[i]*scales[j]))
		}
		r.Set(i, i, 1)
	}
	values, _, err := linalg.Eigen(ctx, r, func([]float64) int { return 0 })
	if err == nil && values[0] > maxCondition*values[d-1] {
		return errIllConditioned(shrink)
	}
	return err
}
