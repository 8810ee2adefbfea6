package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/prose"
	"example.com/runpipe/internal/raw"
	"example.com/runpipe/internal/scratch"
	"example.com/runpipe/internal/slice"
)

// FeatureWriter writes a table with the columns path, label and role, any further ones, and then f0, f1, and so on.
// It regroups the rows, so its memory is bounded and its bytes do not depend on how the rows arrive.
type FeatureWriter struct {
	// Float32 halves the size of the features, and List puts them in one column of lists. Set them before the first batch.
	Float32, List bool
	// Scratch is the folder in which the rows of a wide Parquet table wait. "" is the system's folder for temporary files.
	Scratch string
	// Memory, unless it is 0, is the bytes within which a Parquet table's columns must be described.
	Memory int64

	w      io.Writer
	format Format
	most   int // rows that will ever come, as far as is known
	table  *Writer
	err    error // of a batch that was cut short, after which the table cannot be finished

	// The rows that wait to be written. Each row of values is a feature or, with List, a row of the table.
	waiting, room, width int
	texts                []TextColumn
	values               linalg.Matrix

	// Earlier rows of the same Parquet row group: whole copies of values, one after the other.
	spill   *scratch.File
	spilled int // rows
	column  []float64
}

// NewFeatureWriter starts a table in w, as Arrow, Parquet or CSV. The first batch decides its columns and metadata.
func NewFeatureWriter(w io.Writer, format Format) *FeatureWriter {
	return &FeatureWriter{w: w, format: format, most: math.MaxInt}
}

// WriteFeatures writes a whole table.
func WriteFeatures(w io.Writer, format Format, f *Features) error {
	fw := &FeatureWriter{w: w, format: format, most: f.Values.Rows}
	err := fw.Write(f)
	closeErr := fw.Close()
	return cmp.Or(err, closeErr)
}

func (fw *FeatureWriter) start(f *Features) (err error) {
	const columnBytes = 3000 // what the Parquet library takes for each column, however few the rows are
	if need := columnBytes * int64(f.Values.Cols); fw.format == Parquet && !fw.List && fw.Memory > 0 && need > fw.Memory {
		return fmt.Errorf("a Parquet file of %d columns takes %s of memory to write; use --layout list, or raise --memory",
			f.Values.Cols, prose.Bytes(need))
	}
	fw.width, fw.room = f.Values.Cols, min(fw.most, batchRows(fw.format, f.Values.Cols))
	schema, floats := Schema{Metadata: f.Metadata}, Float64
	for _, c := range f.texts() {
		schema.Add(c.Name, c.Written())
		fw.texts = append(fw.texts, TextColumn{Type: c.Type})
	}
	if fw.Float32 {
		floats = Float32
	}
	if fw.List {
		schema.Columns = append(schema.Columns, Column{Name: listColumn, Type: floats, ListOf: fw.width})
		fw.values = linalg.New(fw.room, fw.width)
	} else {
		for j := range fw.width {
			schema.Columns = append(schema.Columns, Column{Name: "f" + strconv.Itoa(j), Type: floats})
		}
		fw.values = linalg.New(fw.width, fw.room)
	}
	fw.table, err = NewWriter(fw.w, fw.format, schema)
	return err
}

// batchRows weighs a batch's memory against the cost of each column in each batch.
// The counts are not powers of two, at which all the columns would compete for the same cache lines.
func batchRows(format Format, cols int) int {
	const values = 1 << 20
	fewest, most := 72, 2040
	if format == Parquet {
		fewest, most = 24, 100_000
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
		rows := f.Values.RowRange(done, done+n)
		if fw.List {
			fw.values.RowRange(fw.waiting, fw.waiting+n).CopyFrom(rows)
		} else {
			rows.TransposeInto(fw.values.Slice(0, fw.width, fw.waiting, fw.waiting+n))
		}
		done += n
		fw.waiting += n
		if fw.waiting == fw.room {
			if fw.err = fw.makeRoom(); fw.err != nil {
				return fw.err
			}
		}
	}
	return nil
}

// makeRoom writes the waiting rows, or else moves them to the scratch file.
//
// A Parquet row group holds one column after the other, and leaves about 600 bytes for each column in memory until
// the file ends. So a wide table needs long groups, and those do not fit in memory.
func (fw *FeatureWriter) makeRoom() (err error) {
	const groupRows = 20_000
	if fw.format != Parquet || fw.List || fw.spilled+fw.waiting >= groupRows {
		return fw.flush()
	}
	if fw.spill == nil {
		if fw.spill, err = scratch.Create(fw.Scratch); err != nil {
			return err
		}
	}
	if _, err := fw.spill.WriteAt(raw.Bytes(fw.values.Data), 8*int64(fw.spilled)*int64(fw.width)); err != nil {
		return err
	}
	fw.spilled += fw.waiting
	fw.waiting = 0
	return nil
}

// flush writes the spilled and the waiting rows as one batch.
func (fw *FeatureWriter) flush() error {
	err := fw.table.writeColumns(fw.columnAt)
	for i := range fw.texts {
		fw.texts[i].Values = fw.texts[i].Values[:0]
	}
	fw.spilled, fw.waiting = 0, 0
	return err
}

// columnAt returns a column of the batch that is to be written.
func (fw *FeatureWriter) columnAt(i int) (Values, error) {
	if i < len(fw.texts) {
		return fw.texts[i].All(), nil
	}
	values, err := fw.feature(i - len(fw.texts))
	if err != nil || !fw.Float32 {
		return Float64s(values), err
	}
	singles := make([]float32, len(values))
	return Float32s(singles), toSingles(singles, values)
}

// feature returns the batch's values of feature j or, with List, of all the features. If rows were spilled, the next call reuses them.
func (fw *FeatureWriter) feature(j int) ([]float64, error) {
	if fw.List {
		return fw.values.Data[:fw.waiting*fw.width], nil
	}
	waiting := fw.values.Row(j)[:fw.waiting]
	if fw.spilled == 0 {
		return waiting, nil
	}
	fw.column = slice.Resize(fw.column, fw.spilled)
	for top := 0; top < fw.spilled; top += fw.room {
		at := int64(top)*int64(fw.width) + int64(j*fw.room)
		if _, err := fw.spill.ReadAt(raw.Bytes(fw.column[top:top+fw.room]), 8*at); err != nil {
			return nil, err
		}
	}
	fw.column = append(fw.column, waiting...)
	return fw.column, nil
}

func toSingles(dst []float32, values []float64) error {
	convert(dst, values)
	if !allFinite(raw.Bytes(dst), 4) {
		return errors.New("a feature is too large for a float32; write float64s")
	}
	return nil
}

// Close finishes the table, and is needed after an error too. It does not close the underlying writer.
func (fw *FeatureWriter) Close() error {
	if fw.table == nil {
		return errors.New("a feature table needs a batch, if only an empty one, to give it columns")
	}
	if fw.spill != nil {
		defer fw.spill.Close()
	}
	if fw.err != nil {
		return fw.err
	}
	if fw.spilled+fw.waiting > 0 {
		if err := fw.flush(); err != nil {
			return err
		}
	}
	fw.values = linalg.Matrix{}
	return fw.table.Close()
}
