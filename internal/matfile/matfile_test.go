package matfile

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

// builder writes elements in one byte order. SciPy's own files are tested in internal/table and internal/e2e.
type builder struct{ order binary.AppendByteOrder }

func (b builder) element(kind Type, values ...any) []byte {
	var data []byte
	for _, v := range values {
		data, _ = binary.Append(data, b.order.(binary.ByteOrder), v)
	}
	if len(data) > 0 && len(data) <= 4 {
		return append(b.order.AppendUint32(nil, uint32(len(data))<<16|uint32(kind)), append(data, 0, 0, 0)[:4]...)
	}
	tag := b.order.AppendUint32(b.order.AppendUint32(nil, uint32(kind)), uint32(len(data)))
	return append(append(tag, data...), make([]byte, -len(data)&7)...)
}

func (b builder) matrix(name string, class uint32, dims []int32, contents ...[]byte) []byte {
	return b.element(matrixType, b.element(Uint32, []uint32{class, 0}), b.element(Int32, dims), b.element(Int8, []byte(name)), slices.Concat(contents...))
}

func (b builder) compressed(element []byte) []byte {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = w.Write(element)
	_ = w.Close()
	return append(b.order.AppendUint32(b.order.AppendUint32(nil, uint32(compressedType)), uint32(packed.Len())), packed.Bytes()...)
}

func (b builder) file(elements ...[]byte) []byte {
	return append(b.order.AppendUint16(b.order.AppendUint16(fmt.Appendf(nil, "%-124s", "MATLAB 5.0"), 0x100), 'M'<<8|'I'), slices.Concat(elements...)...)
}

// sample has what MATLAB writes and SciPy does not: doubles stored as small integers, and text as UTF-16.
func (b builder) sample() []byte {
	text := b.matrix("", charClass, []int32{1, 3}, b.element(Uint16, []uint16{'李', 0xd83d, 0xde00}))
	return b.file(
		b.compressed(b.matrix("fea", doubleClass, []int32{2, 2}, b.element(Int16, []int16{-300, 2, 3, 4}))),
		b.matrix("gnd", doubleClass, []int32{2, 1}, b.element(Uint8, []byte{7, 200})),
		b.matrix("names", charClass, []int32{2, 3}, b.element(Uint16, []uint16{'a', 'b', 'n', 'o', 'n', ' '})),
		b.matrix("s", structClass, []int32{1, 1}, b.element(Int32, int32(8)), b.element(Int8, []byte("who\x00\x00\x00\x00\x00")),
			b.matrix("", cellClass, []int32{1, 2}, text, b.matrix("", doubleClass, []int32{1, 1}, b.element(Float64, 0.5)))),
		b.matrix("z", doubleClass|0x800, []int32{1, 1}),
	)
}

func TestBothByteOrders(t *testing.T) {
	const want = `fea[2 2][-300 2 3 4][] gnd[2 1][7 200][] names[2 3][]["ann" "bo"] s.who[1 2][]["李😀" "0.5"] z[1 1][][]complex; save its real part `
	for _, b := range []builder{{binary.LittleEndian}, {binary.BigEndian}} {
		variables, err := Read(b.sample(), math.MaxInt64)
		got := ""
		for _, v := range variables {
			var numbers []float64
			for i := range v.Len() - len(v.Texts) {
				numbers = append(numbers, v.Number(i))
			}
			got += fmt.Sprintf("%s%v%v%q%s ", v.Name, v.Dims, numbers, v.Texts, v.Unread)
		}
		if got != want || err != nil {
			t.Errorf("%v: got %s and error %v, want %s", b.order, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	b := builder{binary.LittleEndian}
	zeros := b.file(b.compressed(b.matrix("x", doubleClass, []int32{1000, 1000}, b.element(Uint8, make([]byte, 1e6)))))
	flipped := slices.Clone(zeros)
	flipped[len(flipped)-1] ^= 1
	for _, c := range []struct {
		data  []byte
		limit int64
		want  string
	}{
		{zeros, 1e5, "more than the limit"},
		{b.file(b.compressed(b.matrix("x", charClass, []int32{1e5, 1}, b.element(Uint8, make([]byte, 1e5))))), 1e6, "more than the limit"},
		{b.file(b.compressed(b.matrix("x", cellClass, []int32{1e5, 1}, bytes.Repeat(b.element(matrixType), 1e5)))), 1e6, "more than the limit"},
		{flipped, 1e7, "damaged"},
		{zeros[:len(zeros)-9], 1e7, "damaged"},
		{b.file(b.matrix("x", doubleClass, []int32{1 << 30, 1 << 30, 16}, b.element(Uint8, []byte{1}))), 1e7, "damaged"},
		{b.file(b.matrix("x", cellClass, []int32{1 << 30, 1 << 30})), 1e7, "damaged"},
	} {
		if _, err := Read(c.data, c.limit); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got error %v, want one with %q", err, c.want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(builder{binary.LittleEndian}.sample())
	f.Add(builder{binary.BigEndian}.sample())
	f.Fuzz(func(t *testing.T, data []byte) {
		variables, _ := Read(data, 1<<20)
		for _, v := range variables {
			count := 1
			for _, length := range v.Dims {
				count *= length
			}
			if v.Data != nil && v.Len() != count {
				t.Errorf("%v holds %d numbers", v.Dims, v.Len())
			}
		}
	})
}
