package table

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// TypedBand is some rows of a table that runpipe wrote, so that its columns' types are known and it has no nulls.
// Its slices and texts are views, which are valid only while it is being visited.
type TypedBand struct {
	Rows int
	// Err is set when a column is asked for that is missing, or has another type. The values returned for it must not be used.
	Err error

	columns map[string]arrow.Array
}

// ScanTyped calls visit with each band of a table's rows, in those of the named columns that it has. It stops at a band's Err.
func ScanTyped(ctx context.Context, path string, names []string, visit func(*TypedBand)) error {
	return withPart(path, ReadOptions{}, func(p *part) error {
		var columns []int
		for _, name := range names {
			if column := slices.Index(p.names(), name); column >= 0 {
				columns = append(columns, column)
			}
		}
		if columns == nil {
			return fmt.Errorf("it has no column %s", names[0])
		}
		return p.scan(ctx, columns, func(arrays []arrow.Array) error {
			b := &TypedBand{Rows: arrays[0].Len(), columns: map[string]arrow.Array{}}
			for i, column := range columns {
				b.columns[p.fields[column].Name] = arrays[i]
			}
			visit(b)
			if b.Err != nil {
				return b.Err
			}
			return ctx.Err()
		})
	})
}

func typedColumn[T any](b *TypedBand, name string) *T {
	if values, ok := any(b.columns[name]).(*T); ok {
		return values
	}
	b.Err = fmt.Errorf("it has no column %s of the type that runpipe writes", name)
	return new(T)
}

// Has reports whether the table has the column.
func (b *TypedBand) Has(name string) bool { return b.columns[name] != nil }

// Int32s returns an Int32 column.
func (b *TypedBand) Int32s(name string) []int32 {
	return typedColumn[array.Int32](b, name).Int32Values()
}

// Float64s returns a Float64 column.
func (b *TypedBand) Float64s(name string) []float64 {
	return typedColumn[array.Float64](b, name).Float64Values()
}

// Texts returns the function that gives a row's value in a Text column.
func (b *TypedBand) Texts(name string) func(row int) string {
	return typedColumn[array.String](b, name).Value
}

// Bools returns the function that gives a row's value in a Bool column.
func (b *TypedBand) Bools(name string) func(row int) bool {
	return typedColumn[array.Boolean](b, name).Value
}

// Category returns a copy of a row's value in a Category column, and the first row after it that has another, or else limit.
func (b *TypedBand) Category(name string, row, limit int) (text string, end int) {
	codes := typedColumn[array.Dictionary](b, name)
	if b.Err != nil {
		return "", limit
	}
	code := codes.GetValueIndex(row)
	text = strings.Clone(codes.Dictionary().ValueStr(code))
	if codes.Dictionary().Len() == 1 {
		return text, limit
	}
	end = row + 1
	for end < limit && codes.GetValueIndex(end) == code {
		end++
	}
	return text, end
}
