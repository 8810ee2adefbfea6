package twoclass

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages/internal/svm"
)

// deflater turns XX' into X (I + eta Sw)^-1 X'. The zero value is ready to use.
//
// Sw is a sum of rank-one terms m/(m+1) (X'h)(X'h)', where the contrast h takes a row less the mean
// of the m rows before it in its group. By Sherman and Morrison, each term takes tt' from Q, where
// t = Qh / sqrt((m+1)/(m eta) + h'Qh). The terms are gathered and then applied in one product.
type deflater struct {
	terms linalg.Matrix // the t not yet taken from Q
	sums  []float64     // each term's sum over the rows before the present one in its group
	above []float64     // the sum of those rows of Q
	coef  []float64
}

// deflate overwrites q, whose rows are in the given groups. It returns the error that rounding
// may cause in a decision value, for multipliers of size 1.
func (d *deflater) deflate(ctx context.Context, q linalg.Matrix, groups group.Ends, eta float64) (rounding float64, err error) {
	if eta == 0 {
		return 0, nil
	}
	noise, spread := measure(q)
	if eta*noise > svm.Tolerance {
		return 0, ErrPrecision
	}
	const mostTerms = 64
	n, terms := q.Rows, 0
	d.terms, d.above = d.terms.Reuse(min(n, mostTerms), n), slice.Resize(d.above, n)
	d.sums, d.coef = slice.Resize(d.sums, mostTerms), slice.Resize(d.coef, mostTerms)
	for g := range groups {
		lo, hi := groups.Span(g)
		clear(d.sums[:terms])
		clear(d.above)
		for i := lo + 1; i < hi; i++ {
			d.add(q, terms, lo, i, eta)
			terms++
			if terms < mostTerms {
				continue
			}
			if ctx.Err() != nil {
				return 0, ctx.Err()
			}
			linalg.Gemm(ctx, linalg.Trans, linalg.NoTrans, -1, d.terms, d.terms, 1, q)
			floats.Scale(-1, d.sums)
			linalg.AddRows(d.above, d.sums, d.terms)
			terms = 0
		}
	}
	last := d.terms.RowRange(0, terms)
	linalg.Gemm(ctx, linalg.Trans, linalg.NoTrans, -1, last, last, 1, q)
	return eta * noise * spread, nil
}

// add computes term k, for row i of the group that starts at row lo.
func (d *deflater) add(q linalg.Matrix, k, lo, i int, eta float64) {
	share := 1 / float64(i-lo)
	linalg.Axpy(1, q.Row(i-1), d.above)
	t := d.terms.Row(k)
	copy(t, q.Row(i))
	linalg.Axpy(-share, d.above, t)
	sums, coef := d.sums[:k], d.coef[:k]
	terms, n := d.terms.Data, len(t)
	for j := range sums {
		sums[j] += terms[j*n+i-1]
		coef[j] = share*sums[j] - terms[j*n+i]
	}
	linalg.AddRows(t, coef, d.terms.RowRange(0, k))

	before := sum(t[lo:i])
	factor := 1 / math.Sqrt((1+share)/eta+max(t[i]-share*before, 0))
	d.sums[k] = factor * before
	floats.Scale(factor, t)
}

// measure returns the rounding error in an entry of the Gram matrix k, and the rows' largest squared distance from the first.
func measure(k linalg.Matrix) (noise, spread float64) {
	const epsilon = 0x1p-53
	for i, withFirst := range k.Row(0) {
		noise, spread = max(noise, epsilon*k.At(i, i)), max(spread, k.At(i, i)+k.Data[0]-2*withFirst)
	}
	return noise, spread
}

func checkPrecision(rounding float64, multipliers []float64) error {
	for _, a := range multipliers {
		if rounding*math.Abs(a) > svm.Tolerance {
			return ErrPrecision
		}
	}
	return nil
}
