package table

import (
	"strconv"

	"example.com/runpipe/internal/cell"
	"example.com/runpipe/internal/slice"
)

// TextColumn is a column whose cells are held as text. They are written as what their Type says they are.
type TextColumn struct {
	Name   string
	Values []string
	Type   cell.Type
}

// Written returns the type that c has in a file.
func (c TextColumn) Written() Type {
	return [...]Type{cell.Text: Text, cell.Integer: Int64, cell.Real: Float64, cell.Boolean: Bool}[c.Type]
}

// All returns c's cells in the type that they are written in.
func (c TextColumn) All() Values {
	switch c.Type {
	case cell.Integer:
		longs := slice.Map(c.Values, func(text string) int64 {
			n, _ := strconv.ParseInt(text, 10, 64) // the type says that it is one
			return n
		})
		return Values{kind: Int64, length: len(longs), longs: longs}
	case cell.Real:
		return Float64s(slice.Map(c.Values, cell.Number))
	case cell.Boolean:
		return Bools(slice.Map(c.Values, func(text string) bool { return text == "true" }))
	}
	return Texts(c.Values)
}

// At is [TextColumn.All] for the given rows.
func (c TextColumn) At(rows []int32) Values {
	if c.Type == cell.Text {
		return TextsAt(c.Values, rows)
	}
	c.Values = slice.Map(rows, func(row int32) string { return c.Values[row] })
	return c.All()
}
