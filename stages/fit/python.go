package fit

import (
	"context"

	"example.com/runpipe/internal/python"
	"example.com/runpipe/internal/spec"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/linear"
)

// scripted is a classifier in the user's own Python. The fitted object cannot be stored, so the model is empty, and Scores fits it.
var scripted = Method{
	Description: spec.Python("your own classifier()"),
	Fit:         fitNothing,
	Scores: func(ctx context.Context, m *Model, p *Problem, probes []int, variants []stages.Spec, emit func(Batch) error) error {
		if len(p.Train) == 0 {
			return errNoTraining
		}
		train, err := p.Features.Gather(ctx, p.Train)
		if err != nil {
			return err
		}
		tested, err := p.Features.Gather(ctx, probes)
		if err != nil {
			return err
		}
		labels := linear.FromInts(p.Labels).Data
		scores, err := m.Spec.Script().Fit(ctx, python.Classifier, m.Spec.Arguments(), train, labels, tested)
		if err != nil {
			return err
		}
		return emitTo(every(variants), Batch{Scores: scores}, emit)
	},
	Estimate: func(_ stages.Spec, shape Shape) (Cost, error) {
		n, t, d, l := shape.floats()
		return costOf(2*((n+t)*d+t*l), 0, 2*(n+t)*d*n, false), nil // both processes hold the rows and the scores
	},
}
