package model

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/text/unicode/norm"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/spec"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/project"
)

// ErrHasThreshold is the error of [Model.Enrol] for a model with a threshold. More people and more images give a stranger
// more chances to pass, so the threshold would no longer keep its promise. To enrol anyway, set Threshold to nil.
var ErrHasThreshold = errors.New("the model's threshold holds its false-accept rate only for the gallery that it was set with")

// Enrol returns a model that also knows the input's images. They may show new people or known ones.
// They all show the person called as, or else, if that is empty, they all have labels.
// It learns nothing: the new images only join the gallery.
//
// The files that could not be used are returned beside the model.
func (m *Model) Enrol(ctx context.Context, in Input, as string) (_ *Model, refused []load.Skip, err error) {
	if err := fit.CheckEmbeds(m.Variant); err != nil {
		return nil, nil, err
	}
	if m.Threshold != nil {
		return nil, nil, ErrHasThreshold
	}
	e := &enrolment{Model: *m, classOf: map[string]int{}}
	e.Classes, e.Traces = slices.Clone(m.Classes), slices.Clone(m.Traces)
	for class, name := range m.Classes {
		e.classOf[name] = class
	}
	in.needsLabels, in.needsFaces = as == "", true // in a gallery, a picture of scenery would match any other
	refused, err = m.eachBatch(ctx, in, func(b *batch) error {
		if as != "" {
			b.labels = slices.Repeat([]string{norm.NFC.String(as)}, len(b.paths)) // the form that labels have
		}
		return e.add(ctx, b)
	})
	if err != nil {
		return nil, nil, err
	}
	if err := e.flush(ctx); err != nil {
		return nil, nil, err
	}
	e.seen = e.seen.with(e.digests)
	for _, name := range e.Classes[len(m.Classes):] { // someone who was removed before now counts as enrolled
		if at, found := slices.BinarySearch(e.seen, load.PersonDigest(name)); found {
			e.seen = slices.Delete(e.seen, at, at+1)
		}
	}
	return &e.Model, refused, nil
}

// enrolment is a model that is taking in new images. Its gallery is copied whenever rows join it, so they
// wait until they are as large as it is. The copying then takes no longer than reading them did.
type enrolment struct {
	Model
	classOf map[string]int
	digests []uint64

	waiting []*stages.Features
	labels  []int // of the waiting rows
}

func (e *enrolment) add(ctx context.Context, b *batch) error {
	var labels []int
	for _, name := range b.labels {
		if _, isKnown := e.classOf[name]; !isKnown {
			e.classOf[name] = len(e.Classes)
			e.Classes = append(e.Classes, name)
		}
		labels = append(labels, e.classOf[name])
	}
	digests, err := digestsOf(ctx, b.rows, stages.Span(0, len(labels)))
	if err != nil {
		return err
	}
	e.Images += len(labels)
	e.digests = append(e.digests, digests...)
	if len(e.Traces) > 0 {
		traces, err := e.loadOptions().Traces(ctx, b.labels, b.original)
		if err != nil {
			return err
		}
		e.Traces = append(e.Traces, traces...)
	}
	x := b.rows
	if e.Mirror {
		x, labels = stages.FromImages(project.Mirror(x.Images())), slices.Repeat(labels, 2)
	}
	if x, err = e.features(ctx, x); err != nil {
		return err
	}
	e.waiting = append(e.waiting, x)
	e.labels = append(e.labels, labels...)
	if len(e.labels)*e.Classifier.Columns() < e.heldValues() {
		return nil
	}
	return e.flush(ctx)
}

// heldValues counts the numbers in the classifier and the gallery.
func (m *Model) heldValues() (n int) {
	for _, weights := range m.Classifier.Weights {
		n += len(weights.Data)
	}
	if m.gallery != nil {
		n += len(m.gallery.labels) * m.Classifier.Columns()
	}
	return n
}

func (e *enrolment) flush(ctx context.Context) error {
	waiting, labels := e.waiting, e.labels
	e.waiting, e.labels = nil, nil
	if waiting == nil {
		return nil
	}
	return e.join(ctx, stages.Stack(waiting...), labels)
}

// Remove returns a model without the named person in its gallery, so that it never gives that name. What it learned
// from their images stays. So does its threshold, since a stranger has fewer people to be taken for.
func (m *Model) Remove(ctx context.Context, name string) (*Model, error) {
	class := slices.IndexFunc(m.Classes, func(known string) bool { return norm.NFC.String(known) == norm.NFC.String(name) })
	if class < 0 {
		return nil, fmt.Errorf("the model knows nobody called %q%s", name, spec.Suggest(name, m.Classes))
	}
	blank := stages.FromMatrix(stages.NewMatrix(1, m.Columns)) // a problem takes its shape from its rows
	if m.Columns == 0 {
		blank = stages.FromImages(stages.ImageList{stages.NewGray(m.Size, 255)})
	}
	problem, _, err := m.problemOf(ctx, blank)
	if err != nil {
		return nil, err
	}
	next := *m
	next.seen = m.seen.with(nil, m.Classes[class]) // only the people who were trained on are there already
	next.Traces = slice.Filter(m.Traces, func(t load.Trace) bool { return t.Person != load.PersonDigest(m.Classes[class]) })
	next.Classes = slices.Delete(slices.Clone(m.Classes), class, class+1)
	if next.Classifier, err = m.Classifier.Remove(ctx, problem, class); err == nil && m.gallery != nil {
		next.gallery, err = m.gallery.without(ctx, class)
	}
	return &next, err
}
