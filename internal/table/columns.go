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

// ReadColumns returns the columns of a table that hold one value in each row: a header, and the
// cells of each row. A null is "". It is for tables that describe images or list a split.
func ReadColumns(path string) (header []string, rows [][]string, err error) {
	err = withPart(path, ReadOptions{}, func(p *part) (err error) {
		header, rows, err = p.plainColumns()
		return err
	})
	// Hugging Face's column image may only point to files.
	return slice.Map(header, func(name string) string { return strings.TrimSuffix(name, ".path") }), rows, err
}

// plainColumns returns the names of at least one column, and each row's cells in those.
func (p *part) plainColumns() (names []string, rows [][]string, err error) {
	const mostNumbered = 256 // landmarks are fewer, and features more
	columns := slice.Where(p.fields, func(f arrow.Field) bool { return isPlain(f.Type) && !strings.HasPrefix(f.Name, "__index_level_") })
	if columns = withoutLongSeries(p.names(), columns, mostNumbered); len(columns) == 0 {
		return nil, nil, errors.New("it has no column of text or numbers")
	}
	err = p.scanTexts(context.Background(), columns, func(cells []string) error {
		rows = append(rows, slices.Clone(cells))
		return checkSize(int64(len(rows)), 0)
	})
	return slice.Pick(p.names(), columns), rows, err
}

// ScanColumns calls visit with each row's values in the named columns, without holding the table in memory.
// The table may lack the optional columns, whose values are then "". Visit may keep the values, but not the slice.
func ScanColumns(ctx context.Context, path string, names, optional []string, visit func(fields []string)) error {
	return withPart(path, ReadOptions{}, func(p *part) error {
		for _, name := range optional {
			p.addConstant(name, "")
		}
		columns := slice.Map(names, func(name string) int { return slices.Index(p.names(), name) })
		if missing := slices.Index(columns, -1); missing >= 0 {
			return fmt.Errorf("it has no column %s", names[missing])
		}
		return p.scanTexts(ctx, columns, func(cells []string) error {
			visit(cells)
			return nil
		})
	})
}

// scanTexts calls visit with each row's cells in some columns, in a slice that it uses again.
func (p *part) scanTexts(ctx context.Context, columns []int, visit func(cells []string) error) error {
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
			if err := visit(cells); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
}
