package table

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/zeebo/xxh3"

	"example.com/runpipe/internal/linalg"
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

// widen fills dst from values that take size bytes each.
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

// view returns data as numbers of type T.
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

// digestOf hashes a row in its narrowest type, so that equal values have one digest. It may use *buf.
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
