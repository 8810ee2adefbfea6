package table

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"example.com/runpipe/internal/linalg"
)

// Features is a feature table, or a batch of its rows. Paths, Labels and Roles are nil where there is no such column.
type Features struct {
	Paths, Labels, Roles []string
	Values               linalg.Matrix
	Metadata             map[string]string
	// Notes, from [ReadFeatures], name the numeric columns that it did not take for features.
	Notes []string
}

// textColumns names the results of [Features.texts].
var textColumns = [...]string{"path", "label", "role"}

func (f *Features) texts() [len(textColumns)]*[]string {
	return [...]*[]string{&f.Paths, &f.Labels, &f.Roles}
}

// FeatureWriter writes a table with the columns path, label, role, f0, f1, and so on.
// It regroups the rows, so its memory is bounded and its bytes do not depend on how the rows arrive.
type FeatureWriter struct {
	w      io.Writer
	format Format
	most   int // rows that will ever come, as far as is known
	table  *Writer

	// The rows that wait to be written. Each row of byColumn is a feature.
	waiting  int
	texts    [len(textColumns)][]string
	byColumn linalg.Matrix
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
	rows := min(fw.most, batchRows(fw.format, f.Values.Cols))
	schema := Schema{Metadata: f.Metadata, Columns: make([]Column, 0, len(textColumns)+f.Values.Cols)}
	for i, texts := range f.texts() {
		if *texts != nil {
			schema.Columns = append(schema.Columns, Column{Name: textColumns[i], Type: Text})
			fw.texts[i] = []string{}
		}
	}
	for j := range f.Values.Cols {
		schema.Columns = append(schema.Columns, Column{Name: "f" + strconv.Itoa(j), Type: Float64})
	}
	if fw.table, err = NewWriter(fw.w, fw.format, schema); err != nil {
		return err
	}
	fw.byColumn = linalg.Borrow(f.Values.Cols, rows)
	return nil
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
	if err := fw.check(f); err != nil {
		return err
	}
	for done := 0; done < f.Values.Rows; {
		n := min(f.Values.Rows-done, fw.byColumn.Cols-fw.waiting)
		for i, texts := range f.texts() {
			switch {
			case fw.texts[i] == nil:
			case n == fw.byColumn.Cols: // a whole batch is written at once, and needs no copy
				fw.texts[i] = (*texts)[done : done+n]
			default:
				fw.texts[i] = append(fw.texts[i], (*texts)[done:done+n]...)
			}
		}
		f.Values.RowRange(done, done+n).TransposeInto(fw.byColumn.Slice(0, f.Values.Cols, fw.waiting, fw.waiting+n))
		done, fw.waiting = done+n, fw.waiting+n
		if fw.waiting == fw.byColumn.Cols {
			if err := fw.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (fw *FeatureWriter) check(f *Features) error {
	if f.Values.Cols != fw.byColumn.Rows {
		return fmt.Errorf("a batch has %d features, and its table %d", f.Values.Cols, fw.byColumn.Rows)
	}
	for i, texts := range f.texts() {
		want := f.Values.Rows
		if fw.texts[i] == nil {
			want = 0
		}
		if len(*texts) != want {
			return fmt.Errorf("a batch has %d values for the column %s, not %d", len(*texts), textColumns[i], want)
		}
	}
	return nil
}

func (fw *FeatureWriter) flush() error {
	batch := make([]Values, 0, len(fw.table.columns))
	for i, texts := range fw.texts {
		if texts != nil {
			batch, fw.texts[i] = append(batch, Texts(texts)), []string{}
		}
	}
	for j := range fw.byColumn.Rows {
		batch = append(batch, Float64s(fw.byColumn.Row(j)[:fw.waiting]))
	}
	fw.waiting = 0
	return fw.table.Write(batch...)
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
	linalg.Release(fw.byColumn)
	fw.byColumn = linalg.Matrix{}
	return fw.table.Close()
}
