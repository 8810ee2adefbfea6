package linalg

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
)

// secular is the eigenproblem of diag(poles) + rho z z', with distinct rising poles and no zero in z.
// Its eigenvalues are the roots of
//
//	f(x) = 1 + sum of weights[j] / (poles[j] - x),    weights[j] = rho z[j]^2,
//
// one after each pole. A root is held as an offset from its nearer pole, so that its
// distance from every pole is known to full precision.
type secular struct {
	poles, weights, z []float64
	origins, offsets  []float64
}

func newSecular(n int) secular {
	m := New(5, n)
	return secular{m.Row(0), m.Row(1), m.Row(2), m.Row(3), m.Row(4)}
}

func (s *secular) root(i int) float64 { return s.origins[i] + s.offsets[i] }

// solve finds the roots, and then replaces z with the vector for which they are exact. That
// keeps the eigenvectors orthogonal however close the roots lie (Gu and Eisenstat, 1994).
func (s *secular) solve(ctx context.Context) error {
	const batch = 64
	n := len(s.poles)
	err := forLarge(ctx, n, n, batch, func(lo, hi int) error {
		for i := lo; i < hi; i++ {
			if !s.findRoot(i) {
				return errNoConvergence
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return forLarge(ctx, n, n, batch, func(lo, hi int) error {
		for j := lo; j < hi; j++ {
			s.z[j] = math.Copysign(math.Sqrt(s.exactWeight(j)), s.z[j])
		}
		return nil
	})
}

// exactWeight is Löwner's formula for the j'th weight, given the poles and the roots.
func (s *secular) exactWeight(j int) float64 {
	pole := s.poles[j]
	weight := (s.origins[j] - pole) + s.offsets[j]
	for i, other := range s.poles {
		if i != j {
			weight *= ((s.origins[i] - pole) + s.offsets[i]) / (other - pole)
		}
	}
	return weight
}

// vector writes root i's unit eigenvector into dst.
func (s *secular) vector(dst []float64, i int) {
	dst = dst[:len(s.poles)]
	origin, offset := s.origins[i], s.offsets[i]
	for j, pole := range s.poles {
		dst[j] = s.z[j] / ((pole - origin) - offset)
	}
	floats.Scale(1/math.Sqrt(Dot(dst, dst)), dst)
}

// findRoot finds the root after pole i. Each step fits the terms on either side of the root with
// a constant plus one pole, and solves that model (Bunch, Nielsen and Sorensen, 1978). A step that
// would leave the bracket bisects it.
func (s *secular) findRoot(i int) bool {
	isLast := i == len(s.poles)-1
	origin, left, right := s.poles[i], 0.0, 0.0 // the bounding poles, as offsets; past the last, a bound on the root
	if isLast {
		right = 2 * floats.Sum(s.weights)
	} else {
		right = s.poles[i+1] - origin
	}
	low, high, x := left, right, right/2
	const patience = 400
	for step := range patience {
		below, belowSlope := poleSums(s.poles[:i+1], s.weights[:i+1], origin, x)
		above, aboveSlope := poleSums(s.poles[i+1:], s.weights[i+1:], origin, x)
		f := 1 + below + above
		if step == 0 && f < 0 && !isLast { // the root is nearer the pole above
			origin, left, right, low, high, x = s.poles[i+1], -right, 0, -right, 0, -x
		}
		if f < 0 {
			low = x
		} else {
			high = x
		}
		if math.Abs(f) <= 4*epsilon*(1-below+above) || high-low <= 2*epsilon*math.Abs(x) {
			s.origins[i], s.offsets[i] = origin, x
			return true
		}
		// The model is c + p/(left-x) + q/(right-x), where left or right is zero.
		toLeft, toRight := left-x, right-x
		p, q, c := toLeft*toLeft*belowSlope, toRight*toRight*aboveSlope, f-toLeft*belowSlope-toRight*aboveSlope
		x = smallerRoot(c, c*(left+right)+p+q, p*right+q*left)
		if !(low < x && x < high) {
			x = (low + high) / 2
		}
	}
	return false
}

// poleSums returns the sum of weights[j] / ((poles[j] - origin) - x), and its derivative in x.
func poleSums(poles, weights []float64, origin, x float64) (sum, slope float64) {
	weights = weights[:len(poles)]
	for j, pole := range poles {
		inverse := 1 / ((pole - origin) - x)
		term := weights[j] * inverse
		sum, slope = sum+term, slope+term*inverse
	}
	return sum, slope
}

// smallerRoot returns (b - sqrt(b^2 - 4ac)) / 2a, a root of a x^2 - b x + c, without cancellation.
func smallerRoot(a, b, c float64) float64 {
	root := math.Sqrt(math.Abs(b*b - 4*a*c))
	if b > 0 {
		return 2 * c / (b + root)
	}
	return (b - root) / (2 * a)
}
