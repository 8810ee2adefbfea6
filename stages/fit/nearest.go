package fit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit/internal/search"
)

// nearest learns nothing: its model is the training rows themselves.
var nearest = Method{
	Description: stages.Description{
		Name: "nearest", Help: "the class of the nearest training image or class mean", Version: 2,
		Keys: SearchKeys("euclidean", "cosine", "chi2"),
	},
	Fit:         fitNearest,
	Scores:      scoreNearest,
	Compare:     compareRows,
	Estimate:    estimateNearest,
	MatchesRows: true,
	searches:    true,
	Leading:     leadingNearest,
}

func fitNothing(context.Context, stages.Spec, *Problem) (*Model, error) {
	return new(Model), nil
}

// vectorsName is the entry of a model's weights that holds [Problem.Vectors], if there are several.
const vectorsName = "vectors"

func fitNearest(_ context.Context, _ stages.Spec, p *Problem) (*Model, error) {
	if p.Vectors < 2 {
		return new(Model), nil
	}
	return &Model{Weights: stages.Weights{vectorsName: linalg.Vector(float64(p.Vectors))}}, nil
}

// vectorsOf returns the number of vectors whose distances a matching adds up. It is 1 if rows are measured whole.
func vectorsOf(m *Model, how matching) int {
	vectors := m.Weights[vectorsName].Data
	if len(vectors) != 1 || how.metric != search.Euclidean || vectors[0] < 1 || m.Columns()%int(vectors[0]) != 0 {
		return 1
	}
	return int(vectors[0])
}

func estimateNearest(s stages.Spec, shape Shape) (Cost, error) {
	n, t, d, l := shape.floats()
	if matchingOf(s).metric == search.ChiSquared {
		const operationsPerTerm = 12 // a division is slow
		return costOf((l+64)*d, 0, operationsPerTerm*n*t*d, false), nil
	}
	held := 2 * (n + t) * d
	if search.IsLong(shape.Train, shape.Cols) {
		held = 2*l*d + 2*min(t*max(n, d), search.ValuesPerBlock)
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
	return eachSweep(variants, slices.Repeat([]int{d}, len(variants)), func(how matching, variants sweep) error {
		task := search.Task{
			Probes: p.Features.Points(probes), Gallery: p.Features.Points(p.Train), Ends: p.ends,
			Metric: how.metric, AboutMean: how.aboutMean, Exact: m.exact,
			Rows: &search.Rows{Features: p.Features, Probes: probes, Gallery: p.Train},
		}
		var err error
		if task.Centre, err = centreOfRows(ctx, m, p, how, p.Train, probes); err != nil {
			return err
		}
		if how.byMean {
			means, err := p.classMeans(ctx)
			if err != nil {
				return err
			}
			task.Gallery, task.Ends, task.Rows = means.Class.Points(), oneEach(means.Class).ends, nil
		}
		if vectors := vectorsOf(m, how); vectors > 1 {
			return search.ByVectors(ctx, task, vectors, func(first int, scores stages.Matrix) error {
				return emitTo(variants[d], Batch{First: first, Scores: scores}, emit)
			})
		}
		return variants.run(ctx, task, emit)
	})
}

// compareRows is the Compare of nearest.
func compareRows(ctx context.Context, m *Model, p *Problem, rows []int, variant stages.Spec) (Comparison, error) {
	how := matchingOf(variant)
	if vectors := vectorsOf(m, how); vectors > 1 {
		return func(a, b []float64) float64 { return search.PairByVectors(vectors, a, b) }, nil
	}
	centre, err := centreOfRows(ctx, m, p, how, rows)
	return how.comparison(centre), err
}

// centreOfRows returns the row from which to measure rows as they are, or nil for a row of zeros.
// It refuses any of the listed rows that the metric cannot measure from there.
func centreOfRows(ctx context.Context, m *Model, p *Problem, how matching, rows ...[]int) ([]float64, error) {
	switch {
	case how.metric == search.ChiSquared:
		return p.Features.Zero(), checkNotNegative(ctx, p.Features, slices.Concat(rows...))
	case !how.aboutMean:
		return p.Features.Zero(), nil
	}
	mean, err := trainingMean(ctx, m, p)
	if err == nil && mean.Cols == 0 {
		return nil, errors.New("metric=cosine measures angles about the training mean, but there are no training images; add center=false")
	}
	return mean.Data, err
}

// trainingMean returns the mean of the rows that m was fitted to, which is empty if there were none.
func trainingMean(ctx context.Context, m *Model, p *Problem) (stages.Matrix, error) {
	if centre, kept := m.Weights[centreName]; kept || len(p.Train) == 0 {
		return centre, nil
	}
	means, err := p.classMeans(ctx)
	return linalg.Vector(means.Overall...), err
}

func checkNotNegative(ctx context.Context, x *stages.Features, rows []int) error {
	if x.Images() != nil {
		return nil
	}
	zero, lowest := x.Zero(), 0.0
	err := x.EachRow(ctx, rows, func(_ int, row []float64) {
		for j, v := range row {
			if zero != nil {
				v -= zero[j]
			}
			if v < lowest {
				lowest = v
			}
		}
	})
	if err == nil && lowest < 0 {
		return fmt.Errorf("metric=chi2 needs features that are never negative, such as histograms, but one is %.3g; "+
			"use --project lbp, or another metric", lowest)
	}
	return err
}

// leadingNearest sums each squared distance once, column by column, and so meets every width on the way.
func leadingNearest(variant stages.Spec, shape Shape) LeadingScorer {
	how := matchingOf(variant)
	if how.metric != search.Euclidean || !how.byMean && search.IsLong(shape.Train, shape.Cols) {
		return nil
	}
	return func(ctx context.Context, p *Problem, probes, widths []int, emit func(Batch) error) error {
		g, err := p.galleryOfRows(ctx, how.byMean)
		if err != nil {
			return err
		}
		rows, err := p.Features.Gather(ctx, probes)
		if err != nil {
			return err
		}
		task := search.Task{Probes: rows.Points(), Gallery: g.points.Points(), Ends: g.ends}
		return search.Run(ctx, task, widths, func(v, first int, scores stages.Matrix) error {
			return emit(Batch{Variant: v, First: first, Scores: scores, Evidence: scores})
		})
	}
}

// galleryOfRows returns the training rows as they are, or their class means.
func (p *Problem) galleryOfRows(ctx context.Context, byMean bool) (gallery, error) {
	if byMean {
		means, err := p.classMeans(ctx)
		return oneEach(means.Class), err
	}
	rows, err := p.Features.Gather(ctx, p.Train)
	return gallery{rows, p.ends}, err
}
