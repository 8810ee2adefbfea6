package project

import (
	"context"
	"slices"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

// Transform is the whole way from an image to its features:
//
//	image -> Prep -> Bases[0] -\
//	              -> Bases[1] --> joined, if there are several
//
// A saved model calls [Transform.Apply]. A run takes the same three steps one by one,
// [Prepare], [Basis.Part] and [Combine], so that it can cache what each basis gives.
type Transform struct {
	Prep  stages.Chain
	Links stages.Chain // the projections, with their weights in the join
	Bases []*Basis     // one for each of Links
}

// Apply returns the features of every row of x. The bases must be [Basis.Standalone].
func (t Transform) Apply(ctx context.Context, x *stages.Features) (_ *stages.Features, err error) {
	if x.Images() != nil && len(t.Prep) > 0 {
		images, err := stages.Hold(ctx, Prepare(t.Prep, x.Images()), orAll(nil, x))
		if err != nil {
			return nil, err
		}
		x = stages.FromImages(images)
	}
	parts := make([]Part, len(t.Bases))
	for i, basis := range t.Bases {
		if parts[i], err = basis.Part(ctx, x, nil, nil); err != nil {
			return nil, err
		}
	}
	joined, err := Combine(ctx, t.Links, parts, nil)
	return joined.Features, err
}

// Part is the features of some rows of an input.
type Part struct {
	Features *stages.Features
	// Rows lists, in rising order, the input's rows that Features holds. It is nil if it holds them all.
	Rows []int
	// Table is the matrix behind Features. It is empty if they are a view, or are read from a file.
	Table stages.Matrix
}

// TablePart returns the part whose table has a row for each of rows.
func TablePart(table stages.Matrix, rows []int) Part {
	return Part{Features: stages.FromMatrix(table), Rows: rows, Table: table}
}

// Find returns where some of the input's rows lie in p.Features.
func (p Part) Find(rows []int) []int {
	if len(p.Rows) == 0 || p.Rows[len(p.Rows)-1] == len(p.Rows)-1 { // every row is in its own place
		return rows
	}
	return slice.Map(rows, func(row int) int {
		place, _ := slices.BinarySearch(p.Rows, row)
		return place
	})
}

// Part returns the features of x's listed rows, or of them all if rows is nil. b was learned from the rows train.
func (b *Basis) Part(ctx context.Context, x *stages.Features, train, rows []int) (Part, error) {
	if IsView(b.Spec) {
		return Part{Features: methodOf(b.Spec).View(b, x)}, CheckInput(b.Spec, sizeOf(x))
	}
	table, err := b.Apply(ctx, x, train, orAll(rows, x))
	return TablePart(table, rows), err
}

// Combine returns a chain's features from those of its links: the one part itself, or else a join of the listed rows.
// A join is a view that sets the parts side by side, with each part of a row scaled to length sqrt(weight).
func Combine(ctx context.Context, links stages.Chain, parts []Part, rows []int) (Part, error) {
	if len(parts) == 1 {
		return parts[0], nil
	}
	joined, err := joinView(ctx, links, parts, rows)
	return Part{Features: joined, Rows: rows}, err
}

func orAll(rows []int, x *stages.Features) []int {
	if rows == nil {
		n, _ := x.Shape()
		return stages.Span(0, n)
	}
	return rows
}
