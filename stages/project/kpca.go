package project

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/linear"
	"example.com/runpipe/stages/internal/moments"
	"example.com/runpipe/stages/internal/principal"
)

// kernelPCA is PCA in the space in which a kernel is the inner product (Schölkopf, Smola and Müller, 1998).
// A row's features are a linear map of its kernel values with the training rows, so a saved basis holds those rows.
var kernelPCA = narrowable(dimsOrAll, Method{
	Description: stages.Description{
		Name: "kpca", Help: "kernel PCA; with --fit lda it is the kernel Fisher method", Version: 2,
		Keys: []stages.Key{
			{Name: "dims", Help: "the most axes to keep; by default all", Kind: stages.Int, Min: 1},
			{
				Name: "kernel", Help: "exp(-gamma |x-y|^2), (gamma x'y + 1)^degree, or x'y",
				Words: []string{"rbf", "poly", "linear"}, Default: "rbf",
			},
			{
				Name: "gamma", Help: "for kernel=rbf or poly; by default 1 over the sum of the input's variances",
				Kind: stages.Float, Positive: true, Max: 1e12,
				Applies: func(s stages.Spec) bool { return s.Text("kernel") != "linear" },
			},
			{
				Name: "degree", Help: "for kernel=poly", Kind: stages.Int, Default: "3", Min: 1, Max: 10,
				Applies: func(s stages.Spec) bool { return s.Text("kernel") == "poly" },
			},
		},
	},
	Takes:  ImagesOrTables,
	Gram:   true,
	Kernel: true,
	Columns: func(s stages.Spec, shape Shape) int {
		return max(1, min(cmp.Or(s.Int("dims"), shape.Train), shape.Train-1))
	},
	Learn: learnKernelPCA,
	Apply: applyKernelPCA,
	Standalone: func(ctx context.Context, b *Basis, x *stages.Features, train []int) (w stages.Weights, err error) {
		w = maps.Clone(b.Weights)
		if w[trainingRowsName].Rows == 0 {
			w[trainingRowsName], err = lessOrigin(x, w[originName].Data).Gather(ctx, train)
		}
		return w, err
	},
}, "kernel", "gamma", "degree")

const (
	gammaName        = "gamma"
	originName       = "origin"        // is taken from a table's rows first, or is empty
	trainingRowsName = "training rows" // only in a standalone basis
)

func learnKernelPCA(ctx context.Context, s stages.Spec, x *stages.Features, train Training) (b *Basis, err error) {
	gamma, origin := s.Float("gamma"), []float64(nil)
	if !s.Has("gamma") {
		if gamma, err = moments.InverseVariance(ctx, x, train.Rows); err != nil {
			return nil, err
		}
	}
	// A table's columns may lie so far from zero that inner products lose their differences.
	// Moving them changes no feature, except under the polynomial kernel.
	if x.Images() == nil && s.Text("kernel") != "poly" {
		if origin, err = moments.Mean(ctx, x, train.Rows); err != nil {
			return nil, err
		}
	}
	x = lessOrigin(x, origin)
	k, norms := linalg.New(len(train.Rows), len(train.Rows)), make([]float64, len(train.Rows))
	if err := x.Dot(ctx, train.Rows, train.Rows, k); err != nil {
		return nil, err
	}
	for i := range norms {
		norms[i] = k.At(i, i)
	}
	toKernel(s, gamma, k, norms, norms)
	const largest = 1e90 // a feature is at most its root, and a fit takes those up to 1e50
	if !k.Finite() || k.Trace() > largest {
		return nil, fmt.Errorf("%s overflows on this input; lower gamma or degree", s)
	}
	d := dimsOrAll(s)
	axes, err := principal.OfKernel(ctx, k, linalg.CenterGram(ctx, k), d.count)
	switch {
	case err != nil:
		return nil, err
	case len(axes.Values) == 0 && s.Has("gamma"):
		return nil, fmt.Errorf("%s finds no axes, because its kernel is the same for all the training rows; "+
			"raise gamma, or leave it out", s)
	case len(axes.Values) == 0:
		return nil, errNoAxes(s, train)
	}
	b = d.basis(s, axes)
	b.Weights[gammaName], b.Weights[originName] = linalg.Vector(gamma), linalg.Vector(origin...)
	return b, nil
}

func lessOrigin(x *stages.Features, origin []float64) *stages.Features {
	if len(origin) == 0 {
		return x
	}
	return x.Adjusted(len(origin), func(_, first int, values []float64) error {
		linalg.Axpy(-1, origin[first:][:len(values)], values)
		return nil
	})
}

// toKernel turns inner products into s's kernel, given the squared lengths of their rows and of their columns.
func toKernel(s stages.Spec, gamma float64, products stages.Matrix, rowNorms, colNorms []float64) {
	name, degree := s.Text("kernel"), s.Int("degree")
	for i := range products.Rows {
		row := products.Row(i)
		switch name {
		case "rbf":
			linalg.Gaussian(row, colNorms, rowNorms[i], gamma)
		case "poly":
			for j, product := range row {
				row[j] = 1
				for range degree {
					row[j] *= gamma*product + 1
				}
			}
		}
	}
}

func applyKernelPCA(ctx context.Context, b *Basis, x *stages.Features, train, rows []int) (stages.Matrix, error) {
	axes, saved := linear.FromWeights(b.Weights), b.Weights[trainingRowsName]
	gamma, origin := b.Weights[gammaName].Data, b.Weights[originName].Data
	_, cols := x.Shape()
	if len(gamma) != 1 || len(origin) > 0 && len(origin) != cols || saved.Rows > 0 && saved.Cols != cols ||
		axes.Coef.Cols != cmp.Or(saved.Rows, len(train)) {
		return stages.Matrix{}, b.misfit()
	}
	x = lessOrigin(x, origin)
	known := x
	if saved.Rows > 0 {
		known, train = stages.FromMatrix(saved), stages.Span(0, saved.Rows)
	}
	trainNorms, err := known.SquaredNorms(ctx, train)
	if err != nil {
		return stages.Matrix{}, err
	}
	norms, err := x.SquaredNorms(ctx, rows)
	if err != nil {
		return stages.Matrix{}, err
	}
	const rowsPerTask = 256
	features := stages.NewMatrix(len(rows), axes.Coef.Rows)
	return features, parallel.Ranges(ctx, len(rows), rowsPerTask, func(lo, hi int) (err error) {
		k := linalg.New(hi-lo, len(train))
		if saved.Rows == 0 {
			err = x.Dot(ctx, rows[lo:hi], train, k)
		} else {
			k, err = linear.Map{Coef: saved}.Apply(ctx, x, nil, rows[lo:hi])
		}
		if err != nil {
			return err
		}
		toKernel(b.Spec, gamma[0], k, norms[lo:hi], trainNorms)
		axes.MapInputs(ctx, features.RowRange(lo, hi), k)
		return nil
	})
}
