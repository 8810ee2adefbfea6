package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/moments"
)

// Basis is what a projection learned from one fold. It is plain data.
type Basis struct {
	Spec    stages.Spec
	Weights stages.Weights
	Notes   []string // for the user, such as that there were fewer axes than asked for
}

var errNoTraining = errors.New("there are no training images to learn a projection from")

// Learn learns s's basis from the training rows of x. A method that learns nothing, or only a scale, needs none.
func Learn(ctx context.Context, s stages.Spec, x *stages.Features, train Training) (*Basis, error) {
	if err := CheckInput(s, sizeOf(x)); err != nil {
		return nil, err
	}
	m := methodOf(s)
	if m.Learn == nil {
		return &Basis{Spec: s, Weights: stages.Weights{}}, nil
	}
	if len(train.Rows) > 0 || !m.onlyScales {
		if err := checkTraining(ctx, x, train.Rows); err != nil {
			return nil, err
		}
	}
	return m.Learn(ctx, s, x, train)
}

// Apply returns the features of x's listed rows. The rows train are those that b was learned from.
func (b *Basis) Apply(ctx context.Context, x *stages.Features, train, rows []int) (stages.Matrix, error) {
	if err := CheckInput(b.Spec, sizeOf(x)); err != nil {
		return stages.Matrix{}, err
	}
	if err := checkFinite(ctx, x, rows); err != nil {
		return stages.Matrix{}, err
	}
	return methodOf(b.Spec).Apply(ctx, b, x, train, rows)
}

// Standalone returns a basis whose Apply needs no training rows. Its features agree with b's to rounding.
func (b *Basis) Standalone(ctx context.Context, x *stages.Features, train []int) (*Basis, error) {
	m := methodOf(b.Spec)
	if m.Standalone == nil {
		return b, nil
	}
	weights, err := m.Standalone(ctx, b, x, train)
	if err != nil {
		return nil, err
	}
	return &Basis{Spec: b.Spec, Weights: weights, Notes: b.Notes}, nil
}

// Unproject turns each row of directions, which weighs the features, into the row that weighs the
// pixels to the same effect. The result is empty unless the features are linear in an image's pixels.
func (b *Basis) Unproject(ctx context.Context, x *stages.Features, train []int, directions stages.Matrix) (stages.Matrix, error) {
	m := methodOf(b.Spec)
	if m.Unproject == nil || x.Images() == nil || directions.Rows == 0 {
		return stages.Matrix{}, nil
	}
	return m.Unproject(ctx, b, x, train, directions)
}

// Pictures returns the first n basis images, or as many as there are, a row of pixels each.
// The result is empty if the method has none.
func (b *Basis) Pictures(ctx context.Context, x *stages.Features, train []int, n int) (stages.Matrix, error) {
	if IsView(b.Spec) || methodOf(b.Spec).Unproject == nil {
		return stages.Matrix{}, nil
	}
	none, err := b.Apply(ctx, x, train, nil)
	if err != nil {
		return stages.Matrix{}, err
	}
	units := stages.NewMatrix(min(n, none.Cols), none.Cols)
	for i := range units.Rows {
		units.Set(i, i, 1)
	}
	return b.Unproject(ctx, x, train, units)
}

// Mean returns the mean of x's rows train: for images, the mean image, row by row.
func Mean(ctx context.Context, x *stages.Features, train []int) ([]float64, error) {
	if err := checkTraining(ctx, x, train); err != nil {
		return nil, err
	}
	if x.Images() != nil {
		return x.MeanImage(ctx, train)
	}
	return moments.Mean(ctx, x, train)
}

// sizeOf returns the size of x's images, which is zero for a table.
func sizeOf(x *stages.Features) stages.Size {
	if x.Images() == nil {
		return stages.Size{}
	}
	return x.Images().Size()
}

func checkTraining(ctx context.Context, x *stages.Features, train []int) error {
	if len(train) == 0 {
		return errNoTraining
	}
	if err := checkFinite(ctx, x, train); err != nil {
		return err
	}
	const minSpread = 1e-140 // leaves room below it for the squares of smaller columns
	return moments.CheckSpread(x, train, minSpread)
}

// checkFinite refuses NaN and Inf in a table's listed rows.
func checkFinite(ctx context.Context, x *stages.Features, rows []int) error {
	if x.Finite() {
		return nil
	}
	const rowsPerTask = 64
	return parallel.Ranges(ctx, len(rows), rowsPerTask, func(lo, hi int) (bad error) {
		err := x.EachRow(ctx, rows[lo:hi], func(i int, row []float64) {
			if bad == nil {
				bad = checkRow(rows[lo+i], row)
			}
		})
		return cmp.Or(err, bad)
	})
}

func checkRow(row int, values []float64) error {
	if !linalg.Vector(values...).Finite() {
		return fmt.Errorf("row %d of the table holds NaN or Inf; drop that row or fill in its values", row)
	}
	return nil
}

// misfit refuses a basis whose weights were not learned from input like the present one.
func (b *Basis) misfit() error {
	return fmt.Errorf("this %s basis was learned from input of another shape; give it input like its training data", b.Spec)
}
