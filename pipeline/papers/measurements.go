package papers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline"
)

// Cells of the FLMC experiments, spelled as results spell them.
const (
	smallestSize = "6x7"
	fullSize     = "92x112"

	paperFLMC       = "flmc:eta=0.1"
	linearSVM       = "svm"
	gaussianSVM     = "svm:cost=1:gamma=0.0015:kernel=rbf"
	dearGaussianSVM = "svm:cost=100:gamma=0.0015:kernel=rbf"
	plainLDA        = "lda:shrink=0"
)

// measurements is all that the claims are judged by and the figures drawn from.
type measurements struct {
	examination
	isORL bool
	cells map[string][]pipeline.Result // by experiment, in the order of its grid
}

// cell finds a result of an experiment that has one projection. Its Summary is nil if it failed.
func (m *measurements) cell(experiment, size, fit string) pipeline.Result {
	for _, r := range m.cells[experiment] {
		if r.Size == size && r.Fit == fit {
			return r
		}
	}
	return pipeline.Result{}
}

func (m *measurements) sizes() []string {
	return slice.Distinct(slice.Map(m.cells[margins], func(r pipeline.Result) string { return r.Size }))
}

const etaPrefix = "flmc:eta="

// etas lists the values of eta, which rise.
func (m *measurements) etas() []string {
	own := slice.Filter(m.cells[margins], func(r pipeline.Result) bool { return strings.HasPrefix(r.Fit, etaPrefix) })
	return slice.Distinct(slice.Map(own, func(r pipeline.Result) string { return r.Fit[len(etaPrefix):] }))
}

// sweeps are the SVD+LDA paper's five methods. Each one's experiment counts a setting up from 1.
var sweeps = []struct{ experiment, name string }{
	{svdLDA, "SVD+LDA"}, {liang, "Liang"}, {fisherfaces, "Fisherfaces"}, {cheng, "Cheng"}, {singularValues, "singular values"},
}

// withFeatures finds a sweep's result with exactly n features. Its Summary is nil if there is none,
// as when the dataset has too few people for n discriminants.
func (m *measurements) withFeatures(experiment string, n int) pipeline.Result {
	for i, r := range m.cells[experiment] {
		features := cmp.Or(r.Dims, i+1)
		if experiment == liang {
			features *= features
		}
		if features == n {
			return r
		}
	}
	return pipeline.Result{}
}

func percent(r pipeline.Result) string {
	if r.Summary == nil {
		return "-"
	}
	return fmt.Sprintf("%.1f%%", 100*r.Accuracy)
}

func allFinished(results ...pipeline.Result) bool {
	return !slices.ContainsFunc(results, func(r pipeline.Result) bool { return r.Summary == nil })
}
