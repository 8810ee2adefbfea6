package fit

import (
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/twoclass"
)

// differenceRule is the paper's own rule, for two classes whose means differ by g = m_1 - m_2:
//
//	w maximises (w'g)^2 - c w'Sw w among unit vectors,   so it is the top eigenvector of gg' - c Sw
//	x is of the first class if w'(x - (m_1 + m_2) / 2) > 0,   where w is signed so that w'g > 0
//
// With c = 0 that is the nearest mean, and with c at Fisher's best ratio w is Fisher's direction.
// [twoclass.ScatterDifference] finds w from one scalar equation, because gg' has rank one.
func differenceRule(s stages.Spec) twoClassRule {
	return twoclass.ScatterDifference{C: scatterWeight(s), Capped: s.Text("c") == "auto"}
}

// ScatterDifference returns the two-class criterion of msd for classes a and b. For each c, F(c) is the
// top eigenvalue of gg' - c Sw in the whole feature space, where g is the difference of the two means.
//
// It also returns Fisher's best ratio g'Sw^-1 g, at which F crosses zero. If Sw is singular
// the ratio is +Inf, and F never falls below zero.
func ScatterDifference(ctx context.Context, p *Problem, a, b int, cs []float64) (f []float64, fisher float64, err error) {
	if a == b || min(a, b) < 0 || max(a, b) >= p.Classes {
		return nil, 0, fmt.Errorf("classes %d and %d are not two of the problem's %d, which count from 0", a, b, p.Classes)
	}
	if i := slices.IndexFunc(cs, func(c float64) bool { return !(c >= 0) || math.IsInf(c, 1) }); i >= 0 {
		return nil, 0, fmt.Errorf("c takes a number from 0 up, not %g", cs[i])
	}
	if err := p.checkRows(ctx, slices.Concat(p.members(a), p.members(b))); err != nil {
		return nil, 0, err
	}
	return twoclass.Criterion(ctx, p.training(), a, b, cs)
}
