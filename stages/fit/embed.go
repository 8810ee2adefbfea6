package fit

import (
	"cmp"
	"context"
	"fmt"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/linear"
)

// A method that embeds does two separate things. It learns a space from the training people, and it matches a probe
// with a gallery of points in that space. The gallery is the training rows until others are enrolled. A model's
// weights hold it if it was enrolled, if it is dear to recompute, or if the model was saved.
const (
	galleryName = "gallery"     // the coordinates of the gallery's rows, class by class
	endsName    = "class ends"  // class c ends before that row of the gallery
	sizesName   = "class sizes" // if each class has one point, the number of rows whose mean it is
	centreName  = "centre"      // the training mean, in a model whose gallery is other rows as they are
)

// HasCoordinates reports whether the models of s have a space of their own, and so [Model.Coordinates].
func HasCoordinates(s stages.Spec) bool { return methodOf(s).Embed != nil }

func checkCoordinates(s stages.Spec) error {
	if HasCoordinates(s) {
		return nil
	}
	return fmt.Errorf("%s has no discriminant coordinates; use --fit lda, msd or ridge", s)
}

// Dims returns how many coordinates the variant really uses, and 0 if m has none.
func (m *Model) Dims(variant stages.Spec) int {
	if dims := methodOf(m.Spec).Dims; dims != nil {
		return dims(m, variant)
	}
	return 0
}

// Coordinates returns the listed rows of p's features in the variant's space, whose origin is the training mean.
func (m *Model) Coordinates(ctx context.Context, p *Problem, rows []int, variant stages.Spec) (stages.Matrix, error) {
	if err := m.acceptsFor(ctx, checkCoordinates, p, rows, variant); err != nil {
		return stages.Matrix{}, err
	}
	return m.embed(ctx, p, rows, m.Dims(variant))
}

func (m *Model) embed(ctx context.Context, p *Problem, rows []int, dims int) (stages.Matrix, error) {
	points, err := methodOf(m.Spec).Embed(ctx, m, p, rows, dims)
	return points, cmp.Or(ctx.Err(), err)
}

// Directions returns the first n discriminants, a row of features each. It is empty if m has none.
func (m *Model) Directions(ctx context.Context, p *Problem, n int) (stages.Matrix, error) {
	directions := methodOf(m.Spec).Directions
	if directions == nil {
		return stages.Matrix{}, nil
	}
	if err := m.accepts(ctx, p, nil); err != nil {
		return stages.Matrix{}, err
	}
	return directions(ctx, m, p, max(n, 0))
}

// Gallery returns the first dims coordinates of the points that stand for the classes, in a model with
// [HasCoordinates]. Class c ends before point ends[c]. The caller must change neither result.
func (m *Model) Gallery(ctx context.Context, p *Problem, dims int) (points stages.Matrix, ends []int, err error) {
	if ends = m.classEnds(p); len(ends) == 0 {
		return points, nil, errNoTraining
	}
	if points, kept := m.Weights[galleryName]; kept {
		return points.Slice(0, points.Rows, 0, dims), ends, nil
	}
	points, err = m.embed(ctx, p, p.Train, dims)
	return points, ends, err
}

// classEnds returns where each class ends in m's gallery.
func (m *Model) classEnds(p *Problem) group.Ends {
	if ends, saved := m.Weights[endsName]; saved {
		return linear.Ints(ends)
	}
	return p.ends
}
