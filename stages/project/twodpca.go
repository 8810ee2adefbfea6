package project

import (
	"context"
	"fmt"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/moments"
)

// twoDPCA is two-dimensional PCA (Yang, Zhang, Frangi and Yang, 2004). With M the mean training image, V holds the top k
// eigenvectors of the sum of (A - M)'(A - M). An image A's features are A V, column by column, so a smaller k keeps the first ones.
// The distance between two images is the sum of those between their k columns.
var twoDPCA = Method{
	Description: stages.Description{
		Name: "2dpca", Help: "two-dimensional PCA: each line of the image on the lines' principal axes", Version: 3,
		Keys: []stages.Key{{Name: "k", Help: "how many axes", Kind: stages.Int, Default: "8", Min: 1}},
	},
	Columns: func(s stages.Spec, shape Shape) int { return s.Int("k") * shape.Size.Height },
	Accepts: func(s stages.Spec, size stages.Size) error {
		if s.Int("k") > size.Width {
			return fmt.Errorf("%s: k is %d, but a line of a %s image has only %d pixels; use 2dpca:k=%[4]d or less, or a larger --size",
				s, s.Int("k"), size, size.Width)
		}
		return nil
	},
	Vectors:   func(s stages.Spec) int { return s.Int("k") },
	Learn:     learnTwoDPCA,
	Apply:     applyTwoDPCA,
	Unproject: unprojectTwoDPCA,
	Contains:  hasLargerK,
	Nested:    alwaysNested,
	Narrow: func(b *Basis, s stages.Spec, features stages.Matrix) (*Basis, stages.Matrix, error) {
		v, k := b.Weights["v"], s.Int("k")
		if v.Rows < k {
			return nil, stages.Matrix{}, b.misfit()
		}
		return &Basis{Spec: s, Weights: stages.Weights{"v": v.RowRange(0, k)}}, leftColumns(features, features.Cols/v.Rows*k), nil
	},
}

func learnTwoDPCA(ctx context.Context, s stages.Spec, x *stages.Features, train Training) (*Basis, error) {
	mean, err := x.MeanImage(ctx, train.Rows)
	if err != nil {
		return nil, err
	}
	scatter, err := moments.About(x, train.Rows, mean).Scatter(ctx, sizeOf(x).Width)
	if err != nil {
		return nil, err
	}
	_, v, err := linalg.Eigen(ctx, scatter.Matrix, func([]float64) int { return s.Int("k") })
	return &Basis{Spec: s, Weights: stages.Weights{"v": v}}, err
}

// lineAxes returns V', which is k x the images' width.
func lineAxes(b *Basis, size stages.Size) (stages.Matrix, error) {
	v := b.Weights["v"]
	if v.Rows != b.Spec.Int("k") || v.Cols != size.Width {
		return v, b.misfit()
	}
	return v, nil
}

func applyTwoDPCA(ctx context.Context, b *Basis, x *stages.Features, _, rows []int) (stages.Matrix, error) {
	size := sizeOf(x)
	v, err := lineAxes(b, size)
	if err != nil {
		return stages.Matrix{}, err
	}
	const imagesPerTask = 32
	features := stages.NewMatrix(len(rows), v.Rows*size.Height)
	return features, parallel.Ranges(ctx, len(rows), imagesPerTask, func(lo, hi int) error {
		return x.EachRow(ctx, rows[lo:hi], func(i int, pixels []float64) {
			linalg.MulABt(ctx, linalg.Wrap(v.Rows, size.Height, features.Row(lo+i)), v, linalg.Wrap(size.Height, size.Width, pixels))
		})
	})
}

// unprojectTwoDPCA turns each k x height block of weights W into the image W' V'.
func unprojectTwoDPCA(ctx context.Context, b *Basis, x *stages.Features, _ []int, directions stages.Matrix) (stages.Matrix, error) {
	size := sizeOf(x)
	v, err := lineAxes(b, size)
	if err != nil {
		return stages.Matrix{}, err
	}
	pictures := stages.NewMatrix(directions.Rows, size.Pixels())
	for i := range directions.Rows {
		linalg.MulAtB(ctx, linalg.Wrap(size.Height, size.Width, pictures.Row(i)), linalg.Wrap(v.Rows, size.Height, directions.Row(i)), v)
	}
	return pictures, ctx.Err()
}
