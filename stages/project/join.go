package project

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages"
)

// joinView sets several projections' features side by side. Each part, which a link of the chain made, gives the listed
// rows, each scaled to length sqrt(weight); a row of zeros stays so. Two joined rows' inner product
// is then the weighted sum of their parts' cosines, whatever each part's units and width.
// The result is a view: it reads the parts once, for their rows' lengths, and again whenever it is read.
func joinView(ctx context.Context, chain stages.Chain, parts []Part, rows []int) (*stages.Features, error) {
	const rowsPerTask = 64
	layout, blocks, first := make([]stages.Part, len(parts)), make([]stages.Scaled, len(parts)), 0
	for p, part := range parts {
		_, cols := part.Features.Shape()
		layout[p], first = stages.Part{First: first, End: first + cols, Weight: chain[p].Float("weight")}, first+cols
		places := part.Find(orAll(rows, part.Features))
		factors, length := make([]float64, len(places)), math.Sqrt(layout[p].Weight)
		err := parallel.Ranges(ctx, len(places), rowsPerTask, func(lo, hi int) error {
			return part.Features.EachRow(ctx, places[lo:hi], func(i int, row []float64) {
				factors[lo+i] = 1
				if norm := floats.Norm(row, 2); norm > 0 {
					factors[lo+i] = length / norm
				}
			})
		})
		if err != nil {
			return nil, err
		}
		blocks[p] = stages.Scaled{Features: part.Features, Rows: places, Factors: factors}
	}
	return stages.Beside(blocks).WithParts(layout), nil
}
