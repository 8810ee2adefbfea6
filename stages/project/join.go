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
	edges := make([]int, len(parts)+1)
	for p, part := range parts {
		_, cols := part.Shape()
		edges[p+1] = edges[p] + cols
	}
	joined := stages.NewMatrix(len(rows[0]), edges[len(parts)])
	const rowsPerTask = 16
	return joined, parallel.Ranges(ctx, joined.Rows, rowsPerTask, func(lo, hi int) error {
		for p, part := range parts {
			block, length := joined.Slice(lo, hi, edges[p], edges[p+1]), math.Sqrt(chain[p].Float("weight"))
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
