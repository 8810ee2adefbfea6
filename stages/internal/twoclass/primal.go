package twoclass

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/moments"
	"example.com/runpipe/stages/internal/svm"
)

// This file is the primal form. For a pair, loadPair sums Sw and whitens the rows, and solveWhitened fits the SVM and maps it back.

// table is the training rows in memory, for problems with more rows than features.
type table struct {
	rows     linalg.Matrix    // N x d
	features *stages.Features // the same rows
	places   []int            // 0 to N-1
	means    moments.Means
	ends     group.Ends
	scatters []parallel.Lazy[linalg.Matrix] // of the large classes
}

func newTable(ctx context.Context, t Training) (*table, error) {
	rows, err := t.Features.Gather(ctx, t.Rows)
	if err != nil {
		return nil, err
	}
	table := &table{
		rows: rows, features: stages.FromMatrix(rows), places: stages.Span(0, rows.Rows),
		ends: t.Ends, scatters: make([]parallel.Lazy[linalg.Matrix], len(t.Ends)),
	}
	table.means, err = moments.ClassMeans(ctx, table.features, table.places, t.Ends)
	return table, err
}

func (f *marginFit) rows(ctx context.Context) (*table, error) {
	return f.table.Get(ctx, func() (*table, error) { return newTable(ctx, f.Training) })
}

func (t *table) class(c int) linalg.Matrix { return t.rows.RowRange(t.ends.Span(c)) }

// blockRows is how many rows pass through several steps together, while they are in the cache.
const blockRows = 256

// residuals returns the rows of class c, less their mean.
func (t *table) residuals(c int) moments.Residuals {
	lo, hi := t.ends.Span(c)
	return moments.About(t.features, t.places[lo:hi], t.means.Class.Row(c))
}

// addClassScatter adds class c's scatter to s.factor. It keeps a scatter that is about as small as its rows.
func (t *table) addClassScatter(ctx context.Context, s *scratch, c int) error {
	rows, d := t.class(c), t.rows.Cols
	if 2*rows.Rows < d {
		return t.residuals(c).AddScatter(ctx, s.factor)
	}
	scatter, err := t.scatters[c].Get(ctx, func() (linalg.Matrix, error) {
		scatter := linalg.New(d, d)
		return scatter, t.residuals(c).AddScatter(ctx, scatter)
	})
	linalg.Axpy(1, scatter.Data, s.factor.Data)
	return err
}

// factorise turns Sw into the lower triangle L with LL' = I + eta Sw.
func factorise(ctx context.Context, sw linalg.Matrix, eta float64) error {
	floats.Scale(eta, sw.Data)
	for i := range sw.Rows {
		sw.Row(i)[i]++
	}
	if !linalg.Cholesky(ctx, sw) {
		return cmp.Or(ctx.Err(), ErrPrecision)
	}
	return nil
}

// loadPair readies s for [Margin.solveWhitened] on classes a and b.
func (t *table) loadPair(ctx context.Context, s *scratch, a, b int, eta float64) error {
	first, second, d := t.class(a), t.class(b), t.rows.Cols
	n := first.Rows + second.Rows
	s.centre = append(s.centre[:0], t.means.Class.Row(a)...)
	for j, mean := range t.means.Class.Row(b) {
		s.centre[j] += float64(second.Rows) / float64(n) * (mean - s.centre[j])
	}
	s.rows = s.rows.Reuse(n, d)
	if eta == 0 {
		centreInto(s.rows.RowRange(0, first.Rows), first, s.centre)
		centreInto(s.rows.RowRange(first.Rows, n), second, s.centre)
		return nil
	}
	s.factor = s.factor.Reuse(d, d)
	clear(s.factor.Data)
	if err := t.addClassScatter(ctx, s, a); err != nil {
		return err
	}
	if err := t.addClassScatter(ctx, s, b); err != nil {
		return err
	}
	return s.whiten(ctx, eta, first, second)
}

// whiten factorises the Sw in s.factor, and sets s.rows to L^-1 (x - centre) for the rows x of the parts.
// There are more rows than features, so an explicit inverse repays itself: the rest is matrix products.
func (s *scratch) whiten(ctx context.Context, eta float64, parts ...linalg.Matrix) error {
	if err := factorise(ctx, s.factor, eta); err != nil {
		return err
	}
	d := s.factor.Rows
	s.inverse, s.w = s.inverse.Reuse(d, d), slice.Resize(s.w, d)
	clear(s.inverse.Data)
	for j := range d {
		s.inverse.Set(j, j, 1)
	}
	linalg.SolveLower(ctx, s.factor, s.inverse) // the transpose of L^-1, so upper triangular
	clear(s.w)
	linalg.AddRows(s.w, s.centre, s.inverse)

	at, width := 0, 24*(1+d/200) // columns are taken in bands, to skip most of the zeros
	for _, part := range parts {
		for lo := 0; lo < part.Rows && ctx.Err() == nil; lo += blockRows {
			n := min(blockRows, part.Rows-lo)
			for left := 0; left < d; left += width {
				right := min(left+width, d)
				linalg.Mul(ctx, s.rows.Slice(at, at+n, left, right), part.Slice(lo, lo+n, 0, right), s.inverse.Slice(0, right, left, right))
			}
			for range n {
				linalg.Axpy(-1, s.w, s.rows.Row(at))
				at++
			}
		}
	}
	return ctx.Err()
}

// solveWhitened solves the problem on s's whitened rows. It sets out to the row
// coefficients, or else to the direction, and returns the bias.
func (r Margin) solveWhitened(ctx context.Context, s *scratch, p svm.Problem, out []float64, coefficients bool) (float64, error) {
	solution, err := s.solver.Linear(ctx, s.rows, p)
	if err != nil {
		return 0, err
	}
	s.w = slice.Resize(s.w, s.rows.Cols)
	clear(s.w)
	for i, a := range solution.Coef {
		if a != 0 {
			linalg.Axpy(a, s.rows.Row(i), s.w)
		}
	}
	if r.Eta > 0 {
		linalg.SolveLowerT(ctx, s.factor, linalg.Vector(s.w...))
	}
	if coefficients {
		rowCoefficients(out, solution, p, r.Eta)
	} else {
		copy(out, s.w)
	}
	return solution.Bias - linalg.Dot(s.w, s.centre), nil
}
