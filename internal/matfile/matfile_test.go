package matfile

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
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
	return b.element(matrixType, b.element(Uint32, []uint32{class, 0}), b.element(Int32, dims), b.element(Int8, []byte(name)),
		slices.Concat(contents...))
}

func (b builder) compressed(element []byte) []byte {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = w.Write(element)
	_ = w.Close()
	return append(b.order.AppendUint32(b.order.AppendUint32(nil, uint32(compressedType)), uint32(packed.Len())), packed.Bytes()...)
}

func (b builder) file(elements ...[]byte) []byte {
	header := b.order.AppendUint16(fmt.Appendf(nil, "%-124s", "MATLAB 5.0"), 0x100)
	return append(b.order.AppendUint16(header, 'M'<<8|'I'), slices.Concat(elements...)...)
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
	const want = `fea[2 2][-300 2 3 4][] gnd[2 1][7 200][] names[2 3][]["ann" "bo"] s.who[1 2][]["李😀" "0.5"] ` +
		`z[1 1][][]complex; save its real part `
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

func TestDamageRefusesTheFile(t *testing.T) {
	b := builder{binary.LittleEndian}
	plain := b.matrix("x", doubleClass, []int32{100, 100}, b.element(Uint8, make([]byte, 1e4)))
	packed := b.file(b.compressed(plain))
	flipped := slices.Clone(packed)
	flipped[len(flipped)-1] ^= 1
	cutInside := b.file(b.element(compressedType, packed[136:len(packed)-9]))
	for i, data := range [][]byte{
		flipped, packed[:len(packed)-9], cutInside, b.file(plain[:len(plain)-8]), b.file(b.element(Int8, plain)),
	} {
		if _, err := Read(data, 1e7); !errors.Is(err, errDamaged) {
			t.Errorf("file %d: got error %v", i, err)
		}
	}
}

func TestOneVariableDoesNotStopTheNext(t *testing.T) {
	b := builder{binary.LittleEndian}
	overstated := func(element []byte) []byte { // as Octave writes ['a';'b';'c']
		element[4] += 4
		return element
	}
	letters := func(name string) []byte {
		return overstated(b.matrix(name, charClass, []int32{3, 1}, b.element(utf8Type, []byte("abc"))))
	}
	const tooLarge, unreadable = "more than the limit", "cannot be read"
	for i, c := range []struct {
		element []byte
		want    string
	}{
		{letters("x"), "[a b c]"},
		{overstated(b.matrix("x", cellClass, []int32{1, 1}, letters(""))), unreadable},
		{b.matrix("x", doubleClass, []int32{2000, 1000}, b.element(Uint8, make([]byte, 2e6))), tooLarge},
		{b.matrix("x", charClass, []int32{1e5, 1}, b.element(Uint8, make([]byte, 1e5))), tooLarge},
		{b.matrix("x", cellClass, []int32{1e5, 1}, bytes.Repeat(b.element(matrixType), 1e5)), tooLarge},
		{b.matrix("x", doubleClass, []int32{1 << 30, 1 << 30, 16}, b.element(Uint8, []byte{1})), unreadable},
		{b.matrix("x", cellClass, []int32{1 << 30, 1 << 30}), unreadable},
	} {
		next := b.matrix("gnd", doubleClass, []int32{1, 1}, b.element(Uint8, []byte{7}))
		v, err := Read(b.file(b.compressed(c.element), b.compressed(next)), 1e6)
		if err != nil || len(v) != 2 || v[0].Name != "x" || v[0].Data != nil || v[1].Number(0) != 7 {
			t.Fatalf("file %d: got %v and error %v", i, v, err)
		}
		if got := fmt.Sprint(v[0].Texts, v[0].Unread); !strings.Contains(got, c.want) {
			t.Errorf("file %d: got %s, want %s", i, got, c.want)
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
