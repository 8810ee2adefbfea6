package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit/internal/search"
)

// Model is a fitted classifier. It is plain data, and never changes.
type Model struct {
	Spec    stages.Spec // with its scoring keys at their defaults
	Classes int
	Weights stages.Weights
	Notes   []string // what a user should know about this fit

	exact search.Exact // set only in the copy that [Model.ScoresAgainst] or [Model.TopScores] scores with
}

// Batch is one variant's scores for probes[First:First+Scores.Rows], with a column for each
// class. Higher is better. Its matrices are valid only during the call that receives them.
type Batch struct {
	Variant, First int
	// Scores ranks the classes: the first maximum in a row is the label.
	Scores stages.Matrix
	// Evidence is what thresholds and ROC curves use. It differs from Scores only where those are votes or places.
	Evidence stages.Matrix
	// Floor is set if [Model.ScoresAgainst] gave some impostors' scores roughly. Those from it up are exact.
	Floor *float64
}

// Fit learns the model that s and all its variants share.
func Fit(ctx context.Context, s stages.Spec, p *Problem) (*Model, error) {
	if len(p.Train) == 0 && !methodOf(s).MatchesRows {
		return nil, errNoTraining
	}
	if err := p.checkTraining(ctx); err != nil {
		return nil, err
	}
	if err := CheckInput(s, p.Features.Images() != nil); err != nil {
		return nil, err
	}
	s = s.Model()
	m, err := methodOf(s).Fit(ctx, s, p)
	err = cmp.Or(ctx.Err(), err)
	switch {
	case err != nil:
		return nil, err
	case !m.Weights.Finite():
		return nil, fmt.Errorf("%s overflowed on these features; scale them nearer to 1, or choose milder settings", s)
	}
	shape := linalg.Vector(float64(len(p.Train)), float64(p.cols()))
	return &Model{Spec: s, Classes: p.Classes, Weights: withShape(m.Weights, shape), Notes: m.Notes}, nil
}

// shapeName is the entry of every model's weights that holds N and d, so that no method meets rows of another shape.
const shapeName = "training shape"

// Columns returns the number of features that m takes.
func (m *Model) Columns() int {
	if shape := m.Weights[shapeName].Data; len(shape) == 2 {
		return int(shape[1])
	}
	return 0
}

// withShape returns a copy of w that also holds the shape, unless w has its own.
func withShape(w stages.Weights, shape stages.Matrix) stages.Weights {
	all := stages.Weights{shapeName: shape}
	maps.Copy(all, w)
	return all
}

var errNoTraining = errors.New("this needs the training rows; pass a problem from NewProblem, not from Probes")

// Scores scores the probes, which are rows of p's features, under each variant of m.Spec. The problem is the
// one that m was fitted to, or as [Model.Standalone] allows. Emit may be called concurrently, and sees each
// variant and probe once. A score's bits depend neither on the other probes nor on the other variants.
func (m *Model) Scores(ctx context.Context, p *Problem, probes []int, variants []stages.Spec, emit func(Batch) error) error {
	if err := m.accepts(ctx, p, probes, variants...); err != nil || len(probes) == 0 || len(variants) == 0 {
		return err
	}
	err := methodOf(m.Spec).Scores(ctx, m, p, probes, variants, func(b Batch) error {
		if err := ctx.Err(); err != nil {
			return err // the scores may be unfinished
		}
		if b.Evidence.Rows == 0 {
			b.Evidence = b.Scores
		}
		return emit(b)
	})
	return cmp.Or(err, ctx.Err())
}

