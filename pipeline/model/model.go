// Package model is a trained recogniser: everything from an image file to a name, in one
// self-contained file. pipeline.Train makes one. docs/models.md gives the file's format.
package model

import (
	"context"
	"slices"

	"github.com/zeebo/xxh3"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/raw"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/load/align"
	"example.com/runpipe/stages/project"
)

// Model names the people in images, or in the rows of a table. Its fields follow an image through the stages.
// No method changes it, so many goroutines may use one at once.
type Model struct {
	Dataset string // the name of what it was trained on
	Images  int    // that it was trained on, or has enrolled since
	Classes []string

	Original stages.Size // that all training images had; zero if they differed
	Align    align.Mode
	Crop     *load.Crop
	White    int         // see [load.Dataset]
	Resize   bool        // whether images are brought to Size; if not, they must have it
	Size     stages.Size // zero if the model takes the rows of a table
	Columns  int         // of those rows
	Prep     stages.Chain
	Mirror   bool // whether the gallery also holds each image's mirrored copy

	Projection stages.Chain
	Bases      []*project.Basis // one for each link of Projection

	Variant    stages.Spec // the --fit, with its scoring keys
	Classifier *fit.Model
	Gallery    *Gallery // nil unless the classifier compares with its training rows

	Threshold *Threshold // nil if the model always names the closest known person

	// Seen holds, in rising order, the [Digests] of the images that the model was given, since an answer for one of
	// those proves nothing. It also holds the [NameDigest] of each of their people, whether or not they are in the gallery.
	Seen []uint64
}

// Gallery is a classifier's training rows, class by class: prepared images if the features are pixels, or else Rows.
type Gallery struct {
	Images stages.ImageList
	Rows   stages.Matrix
	Labels []int
}

// NewGallery copies the listed rows of x, whose classes are the labels.
func NewGallery(ctx context.Context, x *stages.Features, rows, labels []int) (g *Gallery, err error) {
	g = &Gallery{Labels: labels}
	if images := x.Images(); images != nil {
		g.Images, err = stages.Hold(ctx, images, rows)
	} else {
		g.Rows, err = x.Gather(ctx, rows)
	}
	return g, err
}

// Threshold is the score that a face must reach to be given a name.
type Threshold struct {
	Score float64 `json:"score"`
	// FalseAccept is the share of strangers' images allowed to pass. Strangers counts those that it was set on.
	FalseAccept float64 `json:"false_accept"`
	Strangers   int     `json:"strangers"`
	// Identified is the share of known people's held-out images that passed with the right name.
	Identified float64 `json:"identified"`
}

// Digests returns a short digest of each listed row of x, which holds images before their prep, or a table's rows.
func Digests(ctx context.Context, x *stages.Features, rows []int) ([]uint64, error) {
	digests := make([]uint64, len(rows))
	return digests, parallel.Ranges(ctx, len(rows), 256, func(lo, hi int) error {
		return x.EachRow(ctx, rows[lo:hi], func(i int, row []float64) { digests[lo+i] = xxh3.Hash(raw.Bytes(row)) })
	})
}

// NameDigest returns a short digest of a person's name.
func NameDigest(name string) uint64 { return xxh3.HashString("name " + name) }

// HasMet reports whether the model knows the named person, or has learned from them.
func (m *Model) HasMet(name string) bool {
	_, met := slices.BinarySearch(m.Seen, NameDigest(name))
	return met || slices.Contains(m.Classes, name)
}

// hasSeen reports, for each row of x, whether the model was given it.
func (m *Model) hasSeen(ctx context.Context, x *stages.Features) ([]bool, error) {
	digests, err := Digests(ctx, x, allRows(x))
	seen := make([]bool, len(digests))
	for i, digest := range digests {
		_, seen[i] = slices.BinarySearch(m.Seen, digest)
	}
	return seen, err
}

func allRows(x *stages.Features) []int {
	n, _ := x.Shape()
	return stages.Span(0, n)
}

// features takes rows that have been read, and gives what the classifier takes.
func (m *Model) features(ctx context.Context, x *stages.Features) (*stages.Features, error) {
	return project.Transform{Prep: m.Prep, Links: m.Projection, Bases: m.Bases}.Apply(ctx, x)
}

// buildProblem puts the features of x's rows after the gallery, if there is one. It returns the problem, and where they lie in it.
func (m *Model) buildProblem(ctx context.Context, x *stages.Features) (*fit.Problem, []int, error) {
	x, err := m.features(ctx, x)
	if err != nil {
		return nil, nil, err
	}
	rows := allRows(x)
	if m.Gallery == nil {
		return fit.Probes(x), rows, nil
	}
	known := len(m.Gallery.Labels)
	if pixels := x.Images(); pixels != nil {
		var images stages.ImageList
		images, err = stages.Hold(ctx, pixels, rows)
		x = stages.FromImages(slices.Concat(m.Gallery.Images, images))
	} else {
		var added stages.Matrix
		added, err = x.Gather(ctx, rows)
		x = stages.FromReader(stacked{m.Gallery.Rows, added}).WithParts(x.Parts())
	}
	if err != nil {
		return nil, nil, err
	}
	problem, err := fit.NewProblem(x, stages.Span(0, known), m.Gallery.Labels)
	return problem, stages.Span(known, known+len(rows)), err
}

// stacked is the rows of one matrix and then those of another, so that a large gallery is not copied for each batch.
type stacked struct{ top, bottom stages.Matrix }

func (s stacked) Shape() (rows, cols int) { return s.top.Rows + s.bottom.Rows, s.top.Cols }

func (s stacked) ReadRow(row, first int, dst []float64) error {
	if row < s.top.Rows {
		copy(dst, s.top.Row(row)[first:])
	} else {
		copy(dst, s.bottom.Row(row - s.top.Rows)[first:])
	}
	return nil
}
