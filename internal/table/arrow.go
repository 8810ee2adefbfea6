package table

import (
	"bytes"
	"errors"
	"maps"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"example.com/runpipe/internal/raw"
	"example.com/runpipe/internal/slice"
)

var arrowTypes = [...]arrow.DataType{
	Text:     arrow.BinaryTypes.String,
	Category: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String},
	Int32:    arrow.PrimitiveTypes.Int32,
	Int64:    arrow.PrimitiveTypes.Int64,
	Float64:  arrow.PrimitiveTypes.Float64,
	Float32:  arrow.PrimitiveTypes.Float32,
	Bool:     arrow.FixedWidthTypes.Boolean,
}

// arrowEncoder wraps the caller's slices as Arrow buffers, so numbers are never copied on their way out.
type arrowEncoder struct {
	*ipc.FileWriter
	schema       *arrow.Schema
	dictionaries []arrow.Array // by column
	texts        []textBuffer  // by column
}

func newArrowEncoder(out *sink, schema Schema) (*arrowEncoder, error) {
	n := len(schema.Columns)
	e := &arrowEncoder{schema: schema.forArrow(), dictionaries: make([]arrow.Array, n), texts: make([]textBuffer, n)}
	for i, c := range schema.Columns {
		if c.Type == Category {
			e.dictionaries[i] = e.texts[i].array(Texts(c.Categories))
		}
	}
	options := []ipc.Option{ipc.WithSchema(e.schema)}
	if schema.Compressed {
		options = append(options, ipc.WithLZ4())
	}
	var err error
	e.FileWriter, err = ipc.NewFileWriter(out, options...)
	return e, err
}

func (s Schema) forArrow() *arrow.Schema {
	fields := make([]arrow.Field, len(s.Columns))
	for i, c := range s.Columns {
		fields[i] = arrow.Field{Name: validText(c.Name), Type: arrowTypes[c.Type]}
		if c.ListOf > 0 {
			// A Parquet file's own schema says that no item is null. If this one disagreed, polars would read zeros.
			fields[i].Type = arrow.FixedSizeListOfNonNullable(int32(c.ListOf), fields[i].Type)
		}
	}
	metadata := arrow.NewMetadata(sortedPairs(s.Metadata))
	return arrow.NewSchema(fields, &metadata)
}

// schemaBytes returns the message with which a stream of that schema starts.
func schemaBytes(schema *arrow.Schema) []byte {
	const endMark = 8
	var stream bytes.Buffer
	_ = ipc.NewWriter(&stream, ipc.WithSchema(schema)).Close() // writing to memory does not fail
	return stream.Bytes()[:stream.Len()-endMark]
}

func sortedPairs(metadata map[string]string) (keys, values []string) {
	keys = slices.Sorted(maps.Keys(metadata))
	return slice.Map(keys, validText), slice.Map(keys, func(key string) string { return validText(metadata[key]) })
}

func (e *arrowEncoder) encode(batch []Values, rows int) error {
	columns := make([]arrow.Array, len(batch))
	for i, v := range batch {
		switch v.kind {
		case Text:
			columns[i] = e.texts[i].array(v)
			if len(e.texts[i].bytes) > math.MaxInt32 {
				return errors.New("a batch has over 2 GiB of text in one column")
			}
		case Category:
			columns[i] = array.NewDictionaryArray(arrowTypes[Category], wrap(Int32, v.length, raw.Bytes(v.ints)), e.dictionaries[i])
		case Int32:
			columns[i] = wrap(Int32, v.length, raw.Bytes(v.ints))
		case Int64:
			columns[i] = wrap(Int64, v.length, raw.Bytes(v.longs))
		case Float64:
			columns[i] = wrap(Float64, v.length, raw.Bytes(v.floats))
		case Float32:
			columns[i] = wrap(Float32, v.length, raw.Bytes(v.singles))
		case Bool:
			columns[i] = wrap(Bool, v.length, packBits(v.length, func(row int) bool { return v.bools[row] }))
		}
		if lists := e.schema.Field(i).Type; lists.ID() == arrow.FIXED_SIZE_LIST {
			columns[i] = listsOf(lists, rows, columns[i].Data())
		}
	}
	return e.Write(array.NewRecordBatch(e.schema, columns, int64(rows)))
}

func packBits(length int, isSet func(int) bool) []byte {
	bits := make([]byte, (length+7)/8)
	for i := range length {
		bitutil.SetBitTo(bits, i, isSet(i))
	}
	return bits
}

// listsOf views values as lists of a fixed size.
func listsOf(lists arrow.DataType, rows int, values arrow.ArrayData) arrow.Array {
	return array.MakeFromData(array.NewData(lists, rows, []*memory.Buffer{nil}, []arrow.ArrayData{values}, 0, 0))
}

// wrap views buffers as an array without nulls.
func wrap(kind Type, length int, buffers ...[]byte) arrow.Array {
	wrapped := make([]*memory.Buffer, 1+len(buffers)) // the first would mark the nulls
	for i, b := range buffers {
		wrapped[1+i] = memory.NewBufferBytes(b)
	}
	return array.MakeFromData(array.NewData(arrowTypes[kind], length, wrapped, nil, 0, 0))
}

// textBuffer is Arrow's layout for strings, reused from batch to batch: row i is bytes[offsets[i]:offsets[i+1]].
type textBuffer struct {
	offsets []int32
	bytes   []byte
}

func (b *textBuffer) array(v Values) arrow.Array {
	b.fill(v)
	splitsRune := slices.ContainsFunc(b.offsets, func(at int32) bool {
		return uint(at) < uint(len(b.bytes)) && !utf8.RuneStart(b.bytes[at])
	})
	if splitsRune || !utf8.Valid(b.bytes) { // one check of all the rows is far quicker than one for each
		mended := make([]string, v.length)
		for row := range mended {
			mended[row] = validText(v.text(nil, row))
		}
		b.fill(Texts(mended))
	}
	return wrap(Text, v.length, raw.Bytes(b.offsets), b.bytes)
}

func (b *textBuffer) fill(v Values) {
	offsets, text := slice.Resize(b.offsets, v.length+1), slices.Grow(b.bytes[:0], 8*v.length)
	for row := range v.length {
		text = append(text, v.text(nil, row)...)
		offsets[row+1] = int32(len(text))
	}
	b.offsets, b.bytes = offsets, text
}
