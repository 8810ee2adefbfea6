package twoclass

import (
	"context"
	"sync"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
)

// Referee decides among a few classes at a time, and fits only the pairs that it is asked about.
// It gives a pair the function that a [Model] of all the pairs has for it. Many goroutines may use it at once.
type Referee struct {
	training Training
	kernel   similarity
	points   points // the training rows
	fit      pairFitter

	kept      parallel.Memo[[2]int, function]
	scratches sync.Pool
}

// function is one pair's decision function. See [Model] for its inputs.
type function struct {
	coef []float64
	bias float64
}

// MostRefittedRows is the size of the largest pair that a [Referee] fits again whenever it is asked.
// Small classes make so many pairs that few are met twice, and keeping them all would only take memory.
const MostRefittedRows = 32

// Referee returns the referee of t's classes. The scatter must not be pooled.
func (r Margin) Referee(ctx context.Context, t Training) (*Referee, error) {
	f, err := r.prepare(ctx, t)
	return &Referee{training: t, kernel: f.kernel, points: f.points, fit: f.fitPair}, err
}

// Referee returns the referee of t's classes.
func (r ScatterDifference) Referee(_ context.Context, t Training) (*Referee, error) {
	return &Referee{training: t, kernel: similarity{features: t.Features}, points: points{rows: t.Rows}, fit: r.pairFitter(t)}, nil
}

// Winner returns the class that wins a probe, which is a row of the training's features. The first two classes meet,
// their winner meets the third, and so on. It fails as [Margin.Fit] does.
func (r *Referee) Winner(ctx context.Context, probe int, classes []int) (int, error) {
	s, ok := r.scratches.Get().(*scratch)
	if !ok {
		s = new(scratch)
	}
	defer r.scratches.Put(s)
	inputs, err := r.inputs(ctx, probe, classes)
	if err != nil {
		return 0, err
	}
	winner := 0
	for next := 1; next < len(classes); next++ {
		a, b := winner, next
		if classes[a] > classes[b] {
			a, b = b, a
		}
		f, err := r.function(ctx, s, classes[a], classes[b])
		if err != nil {
			return 0, err
		}
		value := f.bias + linalg.Dot(f.coef[:len(inputs[a])], inputs[a])
		if rest := f.coef[len(inputs[a]):]; len(rest) > 0 { // A direction has no second half.
			value += linalg.Dot(rest, inputs[b])
		}
		winner = b
		if value > 0 {
			winner = a
		}
	}
	return classes[winner], nil
}

// inputs returns what each class gives a pair's function: the probe's kernel values with the class's rows.
// If the functions are directions, every class gives the probe's own features.
func (r *Referee) inputs(ctx context.Context, probe int, classes []int) ([][]float64, error) {
	inputs := make([][]float64, len(classes))
	if !r.training.pairsOnRows(r.kernel.gamma) {
		row, err := r.training.Features.Gather(ctx, []int{probe})
		for i := range inputs {
			inputs[i] = row.Data
		}
		return inputs, err
	}
	var members points
	for _, c := range classes {
		members = join(members, r.points.slice(r.training.Ends.Span(c)))
	}
	own, err := r.kernel.points(ctx, []int{probe})
	if err != nil {
		return nil, err
	}
	values, err := r.kernel.block(ctx, own, members, linalg.Matrix{})
	for i, c := range classes {
		size := r.training.Ends.Size(c)
		inputs[i], values.Data = values.Data[:size], values.Data[size:]
	}
	return inputs, err
}

// function returns the function of classes a < b.
func (r *Referee) function(ctx context.Context, s *scratch, a, b int) (function, error) {
	t := r.training
	rows, onRows := t.Ends.Size(a)+t.Ends.Size(b), t.pairsOnRows(r.kernel.gamma)
	fit := func() (f function, err error) {
		width := t.cols()
		if onRows {
			width = rows
		}
		f.coef = make([]float64, width)
		f.bias, err = r.fit(ctx, s, pair{a, b, [2]band{t.bandOf(a), t.bandOf(b)}}, f.coef, onRows)
		return f, err
	}
	if rows <= MostRefittedRows {
		return fit()
	}
	return r.kept.Get(ctx, [2]int{a, b}, fit)
}
