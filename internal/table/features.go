package table

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/raw"
	"example.com/runpipe/internal/slice"
)

// Features is a feature table to write, or a batch of its rows. Paths, Labels and Roles are nil where there is no such column.
type Features struct {
	Paths, Labels, Roles []string
	Columns              []TextColumn // further ones
	Values               linalg.Matrix
	Metadata             map[string]string
}

// texts returns the text columns that f has. A further column is renamed if it would be read back as something else.
func (f *Features) texts() []TextColumn {
	texts := []TextColumn{{Name: "path", Values: f.Paths}, {Name: "label", Values: f.Labels}, {Name: "role", Values: f.Roles}}
	for _, c := range f.Columns {
		name := strings.ToLower(c.Name)
		isFeature := name == listColumn || name != "f" && strings.TrimRight(name, "0123456789") == "f"
		if isFeature || name == "path" || name == "label" || name == "role" || name == "split" && f.Roles == nil {
			c.Name += "_"
		}
		texts = append(texts, c)
	}
	return slices.DeleteFunc(texts, func(c TextColumn) bool { return c.Values == nil })
}

// Slice returns the rows lo to hi of all that f says of its rows, with the given values.
func (f *Features) Slice(lo, hi int, values linalg.Matrix) *Features {
	cut := func(texts []string) []string {
		if texts == nil {
			return nil
		}
		return texts[lo:hi]
	}
	columns := slice.Map(f.Columns, func(c TextColumn) TextColumn { return TextColumn{c.Name, cut(c.Values), c.Type} })
	return &Features{cut(f.Paths), cut(f.Labels), cut(f.Roles), columns, values, f.Metadata}
}

const listColumn = "features"

// FeatureWriter writes a table with the columns path, label and role, any further ones, and then f0, f1, and so on.
// It regroups the rows, so its memory is bounded and its bytes do not depend on how the rows arrive.
type FeatureWriter struct {
	// Float32 halves the size of the features, and List puts them in one column of lists. Set them before the first batch.
	Float32, List bool

	w      io.Writer
	format Format
	most   int // rows that will ever come, as far as is known
	table  *Writer

	// The rows that wait to be written. Each row of values is a feature or, with List, a row of the table.
	waiting, room, width int
	texts                []TextColumn
	values               linalg.Matrix
	singles              []float32
}

// NewFeatureWriter starts a table in w, as Arrow, Parquet or CSV. The first batch decides its columns and metadata.
func NewFeatureWriter(w io.Writer, format Format) *FeatureWriter {
	return &FeatureWriter{w: w, format: format, most: math.MaxInt}
}

// WriteFeatures writes a whole table.
func WriteFeatures(w io.Writer, format Format, f *Features) error {
	fw := &FeatureWriter{w: w, format: format, most: f.Values.Rows}
	if err := fw.Write(f); err != nil {
		return err
	}
	return fw.Close()
}

func (fw *FeatureWriter) start(f *Features) (err error) {
	fw.width, fw.room = f.Values.Cols, min(fw.most, batchRows(fw.format, f.Values.Cols))
	schema, floats := Schema{Metadata: f.Metadata}, Float64
	for _, c := range f.texts() {
		schema.Add(c.Name, c.Written())
		fw.texts = append(fw.texts, TextColumn{Type: c.Type})
	}
	if fw.Float32 {
		floats, fw.singles = Float32, make([]float32, fw.width*fw.room)
	}
	if fw.List {
		schema.Columns = append(schema.Columns, Column{Name: listColumn, Type: floats, ListOf: fw.width})
		fw.values = linalg.New(fw.room, fw.width)
	} else {
		for j := range fw.width {
			schema.Columns = append(schema.Columns, Column{Name: "f" + strconv.Itoa(j), Type: floats})
		}
		fw.values = linalg.Borrow(fw.width, fw.room)
	}
	fw.table, err = NewWriter(fw.w, fw.format, schema)
	return err
}

// batchRows weighs a batch's memory against the cost of each column in each batch, which is far higher in Parquet.
// The counts are not powers of two, at which all the columns would compete for the same cache lines.
func batchRows(format Format, cols int) int {
	values, fewest, most := 1<<20, 72, 2040
	if format == Parquet {
		values, fewest, most = 1<<23, 200, 100_000
	}
	return min(max(values/max(cols, 1)&^15+8, fewest), most)
}

// Write adds a batch of rows. The caller may reuse it afterwards.
func (fw *FeatureWriter) Write(f *Features) error {
	if fw.table == nil {
		if err := fw.start(f); err != nil {
			return err
		}
	}
	texts := f.texts()
	if f.Values.Cols != fw.width || len(texts) != len(fw.texts) {
		return fmt.Errorf("a batch has %d features and %d other columns, and its table %d and %d",
			f.Values.Cols, len(texts), fw.width, len(fw.texts))
	}
	for done := 0; done < f.Values.Rows; {
		n := min(f.Values.Rows-done, fw.room-fw.waiting)
		for i, c := range texts {
			fw.texts[i].Values = append(fw.texts[i].Values, c.Values[done:done+n]...)
		}
		if rows := f.Values.RowRange(done, done+n); fw.List {
			fw.values.RowRange(fw.waiting, fw.waiting+n).CopyFrom(rows)
		} else {
			rows.TransposeInto(fw.values.Slice(0, fw.width, fw.waiting, fw.waiting+n))
		}
		done += n
		fw.waiting += n
		if fw.waiting == fw.room {
			if err := fw.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (fw *FeatureWriter) flush() error {
	batch := make([]Values, 0, len(fw.table.columns))
	for i, c := range fw.texts {
		batch = append(batch, c.All())
		fw.texts[i].Values = c.Values[:0]
	}
	for j := range len(fw.table.columns) - len(fw.texts) {
		column := fw.values.Data[:fw.waiting*fw.width]
		if !fw.List {
			column = fw.values.Row(j)[:fw.waiting]
		}
		if !fw.Float32 {
			batch = append(batch, Float64s(column))
			continue
		}
		singles := fw.singles[j*len(column):][:len(column)]
		if err := toSingles(singles, column); err != nil {
			return err
		}
		batch = append(batch, Float32s(singles))
	}
	fw.waiting = 0
	return fw.table.Write(batch...)
}

func toSingles(dst []float32, values []float64) error {
	convert(dst, values)
	if !allFinite(raw.Bytes(dst), 4) {
		return errors.New("a feature is too large for a float32; write float64s")
	}
	return nil
}

// Close finishes the table. It does not close the underlying writer.
func (fw *FeatureWriter) Close() error {
	if fw.table == nil {
		return errors.New("a feature table needs a batch, if only an empty one, to give it columns")
	}
	if fw.waiting > 0 {
		if err := fw.flush(); err != nil {
			return err
		}
	}
	linalg.Release(fw.values)
	fw.values = linalg.Matrix{}
	return fw.table.Close()
}
