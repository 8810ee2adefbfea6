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
	"github.com/zeebo/xxh3"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/raw"
	"example.com/runpipe/internal/slice"
)

// Rows is a table's features, the same count in each row. All but the flawed rows are finite. They are never held wider than
// the file has them or than they need, as bytes, float32s or float64s. Many goroutines may read them at once.
type Rows struct {
	width  int
	places []place // by row
}

// place is where a row is, and what it holds.
type place struct {
	block  *block
	row    int // in the block
	digest [16]byte
}

// block is consecutive rows, one after another.
type block struct {
	extent
	size int // of a value: 1 for a byte, 4 for a float32, 8 for a float64
}

// Shape returns the number of rows and of values in each.
func (r *Rows) Shape() (rows, cols int) { return len(r.places), r.width }

// Pick returns a view whose row i is row rows[i] of r.
func (r *Rows) Pick(rows []int) *Rows { return &Rows{r.width, slice.Pick(r.places, rows)} }

// Digest identifies a row's values, whatever the format and the type in which they were stored.
func (r *Rows) Digest(row int) [16]byte { return r.places[row].digest }

// Zeros returns the rows whose every value is zero.
func (r *Rows) Zeros() []int {
	zeros := digestOf(make([]byte, r.width), 1, nil)
	return slice.Where(r.places, func(at place) bool { return at.digest == zeros })
}

// heldBytes returns the memory that the rows take.
func (r *Rows) heldBytes() (bytes int64) {
	for _, at := range r.places {
		if at.block != nil && at.block.file == nil {
			bytes += int64(at.block.size * r.width)
		}
	}
	return bytes
}

var rowBuffers = sync.Pool{New: func() any { return new([]byte) }}

// ReadRow fills dst with a row's values from column first on.
func (r *Rows) ReadRow(row, first int, dst []float64) error {
	at := r.places[row]
	var buf *[]byte
	if at.block.file != nil {
		buf = rowBuffers.Get().(*[]byte)
		defer rowBuffers.Put(buf)
	}
	data, err := at.block.read((at.row*r.width+first)*at.block.size, len(dst)*at.block.size, buf)
	widen(dst, data, at.block.size)
	return err
}

func widen(dst []float64, data []byte, size int) {
	switch size {
	case 1:
		convert(dst, data)
	case 4:
		linalg.Widen(dst, view[float32](data))
	default:
		copy(raw.Bytes(dst), data)
	}
}

func view[T raw.Number](data []byte) []T {
	values, _ := raw.Take[T](data, len(data)/int(unsafe.Sizeof(T(0))))
	return values
}

// narrow returns values in the smallest type that holds them all exactly, and its size. It may use *buf.
func narrow[T float32 | float64](values []T, buf *[]byte) (data []byte, size int) {
	switch size = int(unsafe.Sizeof(T(0))); {
	case !slices.ContainsFunc(values, func(v T) bool { return T(uint8(v)) != v }):
		data, size = resize(buf, len(values)), 1
		convert(data, values)
	case size == 8 && !slices.ContainsFunc(values, func(v T) bool { return T(float32(v)) != v }):
		data, size = resize(buf, 4*len(values)), 4
		convert(view[float32](data), values)
	default:
		data = raw.Bytes(values)
	}
	return data, size
}

func digestOf(row []byte, size int, buf *[]byte) [16]byte {
	switch size {
	case 4:
		row, _ = narrow(view[float32](row), buf)
	case 8:
		row, _ = narrow(view[float64](row), buf)
	}
	return xxh3.Hash128(row).Bytes()
}

// allFinite tests eight bytes at a time. A float is NaN or infinite if its exponent is all ones,
// and then adding 1 to the exponent carries into the place of the sign.
func allFinite(data []byte, size int) bool {
	var exponents, ones, signs uint64 = 0x7ff << 52, 1 << 52, 1 << 63
	switch size {
	case 1:
		return true
	case 4:
		exponents, ones, signs = 0xff<<55|0xff<<23, 1<<55|1<<23, 1<<63|1<<31
	}
	var a, b uint64
	for ; len(data) >= 32; data = data[32:] {
		a |= (le.Uint64(data)&exponents + ones) | (le.Uint64(data[8:])&exponents + ones)
		b |= (le.Uint64(data[16:])&exponents + ones) | (le.Uint64(data[24:])&exponents + ones)
	}
	var tail [32]byte
	copy(tail[:], data)
	for word := range slices.Chunk(tail[:], 8) {
		a |= le.Uint64(word)&exponents + ones
	}
	return (a|b)&signs == 0
}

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
	if size = map[arrow.Type]int{arrow.UINT8: 1, arrow.FLOAT32: 4, arrow.FLOAT64: 8}[values.DataType().ID()]; size == 0 {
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
