package fit

import (
	"context"
	"math"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

// nearest has no weights: its model is the training rows themselves.
var nearest = Method{
	Description: stages.Description{
		Name: "nearest", Help: "the class of the nearest training image or class mean", Version: 1,
		Keys: SearchKeys("euclidean", "cosine", "chi2"),
	},
	Fit:         fitNothing,
	Scores:      scoreNearest,
	Compare:     compareRows,
	Estimate:    estimateNearest,
	MatchesRows: true,
	Leading:     leadingNearest,
}

func fitNothing(context.Context, stages.Spec, *Problem) (*Model, error) {
	return new(Model), nil
}

// searchesByDot reports whether the training rows are too long to be worth copying into a gallery.
func (s Shape) searchesByDot() bool { return s.wide() || s.Cols > 256 }

func estimateNearest(s stages.Spec, shape Shape) (Cost, error) {
	n, t, d, l := shape.floats()
	if searchOf(s).chi2 {
		const operationsPerTerm = 12 // a division is slow
		return costOf((l+64)*d, 0, operationsPerTerm*n*t*d, false), nil
	}
	held := 2 * (n + t) * d
	if shape.searchesByDot() {
		held = 2*l*d + 2*min(t*max(n, d), valuesPerBlock)
		if !shape.wide() {
			held += n * d / 4 // a gallery of int16s
		}
	}
	return costOf(held, 0, 2*n*t*d, shape.wide()), nil
}

func scoreNearest(ctx context.Context, m *Model, p *Problem, probes []int, variants []stages.Spec, emit func(Batch) error) error {
	if len(p.Train) == 0 {
		return errNoTraining
	}
	d := p.cols()
	return eachSweep(variants, slices.Repeat([]int{d}, len(variants)), func(s search, variants sweep) error {
		if s.chi2 {
			return p.searchByChi2(ctx, probes, s.byMean, variants[d], emit)
		}
		match, err := p.matchRows(ctx, probes, s)
		if err != nil {
			return err
		}
		match.exactScores = m.exact
		if match.centre, err = m.centreOfRows(ctx, p, s); err != nil {
			return err
		}
		// Pixels have a faster product of their own, and a wide problem may have its inner products already.
		if !s.byMean && p.shape().searchesByDot() && (p.Features.Images() != nil || p.shape().wide() || !match.screens()) {
			return p.searchByDot(ctx, probes, s.cosine, match.centre, variants[d], emit)
		}
		return match.score(ctx, variants, emit)
	})
}

// leadingNearest sums each squared distance once, column by column, and so meets every width on the way.
func leadingNearest(variant stages.Spec, shape Shape) LeadingScorer {
	s := searchOf(variant)
	if s.cosine || s.chi2 || !s.byMean && shape.searchesByDot() {
		return nil
	}
	return func(ctx context.Context, p *Problem, probes, widths []int, emit func(Batch) error) error {
		match, err := p.matchRows(ctx, probes, s)
		if err != nil {
			return err
		}
		return match.measure(ctx, widths, func(v, first int, scores stages.Matrix) error {
			return emit(Batch{Variant: v, First: first, Scores: scores, Evidence: scores})
		})
	}
}

// matchRows sets the probes against the training rows, or against their class means.
func (p *Problem) matchRows(ctx context.Context, probes []int, s search) (match, error) {
	m := match{probes: p.Features.Points(probes), gallery: p.Features.Points(p.Train), ends: p.ends, cosine: s.cosine}
	if !s.byMean {
		return m, nil
	}
	means, err := p.classMeans(ctx)
	m.gallery, m.ends = means.Class.Points(), oneEach(means.Class).ends
	return m, err
}

// searchByDot finds each class's nearest training row from inner products alone. Only the cosine needs the mean.
func (p *Problem) searchByDot(ctx context.Context, probes []int, cosine bool, mean []float64, variants []int, emit func(Batch) error) error {
	if cosine && mean == nil {
		mean = make([]float64, p.cols())
	}
	train, err := p.extents(ctx, p.Train, mean)
	if err != nil {
		return err
	}
	meanSquared := linalg.Dot(mean, mean)
	size := min(max(valuesPerBlock/len(p.Train), 64), 512)
	return parallel.Ranges(ctx, len(probes), size, func(lo, hi int) error {
		block, err := p.extents(ctx, probes[lo:hi], mean)
		if err != nil {
			return err
		}
		dots := linalg.Borrow(hi-lo, len(p.Train))
		defer linalg.Release(dots)
		if err := p.Features.Dot(ctx, probes[lo:hi], p.Train, dots); err != nil {
			return err
		}
		scores := linalg.New(hi-lo, p.Classes)
		for i, a := range block {
			row := dots.Row(i) // becomes 1 - cos, or the squared distance
			for j, b := range train {
				if cosine {
					row[j] = 1 - (row[j]-a.withMean-b.withMean+meanSquared)*a.inverse*b.inverse
				} else {
					row[j] = a.squared + b.squared - 2*row[j]
				}
			}
			for c := range p.Classes {
				from, to := p.ends.Span(c)
				distance := max(slices.Min(row[from:to]), 0)
				if !cosine {
					distance = math.Sqrt(distance)
				}
				scores.Set(i, c, 0-distance)
			}
		}
		return emitTo(variants, lo, scores, emit)
	})
}

// extent is what turns a row x's inner products into distances and, about the mean m, into angles.
type extent struct {
	squared  float64 // x'x
	withMean float64 // x'm
	inverse  float64 // 1 / |x - m|, or 0 where x is m but for rounding
}

// extents measures the listed rows. Without a mean it fills in only their squared lengths.
func (p *Problem) extents(ctx context.Context, rows []int, mean []float64) ([]extent, error) {
	norms, err := p.Features.SquaredNorms(ctx, rows)
	if err != nil {
		return nil, err
	}
	extents := slice.Map(norms, func(squared float64) extent { return extent{squared: squared} })
	if mean == nil {
		return extents, nil
	}
	meanSquared := linalg.Dot(mean, mean)
	return extents, parallel.Ranges(ctx, len(rows), rowsPerTask(len(mean)), func(lo, hi int) error {
		return p.Features.EachRow(ctx, rows[lo:hi], func(i int, row []float64) {
			e := &extents[lo+i]
			e.withMean = linalg.Dot(row, mean)
			if centred := e.squared - 2*e.withMean + meanSquared; centred > dotNoise*meanSquared {
				e.inverse = 1 / math.Sqrt(centred)
			}
		})
	})
}

// dotNoise is the share of an uncentred inner product below which a difference of them is only rounding.
const dotNoise = 1e-13
