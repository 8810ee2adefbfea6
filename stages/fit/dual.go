package fit

import (
	"context"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/linear"
)

// This file has what the dual forms of the discriminants share.

// dotNoise is the share of an uncentred inner product below which a difference of them is only rounding.
const dotNoise = 1e-13

// centredGram is what a wide problem knows of its rows. With X the N x d centred training rows,
// a direction is a X for a row a of N coefficients, and its squared length is a K a'.
type centredGram struct {
	k     stages.Matrix // K = X X'
	means []float64     // each training row's inner product with the mean, uncentred
	noise float64       // a sum of squares below this is rounding error
}

func (p *Problem) centredGram(ctx context.Context) (centredGram, error) {
	return p.centred.Get(ctx, func() (centredGram, error) {
		g := centredGram{k: linalg.New(len(p.Train), len(p.Train))}
		if err := p.Features.Dot(ctx, p.Train, p.Train, g.k); err != nil {
			return centredGram{}, err
		}
		g.noise = dotNoise * g.k.Trace()
		g.means = linalg.CenterGram(ctx, g.k)
		return g, nil
	})
}

// combinations is some directions of a wide problem, a row for each in both matrices.
type combinations struct {
	coef        stages.Matrix // the coefficients a
	coordinates stages.Matrix // the training rows' coordinates, a K
}

// combine returns the directions with the given coefficients, which it takes over.
func (g centredGram) combine(ctx context.Context, coef stages.Matrix) combinations {
	centreRows(coef) // or the uncentred rows would bring their mean along
	return combinations{coef, product(ctx, coef, g.k)}
}

func (c combinations) squaredLength(i int) float64 {
	return linalg.Dot(c.coef.Row(i), c.coordinates.Row(i))
}

// trim drops the directions from the first whose rows cancel, leaving only rounding error.
func (g centredGram) trim(c combinations) (combinations, error) {
	kept := 0
	for kept < c.coef.Rows {
		if a := c.coef.Row(kept); !(c.squaredLength(kept) > g.noise/float64(len(a))*linalg.Dot(a, a)) {
			break
		}
		kept++
	}
	if kept == 0 {
		return c, errSameMeans
	}
	return combinations{c.coef.RowRange(0, kept), c.coordinates.RowRange(0, kept)}, nil
}

// weights returns the discriminant model with the directions c, and its gallery.
func (g centredGram) weights(c combinations) stages.Weights {
	w := linear.Map{Coef: c.coef, OnRows: true}.About(g.means).Weights()
	w[galleryName] = c.coordinates.Transposed()
	return w
}

// indicators returns the L x N matrix whose row c holds value(n_c) for the members of class c, and 0 elsewhere.
func (p *Problem) indicators(value func(size float64) float64) stages.Matrix {
	y := linalg.New(p.Classes, len(p.Train))
	for c := range p.Classes {
		lo, hi := p.ends.Span(c)
		linalg.Fill(y.Row(c)[lo:hi], value(float64(hi-lo)))
	}
	return y
}
