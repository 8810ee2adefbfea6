package table

import (
	"encoding/base64"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

var parquetTypes = [...]parquet.Type{
	Text: parquet.Types.ByteArray, Category: parquet.Types.ByteArray, Int64: parquet.Types.Int64,
	Int32: parquet.Types.Int32, Float64: parquet.Types.Double, Float32: parquet.Types.Float, Bool: parquet.Types.Boolean,
}

// parquetEncoder uses the column writers directly, since the pqarrow package would link gRPC.
type parquetEncoder struct {
	*file.Writer
	columns []Column
}

func newParquetEncoder(out *sink, s Schema) (*parquetEncoder, error) {
	// Zstandard would pack tighter, but the library makes a new encoder for each page, which takes seconds for a wide table.
	properties := []parquet.WriterProperty{
		parquet.WithDictionaryDefault(false), parquet.WithStats(false), parquet.WithCompression(compress.Codecs.Snappy),
	}
	required := parquet.Repetitions.Required
	s.Columns = slices.Clone(s.Columns)
	fields := make(schema.FieldList, len(s.Columns))
	for i, c := range s.Columns {
		var logical schema.LogicalType = schema.NoLogicalType{}
		if c.Type == Text || c.Type == Category {
			logical, s.Columns[i].Type = schema.StringLogicalType{}, Text
			properties = append(properties, parquet.WithDictionaryFor(c.Name, true))
		}
		var err error
		fields[i], err = schema.NewPrimitiveNodeLogical(validText(c.Name), required, logical, parquetTypes[c.Type], -1, -1)
		if err == nil && c.ListOf > 0 {
			fields[i], err = schema.ListOf(fields[i], required, -1)
		}
		if err != nil {
			return nil, err
		}
	}
	root, err := schema.NewGroupNode("schema", required, fields, -1)
	if err != nil {
		return nil, err
	}
	e := &parquetEncoder{file.NewParquetWriter(out, root, file.WithWriterProps(parquet.NewWriterProperties(properties...))), s.Columns}
	keys, values := sortedPairs(s.Metadata)
	// Version 15 of Arrow's Go library takes the metadata only from a schema that is stored in this way.
	keys = append(keys, "ARROW:schema")
	values = append(values, base64.StdEncoding.EncodeToString(schemaBytes(s.forArrow())))
	for i, key := range keys {
		err = errors.Join(err, e.AppendKeyValueMetadata(key, values[i]))
	}
	return e, err
}

func (e *parquetEncoder) encode(batch []Values, _ int) error {
	return e.writeGroup(func(i int) (Values, error) { return batch[i], nil })
}

// writeGroup writes a row group. It asks for one column at a time, and is done with each before it asks for the next.
func (e *parquetEncoder) writeGroup(column func(i int) (Values, error)) error {
	group := e.AppendRowGroup()
	for i := range e.columns {
		values, err := column(i)
		if err != nil {
			return err
		}
		chunk, err := group.NextColumn()
		if err != nil {
			return err
		}
		if err := writeChunk(chunk, &e.columns[i], values); err != nil {
			return err
		}
	}
	return group.Close()
}

// writeChunk hands a column to the library a few thousand values at a time, so that the form which it needs takes little memory.
func writeChunk(chunk file.ColumnChunkWriter, c *Column, v Values) error {
	const few = 4096
	perRow := max(c.ListOf, 1)
	step := max(few/perRow, 1) * perRow
	for lo := 0; lo < v.length; lo += step {
		hi := min(lo+step, v.length)
		definitions, repetitions := listLevels(hi-lo, c.ListOf)
		var err error
		switch chunk := chunk.(type) {
		case *file.ByteArrayColumnChunkWriter:
			texts := make([]parquet.ByteArray, hi-lo)
			for i := range texts {
				texts[i] = parquet.ByteArray(validText(v.text(c, lo+i)))
			}
			_, err = chunk.WriteBatch(texts, nil, nil)
		case *file.Int32ColumnChunkWriter:
			_, err = chunk.WriteBatch(v.ints[lo:hi], nil, nil)
		case *file.Int64ColumnChunkWriter:
			_, err = chunk.WriteBatch(v.longs[lo:hi], nil, nil)
		case *file.Float64ColumnChunkWriter:
			_, err = chunk.WriteBatch(v.floats[lo:hi], definitions, repetitions)
		case *file.Float32ColumnChunkWriter:
			_, err = chunk.WriteBatch(v.singles[lo:hi], definitions, repetitions)
		case *file.BooleanColumnChunkWriter:
			_, err = chunk.WriteBatch(v.bools[lo:hi], nil, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// listLevels says of each value that it is present, and whether it continues a list. A plain column needs neither.
func listLevels(values, listOf int) (definitions, repetitions []int16) {
	if listOf == 0 {
		return nil, nil
	}
	definitions = slices.Repeat([]int16{1}, values)
	repetitions = slices.Clone(definitions)
	for start := 0; start < values; start += listOf {
		repetitions[start] = 0
	}
	return definitions, repetitions
}
