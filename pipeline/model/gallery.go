package model

import (
	"context"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/spec"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
)

// gallery is the rows that a classifier compares with, class by class.
type gallery struct {
	images stages.ImageList // prepared, if the features are pixels
	rows   stages.Matrix    // otherwise
	labels []int
	// counts is set if each class has one row, which is the mean of so many.
	counts []int
}

// newGallery copies the listed rows of x, whose classes are the labels.
func newGallery(ctx context.Context, x *stages.Features, rows, labels []int) (g *gallery, err error) {
	g = &gallery{labels: labels}
	if images := x.Images(); images != nil {
		g.images, err = stages.Hold(ctx, images, rows)
	} else {
		g.rows, err = x.Gather(ctx, rows)
	}
	return g, err
}

func (g *gallery) features() *stages.Features {
	if len(g.images) > 0 {
		return stages.FromImages(g.images)
	}
	return stages.FromMatrix(g.rows)
}

// KeepsMeans reports whether a model of the given --fit keeps only each person's mean, and nothing of any one image but a digest.
func KeepsMeans(variant stages.Spec) bool {
	return fit.Embeds(variant) && slices.Contains(variant.Settings(), spec.Setting{Key: "rule", Value: "mean"})
}

// detachClassifier frees m's classifier from the problem that it was fitted to, and keeps as little of the problem as it can.
func (m *Model) detachClassifier(ctx context.Context, p *fit.Problem) (err error) {
	byMean := KeepsMeans(m.Variant)
	switch {
	case byMean && fit.HasCoordinates(m.Variant):
		m.Classifier, err = m.Classifier.StandaloneMeans(ctx, p)
		return err
	case byMean && p.Classes < len(p.Train):
		return m.keepMeans(ctx, p, p.Train, p.Labels, slices.Repeat([]int{1}, len(p.Train)))
	}
	var needsRows bool
	if m.Classifier, needsRows, err = m.Classifier.Standalone(ctx, p); err == nil && needsRows {
		m.gallery, err = newGallery(ctx, p.Features, p.Train, p.Labels)
	}
	return err
}

// keepMeans makes m's gallery the mean of each class among the listed rows of p. Row rows[i] counts weights[i] times.
func (m *Model) keepMeans(ctx context.Context, p *fit.Problem, rows, labels, weights []int) error {
	classes := slices.Max(labels) + 1
	g := &gallery{rows: stages.NewMatrix(classes, m.Classifier.Columns()), labels: stages.Span(0, classes), counts: make([]int, classes)}
	for i, label := range labels {
		g.counts[label] += weights[i]
	}
	err := p.Features.EachRow(ctx, rows, func(i int, row []float64) {
		linalg.Axpy(float64(weights[i])/float64(g.counts[labels[i]]), row, g.rows.Row(labels[i]))
	})
	if err != nil {
		return err
	}
	means, err := fit.NewProblem(g.features(), g.labels, g.labels)
	if err != nil {
		return err
	}
	m.gallery = g
	m.Classifier, err = m.Classifier.Enrol(ctx, p, means)
	return err
}

// problemWith puts the rows of x after the gallery, if there is one. It returns the problem, and where they lie in it.
func (m *Model) problemWith(ctx context.Context, x *stages.Features) (*fit.Problem, []int, error) {
	n, _ := x.Shape()
	g := m.gallery
	if g == nil {
		return fit.Probes(x), stages.Span(0, n), nil
	}
	if len(g.images) == 0 { // x may be pixels, where the gallery is their means
		rows, err := x.Gather(ctx, stages.Span(0, n))
		if err != nil {
			return nil, nil, err
		}
		x = stages.FromMatrix(rows).WithParts(x.Parts()).WithZero(x.Zero())
	}
	known := len(g.labels)
	problem, err := fit.NewProblem(stages.Stack(g.features(), x), stages.Span(0, known), g.labels)
	return problem, stages.Span(known, known+n), err
}

// problemOf is [Model.problemWith] for rows that have only been read.
func (m *Model) problemOf(ctx context.Context, loaded *stages.Features) (*fit.Problem, []int, error) {
	x, err := m.features(ctx, loaded)
	if err != nil {
		return nil, nil, err
	}
	return m.problemWith(ctx, x)
}

// join puts the rows of x, which are features, in m's gallery. It replaces m's fields, and changes nothing that they point to.
func (m *Model) join(ctx context.Context, x *stages.Features, labels []int) error {
	p, fresh, err := m.problemWith(ctx, x)
	if err != nil {
		return err
	}
	rows, allLabels := slices.Concat(p.Train, fresh), slices.Concat(p.Labels, labels)
	if m.gallery != nil && m.gallery.counts != nil {
		return m.keepMeans(ctx, p, rows, allLabels, slices.Concat(m.gallery.counts, slices.Repeat([]int{1}, len(fresh))))
	}
	if m.Classifier, err = m.Classifier.Add(ctx, p, fresh, labels); err != nil || m.gallery == nil {
		return err
	}
	slices.SortStableFunc(rows, func(a, b int) int { return allLabels[a] - allLabels[b] }) // the rows count up from 0
	m.gallery, err = newGallery(ctx, p.Features, rows, slices.Sorted(slices.Values(allLabels)))
	return err
}

// without returns g less one class. The later classes move down by one.
func (g *gallery) without(ctx context.Context, class int) (*gallery, error) {
	var rows, labels []int
	for row, label := range g.labels {
		if label == class {
			continue
		}
		if label > class {
			label--
		}
		rows = append(rows, row)
		labels = append(labels, label)
	}
	fewer, err := newGallery(ctx, g.features(), rows, labels)
	if g.counts != nil {
		fewer.counts = slices.Delete(slices.Clone(g.counts), class, class+1)
	}
	return fewer, err
}
