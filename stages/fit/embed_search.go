package fit

import (
	"context"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit/internal/search"
	"example.com/runpipe/stages/internal/linear"
)

// This file looks for the nearest class in the space of a method that embeds.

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
	return eachSweep(slice.Map(variants, m.searchedAs), dims, func(how matching, variants sweep) error {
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

// compareInSpace is the Compare of a method that embeds and has no Scores of its own.
func compareInSpace(ctx context.Context, m *Model, p *Problem, _ []int, variant stages.Spec) (Comparison, error) {
	how := matchingOf(m.searchedAs(variant))
	centre, err := centreInSpace(ctx, m, p, how)
	return how.comparison(centre), err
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
