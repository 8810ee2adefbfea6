package table

import (
	"bytes"
	"errors"
	"maps"
	"math"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"example.com/runpipe/internal/raw"
)

var arrowTypes = [...]arrow.DataType{
	Text:     arrow.BinaryTypes.String,
	Category: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String},
	Int32:    arrow.PrimitiveTypes.Int32,
	Float64:  arrow.PrimitiveTypes.Float64,
	Float32:  arrow.PrimitiveTypes.Float32,
	Bool:     arrow.FixedWidthTypes.Boolean,
}

// arrowEncoder wraps the caller's slices as Arrow buffers, so numbers are never copied on their way out.
type arrowEncoder struct {
	*ipc.FileWriter
	schema       *arrow.Schema
	dictionaries map[int]arrow.Array // by column
	texts        map[int]*textBuffer // by column
}

func newArrowEncoder(out *sink, schema Schema) (*arrowEncoder, error) {
	e := &arrowEncoder{dictionaries: map[int]arrow.Array{}, texts: map[int]*textBuffer{}}
	for i, c := range schema.Columns {
		switch c.Type {
		case Text:
			e.texts[i] = textBuffers.Get().(*textBuffer)
		case Category:
			dictionary, err := new(textBuffer).array(Texts(c.Categories))
			if err != nil {
				return nil, err
			}
			e.dictionaries[i] = dictionary
		}
	}
	e.schema = schema.forArrow()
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
		if fields[i] = (arrow.Field{Name: validText(c.Name), Type: arrowTypes[c.Type]}); c.ListOf > 0 {
			fields[i].Type = arrow.FixedSizeListOf(int32(c.ListOf), fields[i].Type)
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

func (e *arrowEncoder) Close() error {
	for _, b := range e.texts {
		textBuffers.Put(b)
	}
	clear(e.texts)
	return e.FileWriter.Close()
}

func sortedPairs(metadata map[string]string) (keys, values []string) {
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		keys, values = append(keys, validText(key)), append(values, validText(metadata[key]))
	}
	return keys, values
}

func (e *arrowEncoder) encode(batch []Values, rows int) (err error) {
	columns := make([]arrow.Array, len(batch))
	for i, v := range batch {
		switch v.kind {
		case Text:
			if columns[i], err = e.texts[i].array(v); err != nil {
				return err
			}
		case Category:
			columns[i] = array.NewDictionaryArray(arrowTypes[Category], wrap(Int32, v.length, raw.Bytes(v.ints)), e.dictionaries[i])
		case Int32:
			columns[i] = wrap(Int32, v.length, raw.Bytes(v.ints))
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

var textBuffers = sync.Pool{New: func() any { return new(textBuffer) }}

func (b *textBuffer) array(v Values) (arrow.Array, error) {
	b.fill(v)
	splitsRune := slices.ContainsFunc(b.offsets, func(at int32) bool { return uint(at) < uint(len(b.bytes)) && !utf8.RuneStart(b.bytes[at]) })
	if splitsRune || !utf8.Valid(b.bytes) { // one check of all the rows is far quicker than one for each
		mended := make([]string, v.length)
		for row := range mended {
			mended[row] = validText(v.text(nil, row))
		}
		b.fill(Texts(mended))
	}
	if len(b.bytes) > math.MaxInt32 {
		return nil, errors.New("a batch has over 2 GiB of text in one column")
	}
	return wrap(Text, v.length, raw.Bytes(b.offsets), b.bytes), nil
}

func (b *textBuffer) fill(v Values) {
	offsets, text := slices.Grow(b.offsets[:0], v.length+1)[:v.length+1], slices.Grow(b.bytes[:0], 8*v.length)
	for row := range v.length {
		text = append(text, v.text(nil, row)...)
		offsets[row+1] = int32(len(text))
	}
	b.offsets, b.bytes = offsets, text
}
