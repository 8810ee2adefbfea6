package fit

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/linear"
)

// A space is a model without its gallery, in a form that needs no training rows. Given a gallery, it is a model again.
type space struct{ model *Model }

func spaceOf(ctx context.Context, m *Model, p *Problem) (_ space, err error) {
	w := maps.Clone(m.Weights)
	switch method := methodOf(m.Spec); {
	case method.MatchesRows:
		w[centreName], err = trainingMean(ctx, m, p)
	case method.Standalone != nil:
		w, _, err = method.Standalone(ctx, m, p)
	}
	w = withShape(w, m.Weights[shapeName])
	delete(w, galleryName)
	delete(w, endsName)
	delete(w, sizesName)
	return space{&Model{Spec: m.Spec, Weights: w, Notes: m.Notes}}, cmp.Or(ctx.Err(), err)
}

// points returns the gallery's points for the listed rows. They have no columns if the model matches rows as they are.
func (s space) points(ctx context.Context, x *stages.Features, rows []int) (stages.Matrix, error) {
	m := s.model
	if !HasCoordinates(m.Spec) {
		return linalg.New(len(rows), 0), nil
	}
	return m.embed(ctx, Probes(x), rows, m.Dims(m.Spec))
}

// spaceAndGallery takes m apart into its space and each class's points.
func spaceAndGallery(ctx context.Context, m *Model, p *Problem) (s space, classes [][][]float64, err error) {
	points, ends := linalg.New(len(p.Train), 0), p.ends
	if HasCoordinates(m.Spec) {
		if points, ends, err = m.Gallery(ctx, p, m.Dims(m.Spec)); err != nil {
			return s, nil, err
		}
	}
	if len(ends) == 0 {
		return s, nil, errNoTraining
	}
	classes = make([][][]float64, len(ends))
	for c := range ends {
		classes[c] = slice.Map(stages.Span(ends.Span(c)), points.Row)
	}
	s, err = spaceOf(ctx, m, p)
	return s, classes, err
}

// withClasses returns the model with a gallery of each class's points. If sizes is not nil, the gallery
// keeps only their means, and the first point of class c < len(sizes) is already the mean of sizes[c] rows.
func (s space) withClasses(classes [][][]float64, sizes []int) *Model {
	cols := len(classes[0][0])
	if sizes == nil {
		all, ends, end := slices.Concat(classes...), make([]int, len(classes)), 0
		for c, points := range classes {
			end += len(points)
			ends[c] = end
		}
		return s.withGallery(linalg.Wrap(len(all), cols, slices.Concat(all...)), ends)
	}
	means := linalg.New(len(classes), cols)
	sizes = slices.Concat(sizes, slices.Repeat([]int{1}, len(classes)-len(sizes)))
	for c, points := range classes {
		mean := means.Row(c)
		copy(mean, points[0])
		for _, point := range points[1:] {
			sizes[c]++
			addDifference(mean, 1/float64(sizes[c]), point, mean)
		}
	}
	return s.withMeans(means, sizes)
}

// withMeans returns the model with one point for each class, which is the mean of so many rows.
func (s space) withMeans(means stages.Matrix, sizes []int) *Model {
	m := s.withGallery(means, oneEach(means).ends)
	m.Weights[sizesName] = linear.FromInts(sizes)
	return m
}

// withGallery returns the model with the given gallery.
func (s space) withGallery(points stages.Matrix, ends []int) *Model {
	m := s.model
	w := maps.Clone(m.Weights)
	w[shapeName] = linalg.Vector(float64(points.Rows), float64(m.Columns()))
	if HasCoordinates(m.Spec) {
		w[galleryName], w[endsName] = points, linear.FromInts(ends)
	}
	return &Model{Spec: m.Spec, Classes: len(ends), Weights: w, Notes: m.Notes}
}
