package dataset

import (
	"context"
	"fmt"
	"math"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/raw"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/tables"
)

// poolTemplates makes the dataset's features: for each template, the sum of its shares of t's rows. That is taken at unit length,
// since its own length only tells how many media there were.
func (d *Dataset) poolTemplates(ctx context.Context, t *tables.Table, o Options) error {
	_, width := t.Rows.Shape()
	d.TableBytes = t.HeldBytes() + 8*int64(len(d.Templates))*int64(width)
	if err := o.admit(len(d.Templates), d.TableBytes); err != nil {
		return err
	}
	sums, digests := linalg.New(len(d.Templates), width), make([]store.Digest, len(d.Templates))
	const templatesPerTask = 64
	err := parallel.Ranges(ctx, sums.Rows, templatesPerTask, func(lo, hi int) error {
		row := make([]float64, width)
		for template := lo; template < hi; template++ {
			sum := sums.Row(template)
			for _, share := range d.Templates[template] {
				if err := t.Rows.ReadRow(share.Row, 0, row); err != nil {
					return err
				}
				linalg.Axpy(share.Factor, row, sum)
			}
			length := math.Sqrt(linalg.Dot(sum, sum))
			if !(length <= math.MaxFloat64) {
				return fmt.Errorf("the values of the template %s are too large to square; divide all the table's by one constant",
					d.Index.Paths[template])
			}
			if length > 0 {
				linalg.Scale(sum, 1/length)
			}
			digests[template] = store.Sum(raw.Bytes(sum))
			if len(d.Templates[template]) == 0 { // it is no twin of the other empty ones
				digests[template] = store.Sum([]byte("empty " + d.Index.Paths[template]))
			}
		}
		return nil
	})
	d.table = stages.FromMatrix(sums)
	d.findTwinRows(func(row int) [16]byte { return digests[row] }, o)
	d.Key = indexKey(&d.Index, "templates of "+tableVersion, func(row int) store.Digest { return digests[row] })
	return err
}
