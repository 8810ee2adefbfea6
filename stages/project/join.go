package project

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages"
)

// Join sets several projections' features side by side. Part p, which chain[p] made, gives its rows
// rows[p], each scaled to length sqrt(weight); a row of zeros stays so. Two joined rows' inner product
// is then the weighted sum of their parts' cosines, whatever each part's units and width.
func Join(ctx context.Context, chain stages.Chain, parts []*stages.Features, rows [][]int) (stages.Matrix, error) {
	layout := Parts(chain, parts)
	joined := stages.NewMatrix(len(rows[0]), layout[len(layout)-1].End)
	const rowsPerTask = 16
	return joined, parallel.Ranges(ctx, joined.Rows, rowsPerTask, func(lo, hi int) error {
		for p, part := range parts {
			block, length := joined.Slice(lo, hi, layout[p].First, layout[p].End), math.Sqrt(layout[p].Weight)
			if err := part.Rows(ctx, rows[p][lo:hi], block); err != nil {
				return err
			}
			for i := range block.Rows {
				if norm := floats.Norm(block.Row(i), 2); norm > 0 {
					floats.Scale(length/norm, block.Row(i))
				}
			}
		}
		return nil
	})
}

// Parts returns where [Join] puts each part. Give it to [stages.Features.WithParts], so that a fit can treat the parts apart.
func Parts(chain stages.Chain, parts []*stages.Features) []stages.Part {
	layout, first := make([]stages.Part, len(parts)), 0
	for p, part := range parts {
		_, cols := part.Shape()
		layout[p] = stages.Part{First: first, End: first + cols, Weight: chain[p].Float("weight")}
		first += cols
	}
	return layout
}
