package fit

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/linear"
	"example.com/runpipe/stages/internal/principal"
)

// msd is the maximum scatter difference. It inverts nothing, so Sw may be singular.
var msd = Method{
	Description: stages.Description{
		Name: "msd", Help: "the directions of maximum scatter difference, Sb - c Sw", Version: 1,
		Keys: append(onlyIf(inSubspace, append(searchKeys("euclidean"), dimsKey)),
			stages.Key{Name: "c", Help: "the weight of the within-class scatter", Kind: stages.Float, Max: 1e12, Default: "10"},
			stages.Key{
				Name: "multi", Help: "search one subspace for all the classes, or combine two-class rules",
				Words: append([]string{"subspace"}, multiWords...), Default: "subspace",
			}),
	},
	form: func(s stages.Spec) Method {
		if inSubspace(s) {
			return subspaceMSD
		}
		return twoClassMSD
	},
}

var subspaceMSD = Method{
	Fit:        fitSubspaceMSD,
	Scores:     scoreDiscriminants,
	Standalone: saveDiscriminants,
	Estimate:   estimateSubspaceMSD,
	dims:       leadingDims,
}

func inSubspace(s stages.Spec) bool { return s.Text("multi") == "subspace" }

func onlyIf(applies func(stages.Spec) bool, keys []stages.Key) []stages.Key {
	for i := range keys {
		keys[i].Applies = applies
	}
	return keys
}

// fitSubspaceMSD keeps the top L-1 eigenvectors of Sb - c Sw, negative eigenvalues too, within the span of the
// centred rows. On their principal axes Sb + Sw is a diagonal D, so the matrix is (1+c) Sb - c D.
// The weights also hold the "eigenvalues", of which the first is the criterion F(c).
func fitSubspaceMSD(ctx context.Context, s stages.Spec, p *Problem) (*Model, error) {
	span, err := p.principalSpan(ctx)
	if err != nil {
		return nil, err
	}
	c, rank := s.Float("c"), len(span.Values)
	difference := linalg.New(rank, rank)
	linalg.AddScatter(ctx, difference, span.between)
	floats.Scale(1+c, difference.Data)
	for i, total := range span.Values {
		difference.Row(i)[i] -= c * total
	}
	dims := min(p.Classes-1, rank)
	values, vectors, err := linalg.Eigen(ctx, difference, func([]float64) int { return dims })
	if err != nil {
		return nil, err
	}
	project := linear.Map{Coef: linalg.New(dims, span.Map.Coef.Cols), Offset: make([]float64, dims), OnRows: span.Map.OnRows}
	linalg.Mul(ctx, project.Coef, vectors, span.Map.Coef)
	for i := range dims {
		project.Offset[i] = linalg.Dot(vectors.Row(i), span.Map.Offset)
	}
	w := project.Weights()
	w["eigenvalues"] = linalg.Vector(values[:dims]...)
	return &Model{Weights: w}, nil
}

// principalSpan is all the principal axes of the training rows, which do not depend on c.
type principalSpan struct {
	*principal.Axes
	between stages.Matrix // B on those axes, where Sb = B'B
}

func (p *Problem) principalSpan(ctx context.Context) (principalSpan, error) {
	return p.axes.Get(ctx, func() (principalSpan, error) {
		axes, err := principal.Fit(ctx, p.Features, p.Train, func(values []float64) int { return len(values) })
		if err != nil {
			return principalSpan{}, err
		}
		if len(axes.Values) == 0 {
			return principalSpan{}, errSameMeans
		}
		b := linalg.New(p.Classes, len(axes.Values))
		if axes.Map.OnRows {
			// A training row's coordinate on an axis is its coefficient there, times the eigenvalue.
			linalg.MulABt(ctx, b, p.indicators(func(size float64) float64 { return 1 / math.Sqrt(size) }), axes.Map.Coef)
			for c := range p.Classes {
				floats.Mul(b.Row(c), axes.Values)
			}
			return principalSpan{axes, b}, nil
		}
		m, err := p.classMeans(ctx)
		if err != nil {
			return principalSpan{}, err
		}
		linalg.MulABt(ctx, b, p.between(m), axes.Map.Coef)
		return principalSpan{axes, b}, nil
	})
}

// estimateSubspaceMSD adds two eigenproblems as large as the span.
func estimateSubspaceMSD(s stages.Spec, shape Shape) (Cost, error) {
	cost, err := estimateDiscriminants(s, shape)
	side := float64(min(shape.Train, shape.Cols))
	extra := costOf(2*side*side, 0, 15*side*side*side, false)
	cost.Memory += extra.Memory
	cost.Work += extra.Work
	return cost, err
}
