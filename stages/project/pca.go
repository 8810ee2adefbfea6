package project

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/principal"
)

var pca = narrowable(pcaDemand, onAxes(
	Method{
		Description: stages.Description{
			Name: "pca", Help: "eigenfaces: coordinates on the training images' principal axes", Version: 3,
			Keys: []stages.Key{
				{Name: "dims", Help: "the most axes to keep", Kind: stages.Int, Min: 1},
				{
					Name: "energy", Help: "in place of dims, the share of the variance to keep",
					Kind: stages.Float, Default: "0.95", Positive: true, Max: 1,
					Applies: func(s stages.Spec) bool { return !s.Has("dims") },
				},
				{
					Name: "skip", Help: "how many of the first axes to drop, which often follow the light; dims and energy count the rest",
					Kind: stages.Int, Default: "0",
				},
				{
					Name: "whiten", Help: "whether to divide each coordinate by its standard deviation in training",
					Words: []string{"false", "true"}, Default: "false",
				},
			},
		},
	},
	func(s stages.Spec, _, _ int) demand { return pcaDemand(s) },
))

// eigenfaces is pca under its published name, and so with its published classifier.
func eigenfaces() Method {
	m := pca
	m.Name, m.Help, m.DefaultFit = "eigenfaces", "pca, with nearest as its default classifier", "nearest"
	return m
}

func pcaDemand(s stages.Spec) demand {
	d := demand{dims: s.Int("dims"), skip: s.Int("skip"), whiten: s.Text("whiten") == "true"}
	if d.dims == 0 {
		d.energy = s.Float("energy")
	}
	return d
}

// fisherfaces keeps N-L axes, for N different rows: the most on which the within-class scatter can be regular.
var fisherfaces = onAxes(
	Method{
		Description: stages.Description{
			Name: "fisherfaces", Help: "pca with as many axes as training images less classes, ready for lda:shrink=0", Version: 3,
		},
		DefaultFit: "lda:shrink=0",
	},
	func(_ stages.Spec, train, classes int) demand { return demand{dims: train - classes} },
)

// axesRule gives a spec's demand on a fold with so many training rows and classes.
type axesRule func(s stages.Spec, train, classes int) demand

// onAxes completes a method whose features are coordinates on the leading principal axes.
func onAxes(m Method, rule axesRule) Method {
	m.Takes, m.Gram = ImagesOrTables, true
	m.Columns, m.Learn = rule.columns, rule.learn
	m.Apply, m.Standalone, m.Unproject = applyAxes, standaloneAxes, unprojectAxes
	return m
}

func (rule axesRule) columns(s stages.Spec, shape Shape) int {
	d := rule(s, shape.Train, shape.Classes)
	most := min(shape.Cols, shape.Train-1) - d.skip
	if d.energy == 0 {
		most = min(most, d.dims)
	}
	return max(most, 1)
}

func (rule axesRule) learn(ctx context.Context, s stages.Spec, x *stages.Features, train Training) (*Basis, error) {
	different := len(train.Rows) - train.Copies
	d := rule(s, different, train.Classes)
	if d.energy == 0 && d.dims < 1 {
		return nil, fmt.Errorf("%s needs more different training images than classes, but has %d in %d classes; "+
			"use --project pca --fit nearest",
			s.Name(), different, train.Classes)
	}
	factor, _, err := unitScale(ctx, x, train.Rows)
	if err != nil {
		return nil, err
	}
	want := func(values []float64) int { return d.skip + d.count(values[min(d.skip, len(values)):]) }
	axes, err := principal.Fit(ctx, x, train.Rows, want)
	switch {
	case err != nil:
		return nil, err
	case len(axes.Values) == 0:
		return nil, errNoAxes(s, train)
	case len(axes.Values) <= d.skip:
		return nil, fmt.Errorf("%s skips every axis, because the training rows span only %d; lower skip", s, len(axes.Values))
	}
	axes.Values, axes.Map = axes.Values[d.skip:], axes.Map.From(d.skip)
	for i := range axes.Map.Offset {
		if d.whiten {
			factor = math.Sqrt(float64(len(train.Rows)-1) / axes.Values[i])
		}
		floats.Scale(factor, axes.Map.Coef.Row(i))
		axes.Map.Offset[i] *= factor
	}
	return d.basis(s, axes), nil
}
