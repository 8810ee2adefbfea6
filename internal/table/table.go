// Package table reads users' tables and writes runpipe's own.
//
// [Read] takes Arrow, Parquet, CSV, NumPy and MATLAB files, alone or as the parts of one table. A reader for each format
// (read_*.go) shows a file as named, typed columns, the caller chooses among them, and rows_builder.go keeps the features.
// What a column means is for stages/load to say. All delimited text goes through [EachLine].
//
// The writers give Arrow, Parquet, CSV and NumPy files. They stream, do their own buffering, and give the same bytes for the same input.
package table

import (
	"fmt"
	"slices"
)

// Format is a kind of file, named by its usual extension.
type Format string

// The formats. Arrow is the IPC file format, also called Feather v2. Npy holds a matrix alone: see [NewNpyWriter].
const (
	Arrow   Format = ".arrow"
	Parquet Format = ".parquet"
	CSV     Format = ".csv"
	Npy     Format = ".npy"
)

// FormatOf returns the format that a file's extension names.
func FormatOf(path string) (Format, error) {
	switch format := Format(extensionOf(path)); format {
	case Arrow, Parquet, CSV, Npy:
		return format, nil
	case ".feather":
		return Arrow, nil
	}
	return "", fmt.Errorf("%s does not name a table format; end it in .arrow, .parquet, .csv or .npy", path)
}

// Type is the type of a column.
type Type int

// The types. A Category is text from a fixed list, which Arrow stores as a dictionary.
const (
	Text Type = iota
	Category
	Int32
	Float64
	Bool
	Float32
	Int64
)

// Column describes a column. Only a Category has Categories, which must differ from each other.
// A column of floats with a ListOf holds a list of that many in each row, which CSV cannot.
type Column struct {
	Name       string
	Type       Type
	Categories []string
	ListOf     int
}

// Schema describes a table. CSV has no place for the Metadata.
type Schema struct {
	Columns  []Column
	Metadata map[string]string
	// Compressed asks for an Arrow file whose buffers are packed with LZ4, as pandas writes them.
	Compressed bool
}

// Add appends a column, whose name gets a _ at its end for as long as it is taken.
func (s *Schema) Add(name string, kind Type) {
	for slices.ContainsFunc(s.Columns, func(c Column) bool { return c.Name == name }) {
		name += "_"
	}
	s.Columns = append(s.Columns, Column{Name: name, Type: kind})
}

// Entries of the metadata.
const (
	// LearnedKey says what an export's features were learned from. FromLabels is the most that it can say.
	LearnedKey, FromLabels = "learned_from", "labels"
	// Every table has writerName under writerKey.
	writerKey, writerName = "written_by", "runpipe"
)

// Values is one column of a batch of rows. It refers to the slices that it was made from.
// For a column of lists, the rows' numbers follow each other.
type Values struct {
	kind    Type
	length  int
	strings []string
	ints    []int32 // the numbers, or else indices into strings or the categories
	longs   []int64
	floats  []float64
	singles []float32
	bools   []bool
}

// Texts fills a Text column.
func Texts(values []string) Values { return Values{kind: Text, length: len(values), strings: values} }

// TextsAt fills a Text column with values[rows[0]], values[rows[1]], and so on.
func TextsAt(values []string, rows []int32) Values {
	return Values{kind: Text, length: len(rows), strings: values, ints: rows}
}

// Codes fills a Category column with indices into its Categories.
func Codes(codes []int32) Values { return Values{kind: Category, length: len(codes), ints: codes} }

// Int32s fills an Int32 column.
func Int32s(values []int32) Values { return Values{kind: Int32, length: len(values), ints: values} }

// Float64s fills a Float64 column. NaN stands for a missing value: in CSV it is an empty cell.
func Float64s(values []float64) Values {
	return Values{kind: Float64, length: len(values), floats: values}
}

// Float32s fills a Float32 column.
func Float32s(values []float32) Values {
	return Values{kind: Float32, length: len(values), singles: values}
}

// Bools fills a Bool column.
func Bools(values []bool) Values { return Values{kind: Bool, length: len(values), bools: values} }

// text returns a row of a Text or Category column c.
func (v *Values) text(c *Column, row int) string {
	switch {
	case v.kind == Category:
		return c.Categories[v.ints[row]]
	case v.ints != nil:
		return v.strings[v.ints[row]]
	}
	return v.strings[row]
}
