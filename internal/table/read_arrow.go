package table

import (
	"bytes"
	"context"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"example.com/runpipe/internal/slice"
)

// openArrow reads Arrow's file and stream formats. Unless they are compressed, the arrays are views of the mapped file.
// Each field of a struct counts as a column, called struct.field.
func openArrow(p *part, o ReadOptions) error {
	split := streamMessages
	if bytes.HasPrefix(p.data, ipc.Magic) {
		split = fileMessages
	}
	messages := split(p.data)
	checkCounts(messages)
	for _, m := range messages {
		p.rows += m.rows()
	}
	if err := checkSize(int64(p.rows), 0); err != nil {
		return err
	}
	start := func() (*ipc.Reader, *messageReader, error) {
		m := &messageReader{part: p, left: messages, options: o, allocator: p.allocator()}
		r, err := ipc.NewReaderFromMessageReader(m, ipc.WithAllocator(m.allocator), ipc.WithEnsureNativeEndian(true))
		return r, m, err
	}
	r, _, err := start()
	if err != nil {
		return damaged(err)
	}
	p.metadata = r.Schema().Metadata().ToMap()
	for _, field := range r.Schema().Fields() {
		if inner, ok := field.Type.(*arrow.StructType); ok {
			for _, member := range inner.Fields() {
				p.fields = append(p.fields, arrow.Field{Name: field.Name + "." + member.Name, Type: member.Type})
			}
		} else {
			p.fields = append(p.fields, field)
		}
	}
	p.scan = func(_ context.Context, columns []int, visit func([]arrow.Array) error) error {
		r, m, err := start()
		if err != nil {
			return damaged(err)
		}
		defer m.Release()
		for r.Next() {
			batch := r.RecordBatch()
			if err := checkSize(batch.NumRows(), 0); err != nil {
				return err
			}
			whole, rows := slice.Pick(spreadStructs(batch.Columns()), columns), batch.NumRows()
			step := max(1, rows*bandBytes/max(m.batchBytes, 1))
			for top := int64(0); top < rows; top += step {
				band := whole
				if step < rows {
					bottom := min(top+step, rows)
					band = slice.Map(whole, func(column arrow.Array) arrow.Array { return array.NewSlice(column, top, bottom) })
				}
				if err := visit(band); err != nil {
					return err
				}
				p.forget()
				forget(m.unpacked)
			}
		}
		if r.Err() != nil && m.err == nil {
			return damaged(r.Err())
		}
		return m.err
	}
	return nil
}

func spreadStructs(columns []arrow.Array) (spread []arrow.Array) {
	for _, column := range columns {
		if inner, ok := column.(*array.Struct); ok {
			for i := range inner.NumField() {
				spread = append(spread, memberOf(inner, i))
			}
		} else {
			spread = append(spread, column)
		}
	}
	return spread
}

// memberOf returns a field of a struct, with a null wherever the whole struct is null. Writers leave a 0 there, or anything else.
func memberOf(whole *array.Struct, i int) arrow.Array {
	member := whole.Field(i)
	if t := member.DataType(); whole.NullN() == 0 || !isPlain(t) && !isList(t) && !isBinary(t) {
		return member
	}
	data := member.Data()
	buffers, first := slices.Clone(data.Buffers()), data.Offset()
	buffers[0] = memory.NewBufferBytes(packBits(first+data.Len(), func(at int) bool {
		return at >= first && whole.IsValid(at-first) && member.IsValid(at-first)
	}))
	masked := array.NewData(data.DataType(), data.Len(), buffers, data.Children(), array.UnknownNullCount, first)
	if dictionary, ok := member.(*array.Dictionary); ok {
		masked.SetDictionary(dictionary.Dictionary().Data())
	}
	return array.MakeFromData(masked)
}

// messageReader hands the library messages that lie in the mapped file. The library's own readers would copy each one.
type messageReader struct {
	part      *part
	left      []message
	options   ReadOptions
	allocator cautiousAllocator

	batchBytes int64  // in the last message, once it is unpacked
	unpacked   []byte // the last message's body, if it was unpacked to a scratch file
	err        error  // of unpacking
}

func (r *messageReader) Message() (*ipc.Message, error) {
	if len(r.left) == 0 {
		return nil, io.EOF
	}
	m := r.left[0]
	r.left = r.left[1:]
	r.Release()
	r.batchBytes = m.unpackedSize()
	if m.isCompressedBatch() && r.options.Memory > 0 && r.batchBytes > max(r.options.Memory/2, bandBytes) {
		r.allocator.checked(int(r.batchBytes))
		if m, r.err = m.unpackToFile(r.options.Scratch, r.part.forget); r.err != nil {
			return nil, r.err
		}
		r.unpacked = m.body
	}
	return ipc.NewMessage(memory.NewBufferBytes(m.metadata), memory.NewBufferBytes(m.body)), nil
}

func (*messageReader) Retain() {}

func (r *messageReader) Release() {
	unmap(r.unpacked)
	r.unpacked = nil
}
