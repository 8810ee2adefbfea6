package table

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/slice"
)

// ReadMatrix returns the features of an Arrow table that [WriteFeatures] wrote.
func ReadMatrix(data []byte) (m linalg.Matrix, err error) {
	err = survive(func() error {
		p := &part{data: data}
		if err := openArrow(p, ReadOptions{}); err != nil {
			return err
		}
		columns := slice.Where(p.fields, func(f arrow.Field) bool { return isNumber(f.Type) })
		var bands [][]arrow.Array // views of data, since the table is not compressed
		rows := 0
		err := p.scan(context.Background(), columns, func(band []arrow.Array) error {
			if len(band) > 0 {
				bands, rows = append(bands, band), rows+band[0].Len()
			}
			return nil
		})
		if err != nil || rows > len(data)/max(len(columns), 1) {
			return errDamaged
		}
		const tileRows = 64
		m = linalg.Borrow(rows, len(columns))
		var scratch []float64
		top := 0
		for _, band := range bands {
			for lo := 0; lo < band[0].Len(); lo += tileRows {
				n := min(tileRows, band[0].Len()-lo)
				readColumns(m.RowRange(top, top+n), band, lo, &scratch)
				top += n
			}
		}
		return nil
	})
	return m, err
}
