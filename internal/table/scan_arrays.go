package table

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

// ScanArrays calls visit with each band of a table's rows, as its columns by name. It is for tables that runpipe wrote,
// whose types are known. The arrays, and any text that they give, are valid only during the call.
func ScanArrays(ctx context.Context, path string, names []string, visit func(band map[string]arrow.Array) error) error {
	return withPart(path, ReadOptions{}, func(p *part) error {
		var columns []int
		for _, name := range names {
			if column := slices.Index(p.names(), name); column >= 0 {
				columns = append(columns, column)
			}
		}
		return p.scan(ctx, columns, func(arrays []arrow.Array) error {
			band := map[string]arrow.Array{}
			for i, column := range columns {
				band[p.fields[column].Name] = arrays[i]
			}
			if err := visit(band); err != nil {
				return err
			}
			return ctx.Err()
		})
	})
}
