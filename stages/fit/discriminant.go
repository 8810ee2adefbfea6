package fit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/linear"
)

// A discriminant model is a [linear.Map] onto a few coordinates about the training mean, in which it looks
// for the nearest class. It keeps the gallery only where that is dear to recompute, or in a saved model.
const (
	galleryName = "gallery"    // the training rows' coordinates
	endsName    = "class ends" // class c ends before that row of the gallery
)

// dimsKey bounds the number of discriminants.
var dimsKey = stages.Key{
	Name: "dims", Help: "the most discriminants to use; by default all, at most one fewer than the classes",
	Kind: stages.Int, Min: 1, Scoring: true,
}

var errSameMeans = errors.New("every class has the same mean, so no direction tells them apart; try --fit nearest, or another --project")

// aboutMean returns the weights of the map onto the given directions that takes the mean to the origin.
func aboutMean(coef stages.Matrix, mean []float64, onRows bool) stages.Weights {
	offset := make([]float64, coef.Rows)
	for i := range offset {
		offset[i] = -linalg.Dot(coef.Row(i), mean)
	}
	return linear.Map{Coef: coef, Offset: offset, OnRows: onRows}.Weights()
}

// HasCoordinates reports whether the models of s have discriminants, and so [Model.Coordinates].
func HasCoordinates(s stages.Spec) bool { return methodOf(s).dims != nil }

// Dims returns how many discriminants the variant really uses, and 0 if m has none.
func (m *Model) Dims(variant stages.Spec) int {
	if dims := methodOf(m.Spec).dims; dims != nil {
		return dims(m, variant)
	}
	return 0
}

func allDims(m *Model, _ stages.Spec) int { return linear.FromWeights(m.Weights).Coef.Rows }

// leadingDims is for a method whose discriminants come best first, and which takes dimsKey.
func leadingDims(m *Model, variant stages.Spec) int {
	if variant.Has("dims") {
		return min(variant.Int("dims"), allDims(m, variant))
	}
	return allDims(m, variant)
}

// Coordinates returns the listed rows of p's features on the variant's discriminants, about the training mean.
func (m *Model) Coordinates(ctx context.Context, p *Problem, rows []int, variant stages.Spec) (stages.Matrix, error) {
	if !HasCoordinates(m.Spec) {
		return stages.Matrix{}, fmt.Errorf("%s has no discriminant coordinates; use --fit lda, msd or ridge", m.Spec)
	}
	if err := m.accepts(ctx, p, rows, variant); err != nil {
		return stages.Matrix{}, err
	}
	project, err := m.projection(p, m.Dims(variant))
	if err != nil {
		return stages.Matrix{}, err
	}
	return project.Apply(ctx, p.Features, p.Train, rows)
}

// Directions returns the first n discriminants, a row of features each. It is empty if m has none.
func (m *Model) Directions(ctx context.Context, p *Problem, n int) (stages.Matrix, error) {
	if !HasCoordinates(m.Spec) {
		return stages.Matrix{}, nil
	}
	if err := m.accepts(ctx, p, nil); err != nil {
		return stages.Matrix{}, err
	}
	project, err := m.projection(p, max(n, 0))
	if err != nil {
		return stages.Matrix{}, err
	}
	project, err = project.Directions(ctx, p.Features, p.Train)
	return project.Coef, err
}

// projection returns m's map onto its first dims discriminants, if p has what that needs.
func (m *Model) projection(p *Problem, dims int) (linear.Map, error) {
	project := linear.FromWeights(m.Weights)
	if project.OnRows && len(p.Train) == 0 {
		return linear.Map{}, errNoTraining
	}
	return project.Top(dims), nil
}

// gallery returns the training rows' coordinates under project, which is m's projection.
func (m *Model) gallery(ctx context.Context, p *Problem, project linear.Map) (g gallery, err error) {
	g.ends = p.ends
	if ends, saved := m.Weights[endsName]; saved {
		g.ends = make([]int, len(ends.Data))
		for c, end := range ends.Data {
			g.ends[c] = int(end)
		}
	}
	if len(g.ends) == 0 {
		return g, errNoTraining
	}
	if points, kept := m.Weights[galleryName]; kept {
		g.points = points.Slice(0, points.Rows, 0, project.Coef.Rows)
		return g, nil
	}
	g.points, err = project.Apply(ctx, p.Features, p.Train, p.Train)
	return g, err
}

func scoreDiscriminants(ctx context.Context, m *Model, p *Problem, probes []int, variants []stages.Spec, emit func(Batch) error) error {
	dims := make([]int, len(variants))
	for i, v := range variants {
		dims[i] = leadingDims(m, v)
	}
	return m.searchDiscriminants(ctx, p, probes, variants, dims, emit)
}

// searchDiscriminants scores each variant in its own number of leading coordinates.
func (m *Model) searchDiscriminants(ctx context.Context, p *Problem, probes []int, variants []stages.Spec, dims []int, emit func(Batch) error) error {
	project, err := m.projection(p, slices.Max(dims))
	if err != nil {
		return err
	}
	samples, err := m.gallery(ctx, p, project)
	if err != nil {
		return err
	}
	if _, kept := m.Weights[galleryName]; !kept {
		defer linalg.Release(samples.points)
	}
	coordinates, err := project.Apply(ctx, p.Features, p.Train, probes)
	if err != nil {
		return err
	}
	defer linalg.Release(coordinates)
	return eachSweep(variants, dims, func(s search, variants sweep) error {
		g := samples
		if s.byMean {
			g = samples.means()
		}
		return g.score(ctx, coordinates, 0, s.cosine, variants, emit)
	})
}

// saveDiscriminants keeps the directions and the gallery, which need no training rows.
func saveDiscriminants(ctx context.Context, m *Model, p *Problem) (stages.Weights, bool, error) {
	project, err := m.projection(p, allDims(m, m.Spec))
	if err != nil {
		return nil, false, err
	}
	g, err := m.gallery(ctx, p, project)
	if err != nil {
		return nil, false, err
	}
	if project, err = project.Directions(ctx, p.Features, p.Train); err != nil {
		return nil, false, err
	}
	ends := make([]float64, len(g.ends))
	for c, end := range g.ends {
		ends[c] = float64(end)
	}
	w := project.Weights()
	w[galleryName], w[endsName] = g.points, linalg.Vector(ends...)
	return w, false, nil
}

// estimateDiscriminants counts a Cholesky factor of the smaller of the scatter and the Gram matrix, and the search.
func estimateDiscriminants(s stages.Spec, shape Shape) (Cost, error) {
	n, t, d, l := shape.floats()
	side, dims := min(n, d), min(l, d)
	held := 2*side*side + 7*l*side + (n+t)*dims
	saved := dims * side
	operations := n*side*d + side*side*side/3 + 4*side*side*l + 10*dims*dims*dims + 2*(n+t)*side*dims + 2*n*t*dims
	if searchOf(s).cosine {
		held += (n + t) * dims
	}
	if shape.wide() {
		saved *= 2
		operations += 2 * t * n * d
	}
	return costOf(held, saved, operations, shape.wide()), nil
}
