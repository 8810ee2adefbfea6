package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/text/unicode/norm"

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
	next := *m
	next.Classes, next.Seen = slices.Clone(m.Classes), slices.Clone(m.Seen)
	known := map[string]int{}
	for class, name := range m.Classes {
		known[name] = class
	}
	need := load.AnyClasses
	if as != "" {
		need = load.NoLabels
	}
	err = m.eachBatch(ctx, in, need, func(b *batch) error {
		b.refuseFaceless()
		if refused = append(refused, b.refused...); len(b.paths) == 0 {
			return nil
		}
		labels := make([]int, len(b.labels))
		for i, name := range b.labels {
			name = cmp.Or(norm.NFC.String(as), name) // the form that labels have
			if _, isKnown := known[name]; !isKnown {
				known[name], next.Classes = len(next.Classes), append(next.Classes, name)
			}
			labels[i] = known[name]
		}
		return next.add(ctx, b.rows, labels)
	})
	if err != nil {
		return nil, nil, err
	}
	next.Seen = slices.Compact(slices.Sorted(slices.Values(next.Seen)))
	return &next, refused, nil
}

// refuseFaceless moves the images that show no clear face among the refused ones. In a gallery they would match any other scenery.
func (b *batch) refuseFaceless() {
	if !slices.Contains(b.noFace, true) {
		return
	}
	kept, images := batch{refused: b.refused}, stages.ImageList{}
	for i, image := range b.rows.Images().(stages.ImageList) {
		if b.noFace[i] {
			kept.refused = append(kept.refused, load.Skip{Path: b.paths[i], Reason: "it shows no clear face"})
		} else {
			kept.paths, kept.labels, images = append(kept.paths, b.paths[i]), append(kept.labels, b.labels[i]), append(images, image)
		}
	}
	kept.rows = stages.FromImages(images)
	*b = kept
}

// add puts the rows of x in m's gallery. It replaces m's fields, and changes no weights or rows that they point to.
func (m *Model) add(ctx context.Context, x *stages.Features, labels []int) error {
	digests, err := Digests(ctx, x, allRows(x))
	if err != nil {
		return err
	}
	m.Images, m.Seen = m.Images+len(labels), append(m.Seen, digests...)
	if m.Mirror {
		x, labels = stages.FromImages(project.Mirror(x.Images())), slices.Repeat(labels, 2)
	}
	problem, fresh, err := m.buildProblem(ctx, x)
	if err != nil {
		return err
	}
	if m.Classifier, err = m.Classifier.Add(ctx, problem, fresh, labels); err != nil {
		return err
	}
	return m.rebuildGallery(ctx, problem, slices.Concat(problem.Train, fresh), slices.Concat(problem.Labels, labels))
}

// rebuildGallery makes the listed rows of a problem, which have the given labels, m's gallery. It does nothing if m needs none.
func (m *Model) rebuildGallery(ctx context.Context, problem *fit.Problem, rows, labels []int) (err error) {
	if m.Gallery == nil {
		return nil
	}
	order := stages.Span(0, len(rows))
	slices.SortStableFunc(order, func(a, b int) int { return labels[a] - labels[b] })
	for i, place := range order {
		order[i] = rows[place]
	}
	m.Gallery, err = NewGallery(ctx, problem.Features, order, slices.Sorted(slices.Values(labels)))
	return err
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
	problem, _, err := m.buildProblem(ctx, blank)
	if err != nil {
		return nil, err
	}
	next := *m
	next.Seen = slices.Compact(slices.Sorted(slices.Values(append(slices.Clip(m.Seen), NameDigest(m.Classes[class]))))) // a model of format 1 lacks the digests of names
	next.Classes = slices.Delete(slices.Clone(m.Classes), class, class+1)
	if next.Classifier, err = m.Classifier.Remove(ctx, problem, class); err != nil {
		return nil, err
	}
	var rows, labels []int
	for i, label := range problem.Labels {
		if label > class {
			rows, labels = append(rows, problem.Train[i]), append(labels, label-1)
		} else if label < class {
			rows, labels = append(rows, problem.Train[i]), append(labels, label)
		}
	}
	return &next, next.rebuildGallery(ctx, problem, rows, labels)
}
