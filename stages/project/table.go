package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/moments"
)

// table passes on features made elsewhere. The caller reads the file that path names, and gives it as the input.
var table = Method{
	Description: stages.Description{
		Name: "table", Help: "your own features, scaled by one factor to a mean column variance of 1", Version: 2,
		Keys: []stages.Key{
			{Name: "dims", Help: "the most columns to keep, from the first; by default all", Kind: stages.Int, Min: 1},
			{
				Name: "path", Help: "a table, joined to the images on its path column; without it, the dataset is the table",
				Kind: stages.Text, Path: true,
			},
		},
	},
	Takes:      OnlyTables,
	Columns:    func(s stages.Spec, shape Shape) int { return tableColumns(s, shape.Cols) },
	File:       func(s stages.Spec) string { return s.Text("path") },
	onlyScales: true,
	Learn: func(ctx context.Context, s stages.Spec, x *stages.Features, train Training) (*Basis, error) {
		var notes []string
		_, cols := x.Shape()
		if s.Int("dims") > cols {
			notes = []string{fmt.Sprintf("table keeps %d columns, not %d: it has no more", cols, s.Int("dims"))}
		}
		x = x.Columns(0, tableColumns(s, cols))
		factor, origin, err := unitScale(ctx, x, train.Rows)
		if err != nil {
			return nil, err
		}
		// A column far from zero, such as a timestamp, would drown the others' digits in every
		// inner product. Moving it to its mean changes no distance, and the view records where zero went.
		const farSpreads = 1e3
		for i, mean := range origin {
			if math.Abs(mean)*factor < farSpreads {
				origin[i] = 0
			}
		}
		weights := stages.Weights{"factor": linalg.Vector(factor), "origin": linalg.Vector(origin...)}
		return &Basis{Spec: s, Weights: weights, Notes: notes}, nil
	},
	Apply: func(ctx context.Context, b *Basis, x *stages.Features, _, rows []int) (stages.Matrix, error) {
		return viewTable(b, x).Gather(ctx, rows)
	},
	View: viewTable,
}

func tableColumns(s stages.Spec, cols int) int { return min(cmp.Or(s.Int("dims"), cols), cols) }

func viewTable(b *Basis, x *stages.Features) *stages.Features {
	factor, origin := b.Weights["factor"].Data, b.Weights["origin"].Data
	_, cols := x.Shape()
	cols = tableColumns(b.Spec, cols)
	moved := slices.ContainsFunc(origin, func(mean float64) bool { return mean != 0 })
	view := x.Adjusted(cols, func(row, first int, values []float64) error {
		if len(factor) != 1 || len(origin) != cols {
			return b.misfit()
		}
		if !x.Finite() {
			if err := checkRow(row, values); err != nil {
				return err
			}
		}
		if moved {
			linalg.Axpy(-1, origin[first:][:len(values)], values)
		}
		linalg.Scale(values, factor[0])
		return nil
	})
	if !moved || len(factor) != 1 || len(origin) != cols {
		return view
	}
	return view.WithZero(slice.Map(origin, func(mean float64) float64 { return -mean * factor[0] }))
}

// unitScale returns the factor that brings a table's mean column variance in training to 1, and the training mean. For constant
// rows, no rows, or pixels, the factor is 1. An SVM's cost and FLMC's eta depend on the scale, which in a user's table is arbitrary.
func unitScale(ctx context.Context, x *stages.Features, train []int) (factor float64, mean []float64, err error) {
	if x.Images() != nil {
		return 1, nil, nil
	}
	if len(train) == 0 {
		_, cols := x.Shape()
		return 1, make([]float64, cols), nil
	}
	m, err := moments.Of(ctx, x, train)
	switch {
	case err != nil:
		return 0, nil, err
	case !(m.Variance <= math.MaxFloat64):
		return 0, nil, errors.New("the table's values are too large to square; divide them all by one constant")
	case m.Variance == 0:
		return 1, m.Overall, nil
	default:
		return math.Sqrt(float64(len(m.Overall))) / math.Sqrt(m.Variance), m.Overall, nil
	}
}
