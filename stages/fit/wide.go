package fit

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/principal"
	"example.com/runpipe/stages"
)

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
		g.noise = dotNoise * trace(g.k)
		g.means, _ = principal.CenterGram(g.k)
		return g, nil
	})
}

// weights returns the discriminant model whose directions have the coefficients coef, with its gallery. If unit
// is set, it scales each direction to unit length. It drops from the first one that is too short to be trusted.
func (g centredGram) weights(ctx context.Context, coef stages.Matrix, unit bool) (stages.Weights, error) {
	centreRows(coef) // or the uncentred rows would bring their mean along
	coordinates := linalg.New(coef.Rows, coef.Cols)
	linalg.Mul(ctx, coordinates, coef, g.k)
	kept, seen := 0, false
	for ; kept < coef.Rows; kept++ {
		a, onRows := coef.Row(kept), coordinates.Row(kept)
		squared := linalg.Dot(a, onRows)
		trusted := squared > g.noise/float64(len(a))*linalg.Dot(a, a)
		if seen = seen || trusted; !unit {
			continue
		}
		if !trusted {
			break
		}
		divide(a, math.Sqrt(squared))
		divide(onRows, math.Sqrt(squared))
	}
	if !seen {
		return nil, errSameMeans
	}
	w := aboutMean(coef.RowRange(0, kept), g.means, true)
	w[galleryName] = coordinates.RowRange(0, kept).Transposed()
	return w, nil
}

// indicators returns the L x N matrix whose row c holds value(n_c) for the members of class c, and 0 elsewhere.
func (p *Problem) indicators(value func(size float64) float64) stages.Matrix {
	y := linalg.New(p.Classes, len(p.Train))
	for c := range p.Classes {
		lo, hi := p.span(c)
		fill(y.Row(c)[lo:hi], value(float64(hi-lo)))
	}
	return y
}

// contrasts returns Helmert's contrasts of the L rows: row j sets the weighted mean of rows 0 to j against row j+1.
// They have the same scatter as the rows have about their weighted mean, in one row fewer.
func contrasts(rows stages.Matrix, weight func(row int) float64) stages.Matrix {
	out := linalg.New(rows.Rows-1, rows.Cols)
	mean, total := slices.Clone(rows.Row(0)), weight(0)
	for j := range out.Rows {
		next, w := rows.Row(j+1), weight(j+1)
		addDifference(out.Row(j), math.Sqrt(total*w/(total+w)), mean, next)
		total += w
		addDifference(mean, w/total, next, mean)
	}
	return out
}

func centreRows(m stages.Matrix) {
	for i := range m.Rows {
		floats.AddConst(-floats.Sum(m.Row(i))/float64(m.Cols), m.Row(i))
	}
}

func trace(m stages.Matrix) float64 {
	var sum float64
	for i := range m.Rows {
		sum += m.At(i, i)
	}
	return sum
}

// factorShifted overwrites l with the Cholesky factor of scale a + shift I, and reports whether there is one.
func factorShifted(ctx context.Context, l stages.Matrix, scale float64, a stages.Matrix, shift float64) bool {
	for i := range a.Rows {
		floats.ScaleTo(l.Row(i), scale, a.Row(i))[i] += shift
	}
	return linalg.Cholesky(ctx, l)
}
