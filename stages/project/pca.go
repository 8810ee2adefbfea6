package project

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/linear"
	"example.com/runpipe/stages/internal/principal"
)

var pca = onAxes(
	stages.Description{
		Name: "pca", Help: "eigenfaces: coordinates on the training images' principal axes, not whitened", Version: 1,
		Keys: []stages.Key{
			{Name: "dims", Help: "the most axes to keep", Kind: stages.Int, Min: 1},
			{
				Name: "energy", Help: "in place of dims, the share of the variance to keep", Kind: stages.Float, Default: "0.95", Positive: true, Max: 1,
				Applies: func(s stages.Spec) bool { return !s.Has("dims") },
			},
		},
	},
	func(s stages.Spec, _, _ int) demand {
		if s.Has("dims") {
			return demand{dims: s.Int("dims")}
		}
		return demand{energy: s.Float("energy")}
	},
)

// fisherfaces keeps N-L axes, for N different rows: the most on which the within-class scatter can be regular.
var fisherfaces = onAxes(
	stages.Description{Name: "fisherfaces", Help: "pca with as many axes as training images less classes, ready for lda:shrink=0", Version: 1},
	func(_ stages.Spec, train, classes int) demand { return demand{dims: train - classes} },
)

// demand is how many axes a spec asks for: a number, or enough for a share of the variance.
type demand struct {
	dims   int
	energy float64
}

// count returns the number of axes to keep, given the variance along each that exists.
func (d demand) count(values []float64) int {
	if d.energy == 0 {
		return min(d.dims, len(values))
	}
	n, spare := len(values), (1-d.energy)*floats.Sum(values)
	for n > 1 && values[n-1] <= spare {
		n--
		spare -= values[n]
	}
	return n
}

// axesRule gives a spec's demand on a fold with so many training rows and classes.
type axesRule func(s stages.Spec, train, classes int) demand

// onAxes returns a method whose features are coordinates on the leading principal axes.
func onAxes(description stages.Description, rule axesRule) Method {
	return Method{
		Description: description,
		Takes:       ImagesOrTables,
		Gram:        true,
		Columns:     rule.columns,
		Learn: func(ctx context.Context, s stages.Spec, x *stages.Features, train Training) (*Basis, error) {
			bases, _, err := rule.learn(ctx, []stages.Spec{s}, x, train)
			if err != nil {
				return nil, err
			}
			return bases[0], nil
		},
		Apply:      applyAxes,
		Standalone: standaloneAxes,
		Unproject:  unprojectAxes,
		sweep:      rule.sweep,
	}
}

func (rule axesRule) columns(s stages.Spec, shape Shape) int {
	most := min(shape.Cols, shape.Train-1)
	if d := rule(s, shape.Train, shape.Classes); d.energy == 0 {
		most = min(most, d.dims)
	}
	return max(most, 1)
}

// learn returns each spec's basis from one eigenproblem, and the map that holds all their axes.
func (rule axesRule) learn(ctx context.Context, specs []stages.Spec, x *stages.Features, train Training) ([]*Basis, linear.Map, error) {
	demands := make([]demand, len(specs))
	for i, s := range specs {
		if demands[i] = rule(s, len(train.Rows)-train.Copies, train.Classes); demands[i].energy == 0 && demands[i].dims < 1 {
			return nil, linear.Map{}, fmt.Errorf("%s needs more different training images than classes, but has %d in %d classes; use --project pca --fit nearest",
				s.Name(), len(train.Rows)-train.Copies, train.Classes)
		}
	}
	axes, err := scaledAxes(ctx, x, train.Rows, func(values []float64) (most int) {
		for _, d := range demands {
			most = max(most, d.count(values))
		}
		return most
	})
	if err != nil {
		return nil, linear.Map{}, err
	}
	if len(axes.Values) == 0 {
		return nil, linear.Map{}, fmt.Errorf("%s finds no axes, because the training rows (%d) do not differ; check the dataset with runpipe inspect",
			specs[0].Name(), len(train.Rows))
	}
	bases := make([]*Basis, len(specs))
	for i, d := range demands {
		n := d.count(axes.Values)
		bases[i] = &Basis{Spec: specs[i], Weights: axes.Map.Top(n).Weights()}
		if n < d.dims {
			bases[i].Notes = []string{fmt.Sprintf("%s keeps %d axes, not %d: the training rows span no more", specs[i].Name(), n, d.dims)}
		}
	}
	return bases, axes.Map, nil
}

// scaledAxes is [principal.Fit], with a table's coordinates scaled by its [unitFactor].
func scaledAxes(ctx context.Context, x *stages.Features, train []int, want func(values []float64) int) (*principal.Axes, error) {
	if x.Images() != nil {
		return principal.Fit(ctx, x, train, want)
	}
	factor, err := unitFactor(ctx, x, train)
	if err != nil {
		return nil, err
	}
	axes, err := principal.Fit(ctx, x, train, want)
	if err != nil {
		return nil, err
	}
	floats.Scale(factor, axes.Map.Coef.Data)
	floats.Scale(factor, axes.Map.Offset)
	return axes, nil
}

func (rule axesRule) sweep(ctx context.Context, specs []stages.Spec, x *stages.Features, train Training, rows []int) ([]Result, error) {
	bases, all, err := rule.learn(ctx, specs, x, train)
	if err != nil {
		return nil, err
	}
	coordinates, err := all.Apply(ctx, x, train.Rows, rows)
	results := make([]Result, len(specs))
	for i, b := range bases {
		results[i] = Result{Basis: b, Features: leftColumns(coordinates, linear.FromWeights(b.Weights).Coef.Rows)}
	}
	return results, err
}

func applyAxes(ctx context.Context, b *Basis, x *stages.Features, train, rows []int) (stages.Matrix, error) {
	m := linear.FromWeights(b.Weights)
	_, inputs := x.Shape()
	if m.OnRows {
		inputs = len(train)
	}
	if m.Coef.Cols != inputs || len(m.Offset) != m.Coef.Rows {
		return stages.Matrix{}, b.misfit()
	}
	return m.Apply(ctx, x, train, rows)
}

func standaloneAxes(ctx context.Context, b *Basis, x *stages.Features, train []int) (stages.Weights, error) {
	m, err := linear.FromWeights(b.Weights).Directions(ctx, x, train)
	return m.Weights(), err
}

func unprojectAxes(ctx context.Context, b *Basis, x *stages.Features, train []int, directions stages.Matrix) (stages.Matrix, error) {
	combined, err := linear.FromWeights(b.Weights).Then(ctx, directions).Directions(ctx, x, train)
	return combined.Coef, err
}
