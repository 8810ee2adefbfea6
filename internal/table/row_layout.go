package table

import (
	"errors"
	"io"

	"example.com/runpipe/internal/slice"
)

// RowLayout lays out values of type R as the rows of a table. It ties each column's name to what fills it.
type RowLayout[R any] struct {
	Schema  Schema
	columns []func([]R) Values
}

// AddText adds a column of text.
func (l *RowLayout[R]) AddText(name string, text func(R) string) {
	l.Schema.Add(name, Text)
	l.columns = append(l.columns, func(rows []R) Values { return Texts(slice.Map(rows, text)) })
}

// AddNumber adds a column of numbers, in which NaN stands for a missing one.
func (l *RowLayout[R]) AddNumber(name string, number func(R) float64) {
	l.Schema.Add(name, Float64)
	l.columns = append(l.columns, func(rows []R) Values { return Float64s(slice.Map(rows, number)) })
}

// Batch returns the columns of some rows, for a [Writer] with the layout's schema.
func (l *RowLayout[R]) Batch(rows []R) []Values {
	return slice.Map(l.columns, func(column func([]R) Values) Values { return column(rows) })
}

// WriteCSV writes a whole table.
func (l *RowLayout[R]) WriteCSV(out io.Writer, rows []R) error {
	w, err := NewWriter(out, CSV, l.Schema)
	if err != nil {
		return err
	}
	err = w.Write(l.Batch(rows)...)
	return errors.Join(err, w.Close())
}
