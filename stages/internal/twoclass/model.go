package twoclass

import (
	"context"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/linear"
)

// Multi is a way to combine two-class decisions.
type Multi string

// The ways. Of a pair, the earlier class wins if the decision value is above zero.
const (
	OneAgainstOne  Multi = "ovo" // every pair votes
	OneAgainstRest Multi = "ovr" // the largest decision value
	Elimination    Multi = "dag" // the first class meets the last, and the loser leaves
)

// Model is the decision functions of all the pairs, in the order (0,1), (0,2), ..., or of all the classes.
// Each is linear in a probe's inputs: its features, or else its kernel values with the training rows.
type Model struct {
	// coef has a row for each function, unless ends is set. Then it is packed: pair after
	// pair, a coefficient for each training row of the two classes, (L-1) N in all.
	coef   linalg.Matrix
	bias   []float64
	ends   group.Ends
	onRows bool          // the inputs are kernel values
	gamma  float64       // of the Gaussian kernel; 0 for the inner product
	metric linalg.Matrix // if not empty, multiplies the inputs to give N kernel values under a pooled metric
}

// NeedsRows reports whether scoring reads the training rows.
func (m *Model) NeedsRows() bool { return m.onRows }

// The names of a model's parts among the weights, beside those of a [linear.Map].
const (
	endsName   = "class ends"
	gammaName  = "gamma"
	metricName = "metric"
)

// Weights returns m as plain data, sharing its storage.
func (m *Model) Weights() stages.Weights {
	w := linear.Map{Coef: m.coef, Offset: m.bias, OnRows: m.onRows}.Weights()
	if m.ends != nil {
		w[endsName] = linear.FromInts(m.ends)
	}
	if m.gamma > 0 {
		w[gammaName] = linalg.Vector(m.gamma)
	}
	if m.metric.Rows > 0 {
		w[metricName] = m.metric
	}
	return w
}

// FromWeights returns the model that [Model.Weights] put in w.
func FromWeights(w stages.Weights) *Model {
	affine := linear.FromWeights(w)
	m := &Model{coef: affine.Coef, bias: affine.Offset, ends: linear.Ints(w[endsName]), onRows: affine.OnRows, metric: w[metricName]}
	if gamma := w[gammaName].Data; len(gamma) > 0 {
		m.gamma = gamma[0]
	}
	return m
}

// pairModel returns an empty model of all t's pairs.
func pairModel(t Training, gamma float64) *Model {
	classes, d := len(t.Ends), t.cols()
	m := &Model{bias: make([]float64, pairs(classes)), gamma: gamma}
	if !t.pairsOnRows(gamma) {
		m.coef = linalg.New(len(m.bias), d)
	} else {
		m.coef, m.ends, m.onRows = linalg.New(classes-1, len(t.Rows)), t.Ends, true
	}
	return m
}

// pair returns the coefficients of the function for classes a < b.
func (m *Model) pair(classes, a, b int) []float64 {
	if m.ends == nil {
		return m.coef.Row(pairIndex(classes, a, b))
	}
	return m.coef.Data[m.packedAt(a, b):][:m.ends.Size(a)+m.ends.Size(b)]
}

// packedAt returns where the coefficients for classes a < b start. The pairs
// before a's hold L-1 coefficients for each earlier row, and a for each of the others.
func (m *Model) packedAt(a, b int) int {
	lo, hi := m.ends.Span(a)
	return m.coef.Rows*lo + a*(m.coef.Cols-lo) + (b-a-1)*(hi-lo) + m.ends[b-1] - hi
}

func pairs(classes int) int { return classes * (classes - 1) / 2 }

func pairIndex(classes, a, b int) int { return pairs(classes) - pairs(classes-a) + b - a - 1 }

// Standalone returns m as directions in feature space, if those are smaller than m and its training rows.
func (m *Model) Standalone(ctx context.Context, t Training) (*Model, error) {
	d := t.cols()
	if !m.onRows || m.gamma > 0 || len(m.bias)*d > len(t.Rows)*d+len(m.coef.Data)+len(m.metric.Data) {
		return m, nil
	}
	if m.ends == nil {
		affine, err := linear.Map{Coef: m.coef, OnRows: true}.Directions(ctx, t.Features, t.Rows)
		return &Model{coef: affine.Coef, bias: m.bias}, err
	}
	classes, directions := len(m.ends), linalg.New(len(m.bias), d)
	for c := range classes {
		rows, err := m.classBasis(ctx, t, c)
		if err != nil {
			return nil, err
		}
		err = parallel.For(ctx, classes, func(other int) error {
			if a, b := min(c, other), max(c, other); a < b {
				coef := m.pair(classes, a, b)
				if c == b {
					coef = coef[len(coef)-rows.Rows:]
				}
				linalg.AddRows(directions.Row(pairIndex(classes, a, b)), coef[:rows.Rows], rows)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return &Model{coef: directions, bias: m.bias}, nil
}

// classBasis returns the vectors whose inner products with a probe are its kernel values for class c.
func (m *Model) classBasis(ctx context.Context, t Training, c int) (linalg.Matrix, error) {
	lo, hi := m.ends.Span(c)
	if m.metric.Rows == 0 {
		return t.Features.Gather(ctx, t.Rows[lo:hi])
	}
	affine, err := linear.Map{Coef: m.metric.RowRange(lo, hi), OnRows: true}.Directions(ctx, t.Features, t.Rows)
	return affine.Coef, err
}
