package table

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"maps"
	"sync"
)

// Writer writes a table a batch of rows at a time.
type Writer struct {
	columns []Column
	out     *sink
	encoder encoder
}

// encoder is what differs between the formats. A batch that it gets fits the schema and is not empty.
type encoder interface {
	encode(batch []Values, rows int) error
	Close() error
}

// NewWriter starts a table in w, as Arrow, Parquet or CSV.
func NewWriter(w io.Writer, format Format, schema Schema) (*Writer, error) {
	t := &Writer{columns: schema.Columns, out: newSink(w)}
	schema.Metadata = maps.Collect(maps.All(schema.Metadata))
	schema.Metadata[writerKey] = writerName
	var err error
	switch format {
	case Arrow:
		t.encoder, err = newArrowEncoder(t.out, schema)
	case Parquet:
		t.encoder, err = newParquetEncoder(t.out, schema)
	case CSV:
		t.encoder, err = newCSVEncoder(t.out, schema)
	default:
		err = fmt.Errorf("a %s file cannot hold named columns; use .arrow, .parquet or .csv", format)
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

// Write adds a batch: Values of one length for each column, in order. The caller may reuse them afterwards.
// A batch becomes an Arrow record batch or a Parquet row group, so it is best some thousands of rows long.
func (t *Writer) Write(batch ...Values) error {
	if len(batch) != len(t.columns) {
		return fmt.Errorf("a batch has %d columns, and its table %d", len(batch), len(t.columns))
	}
	rows := 0
	if len(batch) > 0 {
		rows = batch[0].length / max(t.columns[0].ListOf, 1)
	}
	for i, c := range t.columns {
		if batch[i].kind != c.Type || batch[i].length != rows*max(c.ListOf, 1) {
			return fmt.Errorf("the values for column %s do not have its type, or not the batch's length", c.Name)
		}
	}
	if rows == 0 {
		return nil
	}
	return errors.Join(t.encoder.encode(batch, rows), t.out.err)
}

// writeColumns is [Writer.Write] for a batch that fits the schema, and whose columns are made on demand. Parquet holds one at a time.
func (t *Writer) writeColumns(column func(i int) (Values, error)) (err error) {
	if parquet, ok := t.encoder.(*parquetEncoder); ok {
		return errors.Join(parquet.writeGroup(column), t.out.err)
	}
	batch := make([]Values, len(t.columns))
	for i := range batch {
		if batch[i], err = column(i); err != nil {
			return err
		}
	}
	return t.Write(batch...)
}

// Close finishes the table. It does not close the underlying writer.
func (t *Writer) Close() error {
	if t.out.buffer == nil {
		return t.out.err
	}
	return errors.Join(t.encoder.Close(), t.out.finish())
}

// sink buffers a table's bytes. It keeps a write error to itself until it is asked,
// because the Parquet library panics on some and ignores others.
type sink struct {
	buffer *bufio.Writer
	err    error
}

var sinkBuffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 256<<10) }}

func newSink(w io.Writer) *sink {
	s := &sink{buffer: sinkBuffers.Get().(*bufio.Writer)}
	s.buffer.Reset(w)
	return s
}

func (s *sink) Write(p []byte) (int, error) {
	_, s.err = s.buffer.Write(p) // a bufio.Writer repeats its first error
	return len(p), nil
}

func (s *sink) finish() error {
	if s.buffer == nil {
		return s.err
	}
	s.err = s.buffer.Flush()
	s.buffer.Reset(nil)
	sinkBuffers.Put(s.buffer)
	s.buffer = nil
	return s.err
}
