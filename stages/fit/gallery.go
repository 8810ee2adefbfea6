package fit

import (
	"context"
	"maps"
	"slices"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit/internal/search"
)

// matching is how a variant looks for the nearest class, apart from its dims.
type matching struct {
	metric    search.Metric
	byMean    bool
	aboutMean bool // the cosine is about the training mean, and not about a row of zeros
}

func comparesWithMeans(variant stages.Spec) bool { return variant.Text("rule") == "mean" }

func matchingOf(variant stages.Spec) matching {
	how := matching{byMean: comparesWithMeans(variant)}
	if variant.Name() == cosineName {
		how.metric = search.Cosine
		return how
	}
	switch variant.Text("metric") {
	case "cosine":
		how.metric, how.aboutMean = search.Cosine, variant.Text("center") != "false"
	case "chi2":
		how.metric = search.ChiSquared
	}
	return how
}

// searchedAs returns the variant by which m's space is really searched. See [Method.needsPlane].
func (m *Model) searchedAs(variant stages.Spec) stages.Spec {
	if methodOf(m.Spec).needsPlane && m.Dims(m.Spec) == 1 {
		return variant.With("metric", "euclidean")
	}
	return variant
}

// sweep lists, for each number of leading columns, the variants that search in that many.
type sweep map[int][]int

// eachSweep groups the variants, which search in dims columns, and calls do on each group in a fixed order.
func eachSweep(variants []stages.Spec, dims []int, do func(matching, sweep) error) error {
	for _, alike := range group.By(variants, matchingOf) {
		byDims := sweep{}
		for _, v := range alike {
			byDims[dims[v]] = append(byDims[dims[v]], v)
		}
		if err := do(matchingOf(variants[alike[0]]), byDims); err != nil {
			return err
		}
	}
	return nil
}

// run searches for every variant of the sweep.
func (s sweep) run(ctx context.Context, task search.Task, emit func(Batch) error) error {
	dims := slices.Sorted(maps.Keys(s))
	floors := make([]*float64, len(dims))
	task.OnFloor = func(v int, floor float64) { floors[v] = &floor }
	return search.Run(ctx, task, dims, func(v, first int, scores stages.Matrix) error {
		return emitTo(s[dims[v]], Batch{First: first, Scores: scores, Floor: floors[v]}, emit)
	})
}

// emitTo gives the same batch to each of the variants.
func emitTo(variants []int, b Batch, emit func(Batch) error) error {
	for _, v := range variants {
		b.Variant = v
		if err := emit(b); err != nil {
			return err
		}
	}
	return nil
}

// every returns the places of all the variants, for a method that scores them all alike.
func every(variants []stages.Spec) []int { return stages.Span(0, len(variants)) }

// gallery is the points that stand for the classes.
type gallery struct {
	points stages.Matrix
	ends   group.Ends // of the classes among the points
}

// oneEach returns the gallery with a single point for each class.
func oneEach(points stages.Matrix) gallery { return gallery{points, stages.Span(1, points.Rows+1)} }

// means returns the gallery of g's class means.
func (g gallery) means() gallery {
	means := linalg.New(len(g.ends), g.points.Cols)
	for c := range g.ends {
		meanInto(means.Row(c), g.points.RowRange(g.ends.Span(c)))
	}
	return oneEach(means)
}
