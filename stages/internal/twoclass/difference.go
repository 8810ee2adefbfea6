package twoclass

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/linear"
	"example.com/runpipe/stages/internal/principal"
)

// ScatterDifference takes for w the top unit eigenvector of gg' - C Sw within the span of the
// centred rows, signed so that w'g > 0. The threshold lies midway between the sides' means.
//
// With the total scatter St = Sw + kappa gg', the matrix is (1 + C kappa) gg' - C St. On the
// principal axes that is a diagonal plus rank one, whose top eigenvalue solves one scalar equation.
type ScatterDifference struct {
	C float64
	// Capped lowers C to each problem's Fisher ratio, where w is Fisher's direction. Beyond that
	// the top eigenvalue is negative, and w turns towards the least scatter, wherever the means lie.
	Capped bool
}

// Fit learns the functions that multi needs.
func (r ScatterDifference) Fit(ctx context.Context, t Training, multi Multi) (*Model, error) {
	if multi == OneAgainstRest {
		return r.againstRest(ctx, t)
	}
	m := pairModel(t, 0)
	return m, fitPairs(ctx, t, m, r.pairFitter(t))
}

func (r ScatterDifference) pairFitter(t Training) pairFitter {
	return func(ctx context.Context, _ *scratch, p pair, out []float64, onRows bool) (float64, error) {
		rows := slices.Concat(t.members(p.a), t.members(p.b))
		s, err := spanOf(ctx, t.Features, rows)
		if err != nil {
			return 0, err
		}
		w := make([]float64, len(s.Values))
		bias := r.direction(s, 0, len(t.members(p.a)), w)
		if onRows && !s.Map.OnRows {
			// St w' = w gives w = X'(Xw') for the centred rows X.
			bias += linalg.Dot(w, s.Map.Offset)
			for k, variance := range s.Values {
				w[k] /= variance
			}
			linalg.MulABt(ctx, linalg.Vector(out...), linalg.Vector(w...), s.coordinates)
			return bias, nil
		}
		affine := s.compose(ctx, linalg.Vector(w...), []float64{bias})
		if !onRows {
			affine, err = affine.Directions(ctx, t.Features, rows)
		}
		if err != nil {
			return 0, err
		}
		copy(out, affine.Coef.Data)
		return affine.Offset[0], nil
	}
}

func (r ScatterDifference) againstRest(ctx context.Context, t Training) (*Model, error) {
	s, err := spanOf(ctx, t.Features, t.Rows)
	if err != nil {
		return nil, err
	}
	w, bias := linalg.New(len(t.Ends), len(s.Values)), make([]float64, len(t.Ends))
	for c := range t.Ends {
		lo, hi := t.Ends.Span(c)
		bias[c] = r.direction(s, lo, hi, w.Row(c))
	}
	affine := s.compose(ctx, w, bias)
	return &Model{coef: affine.Coef, bias: affine.Offset, onRows: affine.OnRows}, ctx.Err()
}

// span is some rows' principal axes, and the rows' coordinates on them.
type span struct {
	*principal.Axes
	coordinates linalg.Matrix
}

func spanOf(ctx context.Context, x *stages.Features, rows []int) (s span, err error) {
	if s.Axes, err = principal.Fit(ctx, x, rows, principal.All); err != nil {
		return span{}, err
	}
	s.coordinates, err = s.Map.Apply(ctx, x, rows, rows)
	return s, err
}

// compose returns the map from features to w coordinates + bias.
func (s span) compose(ctx context.Context, w linalg.Matrix, bias []float64) linear.Map {
	affine := s.Map.Then(ctx, w)
	floats.Add(affine.Offset, bias)
	return affine
}

// gap returns g for the rows [lo, hi) against the others. The coordinates sum to zero, so one side gives it.
func (s span) gap(lo, hi int) []float64 {
	g, weight := make([]float64, len(s.Values)), 1/kappa(hi-lo, s.coordinates.Rows)
	for i := lo; i < hi; i++ {
		linalg.Axpy(weight, s.coordinates.Row(i), g)
	}
	return g
}

// fisherRatio returns g'Sw^-1 g within the span, or +Inf if Sw is singular there.
func (s span) fisherRatio(g []float64, kappa float64) float64 {
	var ratio float64 // g'St^-1 g
	for j, variance := range s.Values {
		ratio += g[j] * g[j] / variance
	}
	if s.coordinates.Rows-2 < len(g) || 1-kappa*ratio < 1e-10 {
		return math.Inf(1)
	}
	return ratio / (1 - kappa*ratio)
}

// direction sets w for the rows [lo, hi) against the others, and returns the bias. Equal means leave w zero.
func (r ScatterDifference) direction(s span, lo, hi int, w []float64) float64 {
	n, g := s.coordinates.Rows, s.gap(lo, hi)
	const negligible = 1e-24 // of the top variance: the square of a rounding error
	if len(g) == 0 || linalg.Dot(g, g) <= negligible*s.Values[0] {
		return 0
	}
	if k := kappa(hi-lo, n); r.Capped && s.fisherRatio(g, k) < r.C {
		floats.DivTo(w, g, s.Values)
	} else {
		r.topEigenvector(w, g, s.Values, k)
	}
	floats.Scale(1/math.Sqrt(linalg.Dot(w, w)), w)
	// The means lie at g n2/n and -g n1/n.
	return -linalg.Dot(w, g) * float64(n-2*(hi-lo)) / float64(2*n)
}

// topEigenvector returns the top eigenvalue F of weight gg' - C diag(variances), where weight is
// 1 + C kappa, and sets w along its vector: w = g / (F + C variances).
//
// F solves weight * sum of g^2 / (F + C variance) = 1, to the right of the pole at the smallest variance.
// The reciprocal of that sum is concave and rising, so Newton's method climbs to the root from its left.
func (r ScatterDifference) topEigenvector(w, g, variances []float64, kappa float64) float64 {
	weight, least := 1+r.C*kappa, variances[len(variances)-1]
	pole := func(k int) float64 { return r.C * (variances[k] - least) }
	shifted := 1e-100 * linalg.Dot(g, g) // F + C least; each term alone bounds it from below
	for k, v := range g {
		shifted = max(shifted, weight*v*v-pole(k))
	}
	const mostSteps = 200
	for range mostSteps {
		for k, v := range g {
			w[k] = v / (shifted + pole(k))
		}
		total := linalg.Dot(w, g)
		step := total * (weight*total - 1) / linalg.Dot(w, w)
		if !(step > 1e-15*shifted) {
			break
		}
		shifted += step
	}
	return shifted - r.C*least
}

// Criterion returns, for classes a and b and each c, the top eigenvalue F(c) of gg' - c Sw in the
// whole feature space. It also returns Fisher's best ratio g'Sw^-1 g, or +Inf if Sw is singular.
func Criterion(ctx context.Context, t Training, a, b int, cs []float64) (f []float64, fisher float64, err error) {
	rows, first := slices.Concat(t.members(a), t.members(b)), len(t.members(a))
	s, err := spanOf(ctx, t.Features, rows)
	if err != nil {
		return nil, 0, err
	}
	g, k, spansAll := s.gap(0, first), kappa(first, len(rows)), len(s.Values) == t.cols()
	f, w := make([]float64, len(cs)), make([]float64, len(g))
	for i, c := range cs {
		if len(g) > 0 {
			f[i] = ScatterDifference{C: c}.topEigenvector(w, g, s.Values, k)
		}
		if !spansAll {
			f[i] = max(f[i], 0)
		}
	}
	if !spansAll {
		return f, math.Inf(1), nil
	}
	return f, s.fisherRatio(g, k), nil
}
