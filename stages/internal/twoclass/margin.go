package twoclass

import (
	"context"
	"errors"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages/internal/svm"
)

// Margin minimises w'(I + Eta Sw)w / 2 + Cost * the sum of slacks, subject to y (w'x + b) >= 1 - slack.
// That is an SVM with the kernel x'My, where M = (I + Eta Sw)^-1. The package comment maps the ways to solve it.
type Margin struct {
	Eta, Cost float64
	// Pooled replaces each problem's own Sw with 2/L times that of all L classes.
	Pooled bool
	// Gamma, if above zero, selects the Gaussian kernel. Eta is then zero.
	Gamma float64
}

// ErrPrecision reports an Eta so large, for the features' scale, that rounding would decide the answer.
var ErrPrecision = errors.New("the within-class scatter swamps the margin, beyond the precision of float64")

// Fit learns the functions that multi needs. It may fail with [ErrPrecision] or [svm.ErrNoConvergence].
func (r Margin) Fit(ctx context.Context, t Training, multi Multi) (*Model, error) {
	if r.Pooled && r.Eta > 0 {
		return r.fitPooled(ctx, t, multi)
	}
	f, err := r.prepare(ctx, t)
	if err != nil {
		return nil, err
	}
	return f.fit(ctx, multi)
}

// marginFit is what the two-class problems of one fit share.
type marginFit struct {
	Margin
	Training
	kernel similarity
	points points
	whole  linalg.Matrix // if not empty, the N x N kernel, in place of the two above

	diagonal []parallel.Lazy[linalg.Matrix] // the kernel within each band, by its first class
	table    parallel.Lazy[*table]
}

func (r Margin) prepare(ctx context.Context, t Training) (f *marginFit, err error) {
	f = &marginFit{Margin: r, Training: t, kernel: similarity{t.Features, r.Gamma}}
	f.diagonal = make([]parallel.Lazy[linalg.Matrix], len(t.Ends))
	f.points, err = f.kernel.points(ctx, t.Rows)
	return f, err
}

func (f *marginFit) fit(ctx context.Context, multi Multi) (*Model, error) {
	if multi == OneAgainstRest {
		return f.againstRest(ctx)
	}
	m := pairModel(f.Training, f.Gamma)
	return m, fitPairs(ctx, f.Training, m, f.fitPair)
}

// scratch is one worker's memory, so that a pair allocates nothing.
type scratch struct {
	solver   svm.Solver
	deflater deflater
	gram     linalg.Matrix
	coef     []float64

	tileBands [2]band
	tile      linalg.Matrix    // the kernel between those bands
	within    [2]linalg.Matrix // and within each

	rows, factor, inverse linalg.Matrix
	centre, w             []float64
}

// pairGramRows returns the most rows for which a pair is solved on its kernel matrix.
func (r Margin) pairGramRows(d int) int {
	if r.Gamma > 0 {
		return min(max(d, 1024), mostGaussianRows)
	}
	return max(d, 128)
}

// mostGaussianRows bounds the side of a Gaussian kernel matrix that is held whole.
const mostGaussianRows = 8192

// fitPair is a [pairFitter].
func (f *marginFit) fitPair(ctx context.Context, s *scratch, p pair, out []float64, onRows bool) (float64, error) {
	lo, hi := f.Ends.Span(p.a)
	from, to := f.Ends.Span(p.b)
	problem := svm.Problem{Rows: hi - lo + to - from, To: hi - lo, Cost: f.Cost}
	d := f.cols()
	switch {
	case problem.Rows <= f.pairGramRows(d) || f.whole.Rows > 0:
		bias, err := f.solvePairDual(ctx, s, p, problem, out, onRows)
		if err == nil || !errors.Is(err, ErrPrecision) || d > len(f.Rows) {
			return bias, err
		}
	case f.Gamma > 0:
		solution, err := s.solver.Kernel(ctx, streamed{f.kernel, join(f.points.slice(lo, hi), f.points.slice(from, to))}, problem)
		copy(out, solution.Coef)
		return solution.Bias, err
	}
	t, err := f.rows(ctx)
	if err != nil {
		return 0, err
	}
	if err := t.loadPair(ctx, s, p.a, p.b, f.Eta); err != nil {
		return 0, err
	}
	return f.solveWhitened(ctx, s, problem, out, onRows)
}

// rowCoefficients sets coef so that w = X'coef. From (I + eta Sw) w = X'a, coef = a - eta H Xw.
func rowCoefficients(coef []float64, s svm.Solution, p svm.Problem, eta float64) {
	inside := sum(s.Values[p.From:p.To]) / float64(p.To-p.From)
	outside := (sum(s.Values[:p.From]) + sum(s.Values[p.To:])) / float64(p.Rows-p.To+p.From)
	for i, value := range s.Values {
		mean := outside
		if p.From <= i && i < p.To {
			mean = inside
		}
		coef[i] = s.Coef[i] - eta*(value-mean)
	}
}
