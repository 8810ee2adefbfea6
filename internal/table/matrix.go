package table

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/slice"
)

// ReadMatrix returns the features of an Arrow table that [WriteFeatures] wrote, and whose digest has been checked.
func ReadMatrix(data []byte) (m linalg.Matrix, err error) {
	err = survive(func() error {
		const tileRows = 64
		p := &part{data: data}
		if err := openArrow(p, ReadOptions{}); err != nil {
			return err
		}
		columns := slice.Where(p.fields, func(f arrow.Field) bool { return isNumber(f.Type) })
		m = linalg.New(p.rows, len(columns))
		if columns == nil {
			return nil
		}
		var scratch []float64
		top := 0
		return p.scan(context.Background(), columns, func(band []arrow.Array) error {
			rows := band[0].Len()
			for lo := 0; lo < rows; lo += tileRows {
				readColumns(m.RowRange(top+lo, top+min(lo+tileRows, rows)), band, lo, &scratch)
			}
			top += rows
			return nil
		})
	})
	return m, err
}