// ScoresAgainst is [Model.Scores] for a caller that only counts the impostors' scores in a histogram. Truth gives each
// probe's class, or -1 for a stranger. The top score, the true class's score, its rank and the highest impostors are exact,
// but a large search may give the others to only four or five digits, which is five times as fast.
// Which of those are exact depends on the other probes. With a nil truth, all are exact.
func (m *Model) ScoresAgainst(ctx context.Context, p *Problem, probes, truth []int, variants []stages.Spec, emit func(Batch) error) error {
	if truth != nil && (len(truth) != len(probes) || slices.ContainsFunc(truth, func(class int) bool { return class >= m.Classes })) {
		return fmt.Errorf("the truth must give each of the %d probes a class below %d", len(probes), m.Classes)
	}
	judged := *m
	judged.exact = search.Exact{Truth: truth, Highest: linalg.ExactHighest(len(probes) * m.Classes)}
	return judged.Scores(ctx, p, probes, variants, emit)
}

// TopScores is [Model.Scores] for a caller that only wants each probe's best classes. So many of the top scores are
// exact, and the others are as in [Model.ScoresAgainst].
func (m *Model) TopScores(ctx context.Context, p *Problem, probes []int, top int, variants []stages.Spec, emit func(Batch) error) error {
	judged := *m
	judged.exact = search.Exact{Truth: slices.Repeat([]int{-1}, len(probes)), RunnersUp: min(max(top, 1), m.Classes) - 1}
	return judged.Scores(ctx, p, probes, variants, emit)
}

// acceptsFor is [Model.accepts] for a use that only some methods have. Check refuses the others.
func (m *Model) acceptsFor(ctx context.Context, check func(stages.Spec) error, p *Problem, rows []int, variants ...stages.Spec) error {
	if err := check(m.Spec); err != nil {
		return err
	}
	return m.accepts(ctx, p, rows, variants...)
}

// accepts refuses a problem, rows or variants that m cannot be used with.
func (m *Model) accepts(ctx context.Context, p *Problem, rows []int, variants ...stages.Spec) error {
	switch shape := m.Weights[shapeName].Data; {
	case len(shape) != 2:
		return errors.New("the model's weights are incomplete; fit it again")
	case int(shape[1]) != p.cols():
		return fmt.Errorf("the model takes %.0f features, not %d; give it rows made as its training rows were", shape[1], p.cols())
	case len(p.Train) > 0 && (len(p.Train) != int(shape[0]) || p.Classes != m.Classes):
		return fmt.Errorf("the model was fitted to %.0f rows in %d classes, not %d in %d; pass the problem that it was fitted to",
			shape[0], m.Classes, len(p.Train), p.Classes)
	}
	own := m.Spec.Model().Canonical()
	for _, v := range variants {
		if v.Model().Canonical() != own {
			return fmt.Errorf("%s is not a variant of %s; fit a model of its own", v, m.Spec)
		}
	}
	if err := p.checkRows(ctx, rows); err != nil {
		return err
	}
	return CheckInput(m.Spec, p.Features.Images() != nil)
}

// Standalone returns the model to save in a user's file. If needsRows is set, the caller saves the training
// rows too, and later scores with a Problem over them and the probes. Otherwise it scores with [Probes].
func (m *Model) Standalone(ctx context.Context, p *Problem) (saved *Model, needsRows bool, err error) {
	if err := m.accepts(ctx, p, nil); err != nil {
		return nil, false, err
	}
	if _, isMeans := m.Weights[sizesName]; isMeans {
		return m, false, nil
	}
	if HasCoordinates(m.Spec) {
		points, ends, err := m.Gallery(ctx, p, m.Dims(m.Spec))
		if err != nil {
			return nil, false, err
		}
		space, err := spaceOf(ctx, m, p)
		if err != nil {
			return nil, false, err
		}
		return space.withGallery(points, ends), false, nil
	}
	standalone := methodOf(m.Spec).Standalone
	if standalone == nil {
		return m, true, nil
	}
	w, needsRows, err := standalone(ctx, m, p)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, false, err
	}
	return &Model{Spec: m.Spec, Classes: m.Classes, Weights: withShape(w, m.Weights[shapeName]), Notes: m.Notes}, needsRows, nil
}
