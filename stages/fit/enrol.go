package fit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/linear"
)

// Embeds reports whether s learns a space from the training people into which other people can be enrolled.
// Any other method knows only the classes that it was fitted to, so it is fitted on the gallery itself.
func Embeds(s stages.Spec) bool { return methodOf(s).embeds() }

func (m Method) embeds() bool { return m.Embed != nil || m.MatchesRows }

// Enrol returns a model that has learned what m learned from the problem learned, and whose classes are those
// of gallery. Call its [Model.Scores] with gallery. It learns nothing from the gallery's rows.
func (m *Model) Enrol(ctx context.Context, learned, gallery *Problem) (*Model, error) {
	if err := cmp.Or(CheckEmbeds(m.Spec), m.accepts(ctx, learned, nil), m.accepts(ctx, Probes(gallery.Features), gallery.Train)); err != nil {
		return nil, err
	}
	if len(gallery.Train) == 0 {
		return nil, errNoTraining
	}
	space, err := m.space(ctx, learned)
	if err != nil {
		return nil, err
	}
	points, err := space.points(ctx, gallery.Features, gallery.Train)
	if err != nil {
		return nil, err
	}
	return space.withGallery(points, gallery.ends), nil
}

// Add returns a model from [Model.Standalone] with more rows in its gallery. It learns nothing, and embeds only the new rows.
// They are rows of p, which is the problem with which the caller would score them. Row rows[i] is of class labels[i]:
// one of m's, or a new one. New classes are numbered from m.Classes on, and none is skipped.
//
// If the model needs its training rows, the caller adds the new rows to them, each after the others of its class.
func (m *Model) Add(ctx context.Context, p *Problem, rows, labels []int) (*Model, error) {
	if err := cmp.Or(CheckEmbeds(m.Spec), m.accepts(ctx, p, rows)); err != nil {
		return nil, err
	}
	if len(rows) != len(labels) || len(rows) == 0 || slices.Min(labels) < 0 {
		return nil, fmt.Errorf("there are %d rows to enrol and %d labels; give at least one row, and a label from 0 up for each", len(rows), len(labels))
	}
	space, known, err := m.spaceAndGallery(ctx, p)
	if err != nil {
		return nil, err
	}
	added, err := space.points(ctx, p.Features, rows)
	if err != nil {
		return nil, err
	}
	for i, label := range labels {
		known = append(known, make([][][]float64, max(0, label+1-len(known)))...)
		known[label] = append(known[label], added.Row(i))
	}
	if c := slices.IndexFunc(known, func(points [][]float64) bool { return len(points) == 0 }); c >= 0 {
		return nil, fmt.Errorf("no row has the label %d; number the new classes %d, %d and so on", c, m.Classes, m.Classes+1)
	}
	return space.withClasses(known, linear.Ints(m.Weights[sizesName])), nil
}

// Remove returns a model from [Model.Standalone] without the given class in its gallery. The later classes move down by one.
// The space stays as it was learned. If the model needs its training rows, p holds them, and the caller then drops the class's.
func (m *Model) Remove(ctx context.Context, p *Problem, class int) (*Model, error) {
	if err := cmp.Or(CheckEmbeds(m.Spec), m.accepts(ctx, p, nil)); err != nil {
		return nil, err
	}
	switch {
	case class < 0 || class >= m.Classes:
		return nil, fmt.Errorf("there is no class %d; the model has classes 0 to %d", class, m.Classes-1)
	case m.Classes == 2:
		return nil, fmt.Errorf("a model needs at least 2 people, and this one has %d; enrol another first", m.Classes)
	}
	space, known, err := m.spaceAndGallery(ctx, p)
	if err != nil {
		return nil, err
	}
	sizes := linear.Ints(m.Weights[sizesName])
	if sizes != nil {
		sizes = slices.Delete(sizes, class, class+1)
	}
	return space.withClasses(slices.Delete(known, class, class+1), sizes), nil
}

