package fit

import (
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

// classSVD gives each class's mean image its own U S V'. An image A is as far from the class as the first dims
// diagonal values of U'AV are from S. The bases are larger than the class means and only as many
// as dims are needed, so they are worked out when scoring, and only a saved model holds them.
var classSVD = Method{
	Description: stages.Description{
		Name: "classsvd", Help: "each class's own singular vectors (Cheng); needs --project pixels", Version: 3,
		Keys: []stages.Key{{
			Name: "dims", Help: "the most singular values to compare", Kind: stages.Int, Min: 1, Default: "39", Scoring: true,
		}},
	},
	Fit:         fitNothing,
	NeedsImages: true,
	Scores:      scoreClassSVD,
	Standalone:  saveClassSVD,
	Estimate:    estimateClassSVD,
}

// classBases holds k singular vectors and values for each class: rows c k to (c+1) k of u and v, and row c of s.
type classBases struct{ u, s, v stages.Matrix }

// classBasesOf returns the saved bases, or else the first k of each class.
func classBasesOf(ctx context.Context, m *Model, p *Problem, k int) (classBases, error) {
	size := p.Features.Images().Size()
	if s, saved := m.Weights["s"]; saved {
		b := classBases{m.Weights["u"], s, m.Weights["v"]}
		if trained := (stages.Size{Width: b.v.Cols, Height: b.u.Cols}); trained != size {
			return b, fmt.Errorf("the model takes %s images, not %s; resize them with --size %[1]s", trained, size)
		}
		return b, nil
	}
	if len(p.Train) == 0 {
		return classBases{}, errNoTraining
	}
	means, err := p.classMeans(ctx)
	if err != nil {
		return classBases{}, err
	}
	k = min(k, size.Width, size.Height)
	b := classBases{linalg.New(p.Classes*k, size.Height), linalg.New(p.Classes, k), linalg.New(p.Classes*k, size.Width)}
	return b, parallel.For(ctx, p.Classes, func(c int) error {
		u, s, v, err := linalg.SVD(ctx, linalg.Wrap(size.Height, size.Width, means.Class.Row(c)), k)
		if err != nil {
			return err
		}
		b.u.RowRange(c*k, (c+1)*k).CopyFrom(u)
		b.v.RowRange(c*k, (c+1)*k).CopyFrom(v)
		copy(b.s.Row(c), s)
		return nil
	})
}

func scoreClassSVD(ctx context.Context, m *Model, p *Problem, probes []int, variants []stages.Spec, emit func(Batch) error) error {
	dims := slice.Map(variants, func(v stages.Spec) int { return v.Int("dims") })
	b, err := classBasesOf(ctx, m, p, slices.Max(dims))
	if err != nil {
		return err
	}
	k := min(slices.Max(dims), b.s.Cols)
	const probesPerTask = 8
	return parallel.Ranges(ctx, len(probes), probesPerTask, func(lo, hi int) error {
		sums := linalg.New((hi-lo)*m.Classes, k)
		product := linalg.New(k, b.v.Cols)
		err := p.Features.EachRow(ctx, probes[lo:hi], func(i int, pixels []float64) {
			for c := range m.Classes {
				b.squaredDistances(ctx, sums.Row(i*m.Classes+c), c, linalg.Wrap(b.u.Cols, b.v.Cols, pixels), product)
			}
		})
		if err != nil {
			return err
		}
		scores := linalg.New(hi-lo, m.Classes)
		for v, d := range dims {
			for i := range scores.Data {
				scores.Data[i] = 0 - math.Sqrt(sums.At(i, min(d, k)-1))
			}
			if err := emit(Batch{Variant: v, First: lo, Scores: scores}); err != nil {
				return err
			}
		}
		return nil
	})
}

// squaredDistances sets dst[j] to the image's squared distance from the class in the first j+1 values.
// It overwrites product, which is len(dst) x the image's width.
func (b classBases) squaredDistances(ctx context.Context, dst []float64, class int, image, product stages.Matrix) {
	first := class * b.s.Cols
	linalg.Mul(ctx, product, b.u.RowRange(first, first+len(dst)), image)
	var sum float64
	for j := range dst {
		gap := linalg.Dot(product.Row(j), b.v.Row(first+j)) - b.s.At(class, j)
		sum += gap * gap
		dst[j] = sum
	}
}

func saveClassSVD(ctx context.Context, m *Model, p *Problem) (stages.Weights, bool, error) {
	b, err := classBasesOf(ctx, m, p, math.MaxInt)
	return stages.Weights{"u": b.u, "s": b.s, "v": b.v}, false, err
}

func estimateClassSVD(s stages.Spec, shape Shape) (Cost, error) {
	n, t, d, l := shape.floats()
	side := math.Sqrt(d)
	k := min(s.Float("dims"), side)
	return costOf(l*(d+2*k*side), 0, 10*n*d+50*l*d*side+2*t*l*k*d, false), nil
}
