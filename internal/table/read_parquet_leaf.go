package table

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"example.com/runpipe/internal/raw"
)

// leaf is a column of a Parquet file.
type leaf struct {
	place   int // among the file's leaves
	column  *schema.Column
	levels  file.LevelInfo
	element arrow.DataType // of its values; null for a type that has no use here
	field   arrow.Field    // the element, or a list of it
}

func describeLeaf(place int, column *schema.Column) leaf {
	l := leaf{place: place, column: column, levels: file.LevelInfo{NullSlotUsage: 1}, element: elementType(column)}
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
