package table

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
)

// rowsBuilder gathers the features of a table's parts, a band at a time.
type rowsBuilder struct {
	Rows
	keeper *keeper

	mu    sync.Mutex
	flaws map[int]string // by row
}

// blockValues is about how many values a block holds: few enough to stay in a core's cache while they are checked.
const blockValues = 1 << 17

// blockScratch is one worker's memory.
type blockScratch struct {
	values, columns []float64
	bytes, row      []byte
}

var blockScratches = sync.Pool{New: func() any { return new(blockScratch) }}

// span is consecutive rows of a band that all have features.
type span struct {
	rows, top int // top is where it starts in its part
	names     []string
	columns   []arrow.Array // of numbers, or nil
	values    arrow.Array   // of a column of lists, whose numbers follow each other from start on
	start     int
}

// add appends a band's features, which are one column of lists or many of numbers. The band starts at row top of p.
func (b *rowsBuilder) add(ctx context.Context, p *part, top int, names []string, band []arrow.Array) error {
	if !isList(band[0].DataType()) {
		b.width = len(band)
		return b.addSpan(ctx, p, span{rows: band[0].Len(), top: top, names: names, columns: band})
	}
	var s span
	for row := range band[0].Len() {
		values, start, end := listAt(band[0], row)
		b.width = cmp.Or(b.width, end-start)
		switch {
		case start == end:
			if err := b.addSpan(ctx, p, s); err != nil {
				return err
			}
			s = span{}
			b.addFlaw(len(b.places), cellPlace(top+row, names[0])+": the list is null or empty")
			b.places = append(b.places, place{})
		case end-start != b.width:
			return fmt.Errorf("%s: the list has %d numbers and those before it %d; all need one length",
				cellPlace(top+row, names[0]), end-start, b.width)
		case s.rows == 0:
			s = span{rows: 1, top: top + row, names: names, values: values, start: start}
		default:
			s.rows++
		}
	}
	return b.addSpan(ctx, p, s)
}

func (b *rowsBuilder) addFlaw(row int, reason string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.flaws[row] = reason
}

func (b *rowsBuilder) addSpan(ctx context.Context, p *part, s span) error {
	first, width := len(b.places), b.width
	if err := checkSize(int64(first+s.rows), int64(width)); err != nil || s.rows == 0 {
		return err
	}
	b.places = append(b.places, make([]place, s.rows)...)
	offset, size := b.locate(p, s.values, s.start)
	return parallel.Ranges(ctx, s.rows, max(blockValues/width, 16), func(lo, hi int) error {
		scratch := blockScratches.Get().(*blockScratch)
		defer blockScratches.Put(scratch)
		return survive(func() (err error) {
			made := &block{size: size}
			var data []byte
			if size > 0 {
				data, made.extent, err = b.readVerbatim(offset+int64(lo*width*size), (hi-lo)*width*size, scratch)
			} else {
				data, made.size = narrow(scratch.gather(s, lo, hi, width), &scratch.bytes)
				made.extent, err = b.keeper.keep(data)
			}
			if err != nil {
				return err
			}
			isFinite, rowBytes := allFinite(data, made.size), width*made.size
			for row := lo; row < hi; row++ {
				values := data[(row-lo)*rowBytes:][:rowBytes]
				b.places[first+row] = place{made, row - lo, digestOf(values, made.size, &scratch.row)}
				if !isFinite && !allFinite(values, made.size) {
					b.addFlaw(first+row, s.whyNotFinite(row, width))
				}
			}
			return nil
		})
	})
}

// whyNotFinite names the first cell of a row that is no finite number.
func (s span) whyNotFinite(row, width int) string {
	column := 0
	if s.columns != nil {
		column = slices.IndexFunc(new(blockScratch).gather(s, row, row+1, width), func(v float64) bool { return math.IsNaN(v - v) })
		if a := s.columns[column]; a.DataType().ID() == arrow.STRING && textAt(a, row) != "" {
			return fmt.Sprintf("%s: it holds %.40q, which is no finite number", cellPlace(s.top+row, s.names[column]), textAt(a, row))
		}
	}
	return cellPlace(s.top+row, s.names[column]) + ": a feature is null, NaN or infinite"
}

// locate returns where in the user's file the values from start on lie, and the size of each, if they
// can be used as they are there. Otherwise the size is 0.
func (b *rowsBuilder) locate(p *part, values arrow.Array, start int) (offset int64, size int) {
	if b.keeper.original == nil || values == nil || values.NullN() > 0 {
		return 0, 0
	}
	size = map[arrow.Type]int{arrow.UINT8: 1, arrow.FLOAT32: 4, arrow.FLOAT64: 8}[values.DataType().ID()]
	if size == 0 {
		return 0, 0
	}
	data := values.Data().Buffers()[1].Bytes()[(values.Data().Offset()+start)*size:]
	at := uintptr(unsafe.Pointer(&data[0])) - uintptr(unsafe.Pointer(&p.data[0]))
	if at >= uintptr(len(p.data)) {
		return 0, 0
	}
	return int64(at), size
}

// readVerbatim reads a block straight from the user's file. It is not left mapped, since a file may be rewritten during a run.
func (b *rowsBuilder) readVerbatim(offset int64, length int, s *blockScratch) ([]byte, extent, error) {
	data, isKept := b.keeper.room(length, &s.bytes)
	_, err := b.keeper.original.ReadAt(data, offset)
	if isKept {
		return data, extent{data: data}, err
	}
	return data, extent{file: b.keeper.original, offset: offset}, err
}

// gather returns rows lo to hi of a span.
func (s *blockScratch) gather(from span, lo, hi, width int) []float64 {
	rows := resize(&s.values, (hi-lo)*width)
	if from.values != nil {
		readNumbers(rows, from.values, from.start+lo*width)
		return rows
	}
	readColumns(linalg.Wrap(hi-lo, width, rows), from.columns, lo, &s.columns)
	return rows
}

// readColumns fills dst with the rows of some columns of numbers, from the given row on.
func readColumns(dst linalg.Matrix, columns []arrow.Array, from int, scratch *[]float64) {
	transposed := linalg.Wrap(dst.Cols, dst.Rows, resize(scratch, dst.Cols*dst.Rows))
	for j, column := range columns {
		readNumbers(transposed.Row(j), column, from)
	}
	transposed.TransposeInto(dst)
}
