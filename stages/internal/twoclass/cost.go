package twoclass

import "example.com/runpipe/stages/internal/svm"

// Size is the numbers of training rows, probes, features and classes.
type Size struct{ Train, Test, Cols, Classes int }

// Cost is rough: float64s held at the peak by two workers, those in the model, and floating-point operations.
type Cost struct {
	Held, Saved, Operations float64
	Gram                    bool // the fit reads most of the training rows' inner products, and they are dear
}

// layout returns the cost of keeping and scoring a model, the number of problems, and the rows in each.
func (s Size) layout(multi Multi, gaussian bool) (c Cost, problems, rows float64) {
	n, t, d, l := float64(s.Train), float64(s.Test), float64(s.Cols), float64(s.Classes)
	problems, rows = l*(l-1)/2, 2*n/l
	if multi == OneAgainstRest {
		problems, rows = l, n
	}
	width, inputs := d, d
	if gaussian || d > rows {
		width, inputs = rows, n
		c.Operations, c.Gram = 2*t*n*d, d > 256
	}
	c.Saved = problems * (width + 1)
	c.Held = c.Saved + 2*batchProbes*(inputs+3*l)
	c.Operations += 2 * t * problems * (width + 4)
	return c, problems, rows
}

// perProblem is the fixed cost of a two-class problem, in operations.
const perProblem = 4e4

// Estimate returns the cost of fitting and scoring, for classes of equal size.
func (r Margin) Estimate(s Size, multi Multi) Cost {
	c, problems, rows := s.layout(multi, r.Gamma > 0)
	n, d := float64(s.Train), float64(s.Cols)
	c.Held += 2 * svm.WorkingValues(rows)
	c.Operations += problems * (perProblem + 4*rows*min(rows, 256)*min(rows, 256))
	switch whole := multi == OneAgainstRest && r.restOnGram(s.Train, s.Cols, s.Classes); {
	case whole || r.Pooled && d > n:
		c.Held += n * n
		c.Operations += n * n * d
		if r.Eta > 0 {
			c.Held += n * n
			c.Operations += 3 * n * n * n
		}
		if !whole {
			c.Saved += n * n
		}
	case multi != OneAgainstRest && int(rows) <= r.pairGramRows(s.Cols):
		c.Held += n*max(rows/2, bandRows) + 3*rows*rows
		c.Operations += n * n * d
		if r.Eta > 0 {
			c.Operations += 3 * problems * rows * rows * rows
		}
	case r.Gamma > 0:
		c.Operations += problems * rows * rows * (d + 30)
	default:
		c.Held += (2*n + 2*rows + 2*d) * d
		c.Operations += problems * rows * d * (d + 200)
	}
	if r.Pooled && d <= n {
		c.Held += (n + d) * d
		c.Operations += 3 * n * d * d
	}
	return c
}

// Estimate returns the cost of fitting and scoring, for classes of equal size.
func (ScatterDifference) Estimate(s Size, multi Multi) Cost {
	c, problems, rows := s.layout(multi, false)
	if multi == OneAgainstRest {
		problems = 1
	}
	d := float64(s.Cols)
	side := min(rows, d)
	c.Held += 2 * (4*side + rows) * side
	c.Operations += problems * (10*perProblem + 3*rows*d*side + 20*side*side*side)
	return c
}
