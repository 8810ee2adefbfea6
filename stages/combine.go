package stages

import (
	"context"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
)

// AddCombinations adds to dst[i] the sum of coef[i][j] times row rows[j]. A row of dst depends on its own coefficients alone.
//
// Pixels become floats a tile at a time, so that the product reads them from the cache.
func (f *Features) AddCombinations(ctx context.Context, coef Matrix, rows []int, dst Matrix) error {
	const tileRows, tileCols = 64, 192
	share := tileCols * (1 + dst.Cols/(4*tileCols*parallel.Workers(ctx))) // long, so that workers seldom touch the same memory
	images, buffers := make([]Gray, tileRows), make([][]byte, tileRows)
	for top := 0; top < len(rows) && dst.Rows > 0; top += tileRows {
		batch := rows[top:min(top+tileRows, len(rows))]
		if f.images != nil {
			err := parallel.For(ctx, len(batch), func(i int) (err error) {
				images[i], err = f.images.Read(batch[i], &buffers[i])
				return err
			})
			if err != nil {
				return err
			}
		}
		err := parallel.Ranges(ctx, dst.Cols, share, func(lo, hi int) error {
			tile := linalg.New(len(batch), tileCols)
			for left := lo; left < hi; left += tileCols {
				right := min(left+tileCols, hi)
				for i, row := range batch {
					if f.images != nil {
						images[i].run(left, right).Values(tile.Row(i))
					} else if err := f.readRow(row, left, tile.Row(i)[:right-left], nil); err != nil {
						return err
					}
				}
				weights := coef.Slice(0, coef.Rows, top, top+len(batch))
				values, sums := tile.Slice(0, tile.Rows, 0, right-left), dst.Slice(0, dst.Rows, left, right)
				linalg.Gemm(ctx, linalg.NoTrans, linalg.NoTrans, 1, weights, values, 1, sums)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}
