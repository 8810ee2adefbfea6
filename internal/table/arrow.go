package table

import (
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
	fields := make([]arrow.Field, len(schema.Columns))
	for i, c := range schema.Columns {
		fields[i] = arrow.Field{Name: c.Name, Type: arrowTypes[c.Type]}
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
	metadata := arrow.NewMetadata(sortedPairs(schema.Metadata))
	e.schema = arrow.NewSchema(fields, &metadata)
	var err error
	e.FileWriter, err = ipc.NewFileWriter(out, ipc.WithSchema(e.schema))
	return e, err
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

func (e *arrowEncoder) encode(batch []Values) (err error) {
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
		case Bool:
			bits := make([]byte, (v.length+7)/8)
			for row, set := range v.bools {
				bitutil.SetBitTo(bits, row, set)
			}
			columns[i] = wrap(Bool, v.length, bits)
		}
	}
	return e.Write(array.NewRecordBatch(e.schema, columns, int64(batch[0].length)))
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
	offsets, bytes := slices.Grow(b.offsets[:0], v.length+1)[:v.length+1], slices.Grow(b.bytes[:0], 8*v.length)
	for row := range v.length {
		bytes = append(bytes, v.text(nil, row)...)
		offsets[row+1] = int32(len(bytes))
	}
	b.offsets, b.bytes = offsets, bytes
}
