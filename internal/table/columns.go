package table

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"example.com/runpipe/internal/slice"
)

// This file reads a table's columns as text. Its errors do not name the file.

// ReadColumns returns the columns of an Arrow or Parquet file that hold one value in each row.
func ReadColumns(path string) (columns []TextColumn, err error) {
	err = withPart(path, ReadOptions{}, func(p *part) (err error) {
		columns, _, err = p.plainColumns(maxRows)
		return err
	})
	return columns, err
}

// plainColumns returns at least one column, and the count of all the rows. Once that passes most, it keeps no more cells.
func (p *part) plainColumns(most int) (columns []TextColumn, rows int, err error) {
	const mostNumbered = 256 // A series of landmarks is shorter than this, and one of features longer.
	places := slice.Where(p.fields, func(f arrow.Field) bool { return isPlain(f.Type) && !strings.HasPrefix(f.Name, "__index_level_") })
	places = WithoutLongSeries(p.names(), places, mostNumbered)
	if len(places) == 0 {
		return nil, 0, errors.New("it has no column of text or numbers")
	}
	columns, spellers := slice.Map(places, p.emptyColumn), slice.Map(places, p.speller)
	err = p.scan(context.Background(), places, func(band []arrow.Array) error {
		rows += band[0].Len()
		for i := 0; i < len(band) && rows <= most; i++ {
			columns[i].Values = append(columns[i].Values, spellers[i](band[i], band[0].Len())...)
		}
		return checkSize(int64(rows), 0)
	})
	return columns, rows, err
}

// ScanColumns calls visit with each row's values in the named columns, without holding the table in memory.
// The table may lack the optional columns, whose values are then "". Visit may keep the values, but not the slice.
func ScanColumns(ctx context.Context, path string, names, optional []string, visit func(fields []string)) error {
	isHeader := func(cells []string) bool { return slices.Contains(cells, names[0]) }
	return withPart(path, ReadOptions{IsHeader: isHeader}, func(p *part) error {
		for _, name := range optional {
			p.addConstant(name, "")
		}
		columns := slice.Map(names, func(name string) int { return slices.Index(p.names(), name) })
		if missing := slices.Index(columns, -1); missing >= 0 {
			return fmt.Errorf("it has no column %s", names[missing])
		}
		spellers, texts, cells := slice.Map(columns, p.speller), make([][]string, len(columns)), make([]string, len(columns))
		return p.scan(ctx, columns, func(band []arrow.Array) error {
			rows := band[0].Len()
			if err := checkSize(int64(rows), 0); err != nil {
				return err
			}
			for i, column := range band {
				texts[i] = spellers[i](column, rows)
			}
			for row := range rows {
				for i := range cells {
					cells[i] = texts[i][row]
				}
				visit(cells)
			}
			return ctx.Err()
		})
	})
}
