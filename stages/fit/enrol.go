package fit

import (
	"context"
	"fmt"
	"slices"
	"strings"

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
	if err := m.acceptsFor(ctx, CheckEmbeds, learned, nil); err != nil {
		return nil, err
	}
	if err := m.accepts(ctx, Probes(gallery.Features), gallery.Train); err != nil {
		return nil, err
	}
	if len(gallery.Train) == 0 {
		return nil, errNoTraining
	}
	space, err := spaceOf(ctx, m, learned)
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
	if err := m.acceptsFor(ctx, CheckEmbeds, p, rows); err != nil {
		return nil, err
	}
	if len(rows) != len(labels) || len(rows) == 0 || slices.Min(labels) < 0 {
		return nil, fmt.Errorf("there are %d rows to enrol and %d labels; give at least one row, and a label from 0 up for each",
			len(rows), len(labels))
	}
	space, known, err := spaceAndGallery(ctx, m, p)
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
	if err := m.acceptsFor(ctx, CheckEmbeds, p, nil); err != nil {
		return nil, err
	}
	switch {
	case class < 0 || class >= m.Classes:
		return nil, fmt.Errorf("there is no class %d; the model has classes 0 to %d", class, m.Classes-1)
	case m.Classes == 2:
		return nil, fmt.Errorf("a model needs at least 2 people, and this one has %d; enrol another first", m.Classes)
	}
	space, known, err := spaceAndGallery(ctx, m, p)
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
	if err := m.acceptsFor(ctx, checkCoordinates, p, nil); err != nil {
		return nil, err
	}
	means, err := m.galleryFor(ctx, p, m.Dims(m.Spec), true)
	if err != nil {
		return nil, err
	}
	space, err := spaceOf(ctx, m, p)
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
	return fmt.Errorf("%s knows only the people whom it was trained on; the methods that can enrol others are %s",
		s, namesOf(Method.embeds))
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
