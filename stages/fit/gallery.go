package fit

import (
	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// search is how a variant looks for the nearest class, apart from its dims.
type search struct {
	byMean       bool
	cosine, chi2 bool // if neither, the distance is Euclidean
	uncentred    bool // the cosine is about a row of zeros, not about the training mean
}

func comparesWithMeans(variant stages.Spec) bool { return variant.Text("rule") == "mean" }

func searchOf(variant stages.Spec) search {
	metric := variant.Text("metric")
	return search{
		byMean: comparesWithMeans(variant), cosine: metric == "cosine", chi2: metric == "chi2",
		uncentred: metric == "cosine" && variant.Text("center") == "false",
	}
}

// sweep lists, for each number of leading columns, the variants that search in that many.
type sweep map[int][]int

// eachSweep groups the variants, which search in dims columns, and calls do on each group in a fixed order.
func eachSweep(variants []stages.Spec, dims []int, do func(search, sweep) error) error {
	for _, alike := range group.By(variants, searchOf) {
		byDims := sweep{}
		for _, v := range alike {
			byDims[dims[v]] = append(byDims[dims[v]], v)
		}
		if err := do(searchOf(variants[alike[0]]), byDims); err != nil {
			return err
		}
	}
	return nil
}

// emitTo gives the same scores to each of the variants.
func emitTo(variants []int, first int, scores stages.Matrix, emit func(Batch) error) error {
	for _, v := range variants {
		if err := emit(Batch{Variant: v, First: first, Scores: scores}); err != nil {
			return err
		}
	}
	return nil
}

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
