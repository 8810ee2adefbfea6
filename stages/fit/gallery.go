package fit

import (
	"context"
	"maps"
	"math"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// search is how a variant looks for the nearest class, apart from its dims.
type search struct {
	byMean       bool
	cosine, chi2 bool // if neither, the distance is Euclidean
	uncentred    bool // the cosine is about a row of zeros, not about the training mean
}

func searchOf(variant stages.Spec) search {
	metric := variant.Text("metric")
	return search{
		byMean: variant.Text("rule") == "mean", cosine: metric == "cosine", chi2: metric == "chi2",
		uncentred: metric == "cosine" && variant.Text("center") == "false",
	}
}

// sweep lists, for each number of leading columns, the variants that search in that many.
type sweep map[int][]int

// eachSweep groups the variants, which search in dims columns, and calls do on each group in a fixed order.
func eachSweep(variants []stages.Spec, dims []int, do func(search, sweep) error) error {
	var order []search
	sweeps := map[search]sweep{}
	for i, v := range variants {
		s, d := searchOf(v), dims[i]
		if sweeps[s] == nil {
			order, sweeps[s] = append(order, s), sweep{}
		}
		sweeps[s][d] = append(sweeps[s][d], i)
	}
	for _, s := range order {
		if err := do(s, sweeps[s]); err != nil {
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

// gallery is the points that stand for the classes. A class scores minus the distance to its nearest point.
type gallery struct {
	points stages.Matrix
	ends   []int     // class c ends before point ends[c]
	centre []float64 // the point about which angles are measured, or nil if that is the origin
}

// oneEach returns the gallery with a single point for each class.
func oneEach(points stages.Matrix, centre []float64) gallery {
	return gallery{points, stages.Span(1, points.Rows+1), centre}
}

// means returns the gallery of g's class means.
func (g gallery) means() gallery {
	means, lo := linalg.New(len(g.ends), g.points.Cols), 0
	for c, hi := range g.ends {
		meanInto(means.Row(c), g.points.RowRange(lo, hi))
		lo = hi
	}
	return oneEach(means, g.centre)
}

// score emits the probes' scores for every variant of the sweep, numbering the probes from first.
func (g gallery) score(ctx context.Context, probes stages.Matrix, first int, cosine bool, variants sweep, emit func(Batch) error) error {
	dims := slices.Sorted(maps.Keys(variants))
	if !cosine {
		return linalg.NearestInGroups(ctx, probes, g.points, g.ends, dims, func(v, lo int, scores stages.Matrix) error {
			return emitTo(variants[dims[v]], first+lo, scores, emit)
		})
	}
	// Each number of columns gives a point another length, so angles cannot share a search as distances do.
	var points, units stages.Matrix
	for _, d := range dims {
		points, units = points.Reuse(g.points.Rows, d+2), units.Reuse(probes.Rows, d+2)
		negligible := g.negligible(d)
		g.toSphere(points, g.points, negligible, d)
		g.toSphere(units, probes, negligible, d+1)
		err := linalg.NearestInGroups(ctx, units, points, g.ends, []int{d + 2}, func(_, lo int, scores stages.Matrix) error {
			for i := range scores.Rows {
				row := scores.Row(i)
				for c, chord := range row {
					row[c] = 0 - chord*chord/2 // between unit vectors, |a - b|^2 / 2 = 1 - cos
				}
				if units.At(lo+i, d+1) == 1 {
					linalg.Fill(row, -1) // exactly, so that the tie goes to the first class
				}
			}
			return emitTo(variants[d], first+lo, scores, emit)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// negligible returns the length, in the first d columns, that is rounding noise beside the gallery's points.
func (g gallery) negligible(d int) float64 {
	var sum float64
	for i := range g.points.Rows {
		point := g.points.Row(i)[:d]
		sum += linalg.Dot(point, point)
	}
	return 1e-13 * math.Sqrt(sum/float64(g.points.Rows))
}

// toSphere writes the leading columns of src's rows into dst, centred and at unit length. The last two columns
// of dst are spare axes. A row with no direction lies along the axis spare, at right angles to every other row.
func (g gallery) toSphere(dst, src stages.Matrix, negligible float64, spare int) {
	d := dst.Cols - 2
	for i := range src.Rows {
		row := dst.Row(i)
		copy(row, src.Row(i)[:d])
		clear(row[d:])
		if len(g.centre) > 0 {
			linalg.Axpy(-1, g.centre[:d], row[:d])
		}
		length := math.Sqrt(linalg.Dot(row, row))
		if length <= negligible {
			clear(row)
			row[spare] = 1
			continue
		}
		divide(row, length)
	}
}
