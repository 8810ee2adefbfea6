package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/raw"
)

// openParquet uses the library's readers of single columns, since the pqarrow package would link gRPC.
// Each leaf of the schema is a column, and nested lists count as one list.
func openParquet(p *part, _ ReadOptions) error {
	if !bytes.HasSuffix(p.data, []byte("PAR1")) {
		return damaged(errors.New("no footer"))
	}
	properties := parquet.NewReaderProperties(p.allocator())
	properties.BufferedStreamEnabled = true
	r, err := file.NewParquetReader(io.NewSectionReader(p.file, 0, int64(len(p.data))), file.WithReadProps(properties))
	if err != nil {
		return damaged(err)
	}
	if err := checkSize(r.NumRows(), 0); err != nil {
		return err
	}
	p.metadata, p.createdBy = map[string]string{}, r.MetaData().GetCreatedBy()
	for _, pair := range r.MetaData().KeyValueMetadata() {
		p.metadata[pair.Key] = pair.GetValue()
	}
	leaves := make([]leaf, r.MetaData().Schema.NumColumns())
	for i := range leaves {
		leaves[i] = describeLeaf(r.MetaData().Schema.Column(i))
		p.fields = append(p.fields, leaves[i].field)
	}
	p.scan = func(ctx context.Context, columns []int, visit func([]arrow.Array) error) error {
		for g := range r.NumRowGroups() {
			group := r.RowGroup(g)
			readers := make([]file.RecordReader, len(columns))
			var values, size int64
			for i, column := range columns {
				chunk, err := group.MetaData().ColumnChunk(column)
				if err != nil {
					return damaged(err)
				}
				pages, err := group.GetColumnPageReader(column)
				if err != nil {
					return damaged(err)
				}
				values, size = values+chunk.NumValues(), size+max(chunk.TotalUncompressedSize(), 8*chunk.NumValues())
				readers[i] = file.NewRecordReader(leaves[column].column, leaves[column].levels, leaves[column].element, properties.Allocator(), r.BufferPool())
				readers[i].SetPageReader(pages)
			}
			rows := group.NumRows()
			if err := checkSize(max(rows, r.NumRows()), values/max(rows, 1)); err != nil {
				return err
			}
			step := max(1, rows*bandBytes/max(size, 1))
			for top := int64(0); top < rows; top += step {
				band := make([]arrow.Array, len(columns))
				err := parallel.For(ctx, len(columns), func(i int) error {
					return survive(func() (err error) {
						band[i], err = leaves[columns[i]].read(readers[i], int(min(step, rows-top)))
						return err
					})
				})
				if err != nil {
					return err
				}
				if err := visit(band); err != nil {
					return err
				}
			}
		}
		return nil
	}
	return nil
}

// leaf is a column of a Parquet file.
type leaf struct {
	column  *schema.Column
	levels  file.LevelInfo
	element arrow.DataType // of its values; null for a type that has no use here
	field   arrow.Field    // the element, or a list of it
}

func describeLeaf(column *schema.Column) leaf {
	l := leaf{column: column, levels: file.LevelInfo{NullSlotUsage: 1}, element: elementType(column)}
	var ancestry []schema.Node
	for node := column.SchemaNode(); node.Parent() != nil; node = node.Parent() {
		ancestry = append([]schema.Node{node}, ancestry...)
	}
	for _, node := range ancestry {
		l.levels.Increment(node)
	}
	l.field = arrow.Field{Name: column.Path(), Type: l.element}
	if l.levels.RepLevel == 0 {
		return l
	}
	// A list is three levels, NAME.list.element, of which only the first has a name that means anything.
	l.field.Type = arrow.ListOf(l.element)
	for i, node := range ancestry {
		if node.RepetitionType() == parquet.Repetitions.Repeated {
			l.field.Name = ancestry[max(i-1, 0)].Path()
			break
		}
	}
	if len(ancestry) > 1 && column.SchemaNode().Parent().(*schema.GroupNode).NumFields() > 1 { // a map, or a list of structs
		l.field = arrow.Field{Name: column.Path(), Type: arrow.Null}
	}
	return l
}

