package project

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages"
)

// joinView sets several projections' features side by side. Part p, which chain[p] made, gives its rows
// rows[p], each scaled to length sqrt(weight); a row of zeros stays so. Two joined rows' inner product
// is then the weighted sum of their parts' cosines, whatever each part's units and width.
// The result is a view: it reads the parts once, for their rows' lengths, and again whenever it is read.
func joinView(ctx context.Context, chain stages.Chain, parts []*stages.Features, rows [][]int) (*stages.Features, error) {
	const rowsPerTask = 64
	layout, blocks := joinLayout(chain, parts), make([]stages.Scaled, len(parts))
	for p, part := range parts {
		factors, length := make([]float64, len(rows[p])), math.Sqrt(layout[p].Weight)
		err := parallel.Ranges(ctx, len(factors), rowsPerTask, func(lo, hi int) error {
			return part.EachRow(ctx, rows[p][lo:hi], func(i int, row []float64) {
				factors[lo+i] = 1
				if norm := floats.Norm(row, 2); norm > 0 {
					factors[lo+i] = length / norm
				}
			})
		})
		if err != nil {
			return nil, err
		}
		blocks[p] = stages.Scaled{Features: part, Rows: rows[p], Factors: factors}
	}
	return stages.Beside(blocks).WithParts(layout), nil
}

// joinLayout returns where [joinView] puts each part, so that a fit can treat the parts apart.
func joinLayout(chain stages.Chain, parts []*stages.Features) []stages.Part {
	layout, first := make([]stages.Part, len(parts)), 0
	for p, part := range parts {
		_, cols := part.Shape()
		layout[p] = stages.Part{First: first, End: first + cols, Weight: chain[p].Float("weight")}
		first += cols
	}
	return layout
}
