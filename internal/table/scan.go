package table

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

// ScanColumns calls visit with each row's values in the named columns, as text, without holding the table in memory.
// The table may lack the optional columns, whose values are then "". Visit may keep the values, but not the slice.
func ScanColumns(ctx context.Context, path string, names, optional []string, visit func(fields []string)) error {
	return withPart(path, ReadOptions{}, func(p *part) error {
		var columns, places []int // of the names that the table has: in the table, and among the names
		for place, name := range names {
			if column := slices.Index(p.names(), name); column >= 0 {
				columns, places = append(columns, column), append(places, place)
			} else if !slices.Contains(optional, name) {
				return fmt.Errorf("it has no column %s", name)
			}
		}
		if len(columns) == 0 {
			return nil
		}
		fields, texts := make([]string, len(names)), make([][]string, len(columns))
		return p.scan(ctx, columns, func(band []arrow.Array) error {
			for i, column := range band {
				texts[i] = appendTexts(texts[i][:0], column, column.Len())
			}
			for row := range texts[0] {
				for i, place := range places {
					fields[place] = texts[i][row]
				}
				visit(fields)
			}
			return ctx.Err()
		})
	})
}