func elementType(column *schema.Column) arrow.DataType {
	physical := column.PhysicalType()
	switch logical := column.LogicalType().(type) {
	case schema.DecimalLogicalType, schema.TimeLogicalType, schema.NullLogicalType:
		return arrow.Null
	case schema.StringLogicalType, schema.EnumLogicalType, schema.JSONLogicalType:
		return arrow.BinaryTypes.String
	case schema.Float16LogicalType:
		return arrow.FixedWidthTypes.Float16
	case schema.DateLogicalType:
		return arrow.FixedWidthTypes.Date32
	case schema.TimestampLogicalType:
		units := map[schema.TimeUnitType]arrow.TimeUnit{
			schema.TimeUnitMillis: arrow.Millisecond, schema.TimeUnitMicros: arrow.Microsecond, schema.TimeUnitNanos: arrow.Nanosecond,
		}
		return &arrow.TimestampType{Unit: units[logical.TimeUnit()]}
	case schema.IntLogicalType:
		if !logical.IsSigned() && physical == parquet.Types.Int32 {
			return arrow.PrimitiveTypes.Uint32
		} else if !logical.IsSigned() {
			return arrow.PrimitiveTypes.Uint64
		}
	}
	switch physical {
	case parquet.Types.Boolean:
		return arrow.FixedWidthTypes.Boolean
	case parquet.Types.Int32:
		return arrow.PrimitiveTypes.Int32
	case parquet.Types.Int64:
		return arrow.PrimitiveTypes.Int64
	case parquet.Types.Float:
		return arrow.PrimitiveTypes.Float32
	case parquet.Types.Double:
		return arrow.PrimitiveTypes.Float64
	case parquet.Types.ByteArray:
		return arrow.BinaryTypes.Binary
	}
	return arrow.Null
}

// read returns the next rows of a column. They last until the next call.
func (l *leaf) read(r file.RecordReader, rows int) (arrow.Array, error) {
	r.Reset()
	if err := r.Reserve(int64(rows)); err != nil {
		return nil, damaged(err)
	}
	if n, err := r.ReadRecords(int64(rows)); err != nil {
		return nil, damaged(err)
	} else if n != int64(rows) {
		return nil, damaged(fmt.Errorf("column %q ends early", l.field.Name))
	}
	values := l.values(r)
	if l.levels.RepLevel == 0 {
		return values, nil
	}
	// A repetition level of 0 starts a row. A low definition level stands for a list that is null or empty, and has no value.
	offsets, count, definitions := make([]int32, 0, rows+1), int32(0), r.DefLevels()
	for i, repetition := range r.RepLevels()[:r.LevelsPos()] {
		if repetition == 0 {
			offsets = append(offsets, count)
		}
		if definitions[i] >= l.levels.RepeatedAncestorDefLevel {
			count++
		}
	}
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(raw.Bytes(append(offsets, count)))}
	return array.MakeFromData(array.NewData(l.field.Type, rows, buffers, []arrow.ArrayData{values.Data()}, 0, 0)), nil
}

// values returns the values that r has just read.
func (l *leaf) values(r file.RecordReader) arrow.Array {
	if binary, ok := r.(file.BinaryRecordReader); ok { // which float16s are too
		data := binary.GetBuilderChunks()[0].Data()
		return array.MakeFromData(array.NewData(l.element, data.Len(), data.Buffers(), nil, data.NullN(), 0))
	}
	values := r.Values()
	if l.element.ID() == arrow.BOOL { // which the reader gives as bytes
		values = packBits(r.ValuesWritten(), func(i int) bool { return values[i] != 0 })
	}
	buffers := []*memory.Buffer{r.ReleaseValidBits(), memory.NewBufferBytes(values)}
	return array.MakeFromData(array.NewData(l.element, r.ValuesWritten(), buffers, nil, int(r.NullCount()), 0))
}
