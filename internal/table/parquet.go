package table

import (
	"errors"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

var parquetTypes = [...]parquet.Type{
	Text: parquet.Types.ByteArray, Category: parquet.Types.ByteArray,
	Int32: parquet.Types.Int32, Float64: parquet.Types.Double, Bool: parquet.Types.Boolean,
}

// parquetEncoder uses the column writers directly, since the pqarrow package would link gRPC.
type parquetEncoder struct {
	*file.Writer
	columns []Column
}

func newParquetEncoder(out *sink, s Schema) (*parquetEncoder, error) {
	properties := []parquet.WriterProperty{parquet.WithDictionaryDefault(false), parquet.WithStats(false)}
	fields := make(schema.FieldList, len(s.Columns))
	for i, c := range s.Columns {
		var logical schema.LogicalType = schema.NoLogicalType{}
		if c.Type == Text || c.Type == Category {
			logical = schema.StringLogicalType{}
			properties = append(properties, parquet.WithDictionaryFor(c.Name, true))
		}
		var err error
		if fields[i], err = schema.NewPrimitiveNodeLogical(c.Name, parquet.Repetitions.Required, logical, parquetTypes[c.Type], -1, -1); err != nil {
			return nil, err
		}
	}
	root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, fields, -1)
	if err != nil {
		return nil, err
	}
	e := &parquetEncoder{file.NewParquetWriter(out, root, file.WithWriterProps(parquet.NewWriterProperties(properties...))), s.Columns}
	keys, values := sortedPairs(s.Metadata)
	for i, key := range keys {
		err = errors.Join(err, e.AppendKeyValueMetadata(key, values[i]))
	}
	return e, err
}

func (e *parquetEncoder) encode(batch []Values) error {
	group := e.AppendRowGroup()
	for i, v := range batch {
		column, err := group.NextColumn()
		if err != nil {
			return err
		}
		switch column := column.(type) {
		case *file.ByteArrayColumnChunkWriter:
			texts := make([]parquet.ByteArray, v.length)
			for row := range texts {
				texts[row] = parquet.ByteArray(validText(v.text(&e.columns[i], row)))
			}
			_, err = column.WriteBatch(texts, nil, nil)
		case *file.Int32ColumnChunkWriter:
			_, err = column.WriteBatch(v.ints, nil, nil)
		case *file.Float64ColumnChunkWriter:
			_, err = column.WriteBatch(v.floats, nil, nil)
		case *file.BooleanColumnChunkWriter:
			_, err = column.WriteBatch(v.bools, nil, nil)
		}
		if err != nil {
			return err
		}
	}
	return group.Close()
}