// StandaloneMeans is [Model.Standalone] for a model with [HasCoordinates] that will only score under rule=mean. Its gallery
// holds each class's mean point in place of a point for every row, and [Model.Add] keeps it so. It needs no training rows.
func (m *Model) StandaloneMeans(ctx context.Context, p *Problem) (*Model, error) {
	if err := cmp.Or(checkCoordinates(m.Spec), m.accepts(ctx, p, nil)); err != nil {
		return nil, err
	}
	means, err := m.galleryFor(ctx, p, m.Dims(m.Spec), true)
	if err != nil {
		return nil, err
	}
	space, err := m.space(ctx, p)
	if err != nil {
		return nil, err
	}
	sizes := linear.Ints(m.Weights[sizesName])
	if sizes == nil {
		sizes = slice.Map(stages.Span(0, m.Classes), m.classEnds(p).Size)
	}
	return space.withMeans(means.points, sizes), nil
}

// CheckEmbeds refuses a method that cannot enrol, and names those that can.
func CheckEmbeds(s stages.Spec) error {
	if Embeds(s) {
		return nil
	}
	return fmt.Errorf("%s knows only the people whom it was trained on; the methods that can enrol others are %s", s, namesOf(Method.embeds))
}

// namesOf lists the methods that, with their default settings, have some ability.
func namesOf(can func(Method) bool) string {
	var names []string
	for _, m := range methods {
		if specs, err := Parse(m.Name); err == nil && can(methodOf(specs[0])) {
			names = append(names, m.Name)
		}
	}
	return strings.Join(names, ", ")
}

// space returns m without a gallery, and in a form that needs no training rows.
func (m *Model) space(ctx context.Context, p *Problem) (_ *Model, err error) {
	w := m.Weights
	switch method := methodOf(m.Spec); {
	case method.MatchesRows:
		w, err = m.fixedCentre(ctx, p)
	case method.Standalone != nil:
		w, _, err = method.Standalone(ctx, m, p)
	}
	w = withShape(w, m.Weights[shapeName])
	delete(w, galleryName)
	delete(w, endsName)
	delete(w, sizesName)
	return &Model{Spec: m.Spec, Weights: w, Notes: m.Notes}, cmp.Or(ctx.Err(), err)
}

// points returns the gallery's points for the listed rows. They have no columns if m matches rows as they are.
func (m *Model) points(ctx context.Context, x *stages.Features, rows []int) (stages.Matrix, error) {
	if !HasCoordinates(m.Spec) {
		return linalg.New(len(rows), 0), nil
	}
	return m.embed(ctx, Probes(x), rows, m.Dims(m.Spec))
}

// spaceAndGallery takes m apart into its space and each class's points.
func (m *Model) spaceAndGallery(ctx context.Context, p *Problem) (space *Model, classes [][][]float64, err error) {
	points, ends := linalg.New(len(p.Train), 0), p.ends
	if HasCoordinates(m.Spec) {
		if points, ends, err = m.Gallery(ctx, p, m.Dims(m.Spec)); err != nil {
			return nil, nil, err
		}
	}
	if len(ends) == 0 {
		return nil, nil, errNoTraining
	}
	classes = make([][][]float64, len(ends))
	for c := range ends {
		classes[c] = slice.Map(stages.Span(ends.Span(c)), points.Row)
	}
	space, err = m.space(ctx, p)
	return space, classes, err
}

// withClasses returns the space m with a gallery of each class's points. If sizes is not nil, the gallery
// keeps only their means, and the first point of class c < len(sizes) is already the mean of sizes[c] rows.
func (m *Model) withClasses(classes [][][]float64, sizes []int) *Model {
	cols := len(classes[0][0])
	if sizes == nil {
		all, ends, end := slices.Concat(classes...), make([]int, len(classes)), 0
		for c, points := range classes {
			end += len(points)
			ends[c] = end
		}
		return m.withGallery(linalg.Wrap(len(all), cols, slices.Concat(all...)), ends)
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
	return m.withMeans(means, sizes)
}

// withMeans returns the space m with one point for each class, which is the mean of so many rows.
func (m *Model) withMeans(means stages.Matrix, sizes []int) *Model {
	m = m.withGallery(means, oneEach(means).ends)
	m.Weights[sizesName] = linear.FromInts(sizes)
	return m
}

// withGallery returns the space m with the given gallery.
func (m *Model) withGallery(points stages.Matrix, ends []int) *Model {
	w := maps.Clone(m.Weights)
	w[shapeName] = linalg.Vector(float64(points.Rows), float64(m.Columns()))
	if HasCoordinates(m.Spec) {
		w[galleryName], w[endsName] = points, linear.FromInts(ends)
	}
	return &Model{Spec: m.Spec, Classes: len(ends), Weights: w, Notes: m.Notes}
}
