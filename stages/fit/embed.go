package fit

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit/internal/search"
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

// SearchKeys returns the keys of a method that ends in a search for the nearest class. The first metric is the
// default, and each is "euclidean" or "cosine".
func SearchKeys(metrics ...string) []stages.Key {
	return []stages.Key{
		ruleKey,
		{Name: "metric", Help: "the distance", Words: metrics, Default: metrics[0], Scoring: true},
		{
			Name: "center", Help: "for metric=cosine, whether to measure angles about the training mean, or else about zero",
			Words: []string{"true", "false"}, Default: "true", Scoring: true,
			Applies: func(s stages.Spec) bool { return s.Text("metric") == "cosine" },
		},
	}
}

var ruleKey = stages.Key{
	Name: "rule", Help: "compare with each training image, or with each class's mean",
	Words: []string{"sample", "mean"}, Default: "sample", Scoring: true,
}

// searchSpace is the Scores of a method that embeds and has none of its own.
// It looks for the nearest class in each variant's number of leading coordinates.
func searchSpace(ctx context.Context, m *Model, p *Problem, probes []int, variants []stages.Spec, emit func(Batch) error) error {
	dims := slice.Map(variants, m.Dims)
	widest := slices.Max(dims)
	coordinates, err := m.embed(ctx, p, probes, widest)
	if err != nil {
		return err
	}
	var galleries parallel.Memo[bool, gallery]
	return eachSweep(variants, dims, func(how matching, variants sweep) error {
		g, err := galleries.Get(ctx, how.byMean, func() (gallery, error) { return m.galleryFor(ctx, p, widest, how.byMean) })
		if err != nil {
			return err
		}
		centre, err := centreInSpace(ctx, m, p, how)
		if err != nil {
			return err
		}
		return variants.run(ctx, search.Task{
			Probes: coordinates.Points(), Gallery: g.points.Points(), Ends: g.ends,
			Metric: how.metric, Centre: centre, AboutMean: how.aboutMean, Exact: m.exact, AllDims: m.Dims(m.Spec),
		}, emit)
	})
}

// galleryFor returns the first dims coordinates of the gallery's points, or of each class's mean.
func (m *Model) galleryFor(ctx context.Context, p *Problem, dims int, byMean bool) (g gallery, err error) {
	_, kept := m.Weights[galleryName]
	project := linear.FromWeights(m.Weights)
	isLinear := methodOf(m.Spec).Directions != nil && project.Coef.Cols == p.cols() && !project.OnRows
	if byMean && isLinear && !kept && !p.shape().wide() {
		// A linear map takes a class's mean to the mean of its points, and there are far fewer means than rows.
		means, err := p.classMeans(ctx)
		if err != nil {
			return g, err
		}
		points, err := m.embed(ctx, Probes(stages.FromMatrix(means.Class)), stages.Span(0, p.Classes), dims)
		return oneEach(points), err
	}
	if g.points, g.ends, err = m.Gallery(ctx, p, dims); err != nil || !byMean {
		return g, err
	}
	return g.means(), nil
}

// centreInSpace returns the point about which to measure angles, or nil for the space's origin.
// Without centring it is the point at which a row of zeros lands.
func centreInSpace(ctx context.Context, m *Model, p *Problem, how matching) ([]float64, error) {
	if how.metric != search.Cosine || how.aboutMean {
		return nil, nil
	}
	offset, zero := linear.FromWeights(m.Weights).Offset, p.Features.Zero()
	if zero == nil || offset == nil {
		return offset, nil
	}
	directions, err := m.Directions(ctx, p, len(offset))
	centre := slices.Clone(offset)
	for i := range directions.Rows {
		centre[i] += linalg.Dot(zero, directions.Row(i))
	}
	return centre, err
}
