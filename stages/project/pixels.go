package project

import (
	"context"

	"example.com/runpipe/stages"
)

var pixels = Method{
	Description: stages.Description{Name: "pixels", Help: "the image itself", Version: 1},
	Columns:     inputColumns,
	Apply: func(ctx context.Context, _ *Basis, x *stages.Features, _, rows []int) (stages.Matrix, error) {
		return x.Gather(ctx, rows)
	},
	View: func(_ *Basis, x *stages.Features) *stages.Features { return x },
	Unproject: func(_ context.Context, _ *Basis, _ *stages.Features, _ []int, directions stages.Matrix) (stages.Matrix, error) {
		return directions.Clone(), nil
	},
}

func inputColumns(_ stages.Spec, shape Shape) int { return shape.Cols }
