package imagefile

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image/png"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func chunk(name string, body []byte) []byte {
	c := slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(body))), []byte(name), body)
	return binary.BigEndian.AppendUint32(c, crc32.ChecksumIEEE(c[4:]))
}

// madePNG is a file's content before it is compressed.
type madePNG struct {
	width, height, depth, colour, interlace byte
	palette, rows                           []byte
}

// file has its stream in two parts. edit may change the stream first.
func (m madePNG) file(edit func(stream []byte) []byte) []byte {
	var packed bytes.Buffer
	z, _ := zlib.NewWriterLevel(&packed, zlib.HuffmanOnly)
	_, _ = z.Write(m.rows)
	z.Close()
	stream := edit(packed.Bytes())
	file := slices.Concat([]byte("\x89PNG\r\n\x1a\n"), chunk("IHDR", []byte{0, 0, 0, m.width, 0, 0, 0, m.height, m.depth, m.colour, 0, 0, m.interlace}))
	if m.palette != nil {
		file = append(file, chunk("PLTE", m.palette)...)
	}
	return slices.Concat(file, chunk("IDAT", stream[:3]), chunk("IDAT", stream[3:]), chunk("IEND", nil))
}

// fill gives the image random rows with random filters. The picture is Adam7's pass for each pixel of a tile.
func (m *madePNG) fill(random *rand.Rand, channels int) {
	tile := []string{"16462646", "77777777", "56565656", "77777777", "36463646", "77777777", "56565656", "77777777"}
	for _, pass := range []byte("1234567")[:1+6*m.interlace] {
		for y := range int(m.height) {
			pixels := 0
			for x := range int(m.width) {
				if m.interlace == 0 || tile[y%8][x%8] == pass {
					pixels++
				}
			}
			if pixels > 0 {
				m.rows = append(append(m.rows, byte(random.IntN(5))), noise(random, (pixels*channels*int(m.depth)+7)/8)...)
			}
		}
	}
}

// noise is often of few values, which brings about ties in Paeth's filter.
func noise(random *rand.Rand, n int) []byte {
	b, values := make([]byte, n), []int{3, 256}[random.IntN(2)]
	for i := range b {
		b[i] = byte(random.IntN(values))
	}
	return b
}

func TestEveryKindOfPNGMatchesTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for colour, kind := range []struct {
		channels int
		depths   []byte
	}{0: {1, []byte{1, 2, 4, 8, 16}}, 2: {3, []byte{8, 16}}, 3: {1, []byte{1, 2, 4, 8}}, 4: {2, []byte{8, 16}}, 6: {4, []byte{8, 16}}} {
		for _, depth := range kind.depths {
			for i := range byte(40) {
				m := madePNG{width: byte(1 + random.IntN(18)), height: byte(1 + random.IntN(18)), depth: depth, colour: byte(colour), interlace: i % 2}
				if colour == 3 {
					m.palette = noise(random, 3+3*random.IntN(1<<depth))
				}
				m.fill(random, kind.channels)
				file := m.file(slices.Clone)
				want, err := png.Decode(bytes.NewReader(file))
				if err != nil {
					t.Fatal(err)
				}
				got, err := Decode(file)
				if diff := cmp.Diff(toGray(want), got); err != nil || diff != "" {
					t.Fatalf("%+v: %v\n%s", m, err, diff)
				}
			}
		}
	}
}

func TestDamagedPNG(t *testing.T) {
	grey := func(rows string) madePNG { return madePNG{width: 2, height: 2, depth: 8, rows: []byte(rows)} }
	good := grey("\x00ab\x00cd")
	for want, file := range map[string][]byte{
		"cut short":        grey("\x00ab\x00c").file(slices.Clone),
		"file is cut":      good.file(func(s []byte) []byte { return s[:len(s)-1] }),
		"more pixels":      grey("\x00ab\x00cde").file(slices.Clone),
		"unknown filter 5": grey("\x00ab\x05cd").file(slices.Clone),
		"invalid checksum": good.file(func(s []byte) []byte { s[len(s)-1]++; return s }),
		"invalid header":   good.file(func(s []byte) []byte { s[0]++; return s }),
		"palette":          madePNG{width: 1, height: 1, depth: 8, colour: 3, rows: []byte{0, 0}}.file(slices.Clone),
		"type 2 of 4 bits": madePNG{width: 1, height: 1, depth: 4, colour: 2}.file(slices.Clone),
		"type 200":         madePNG{width: 1, height: 1, depth: 8, colour: 200}.file(slices.Clone),
		"size is 0x1":      madePNG{height: 1, depth: 8}.file(slices.Clone),
		"text-mode":        bytes.ReplaceAll(good.file(slices.Clone), []byte("\r\n"), []byte("\n")),
	} {
		_, err := Decode(file)
		wantError(t, want, err, "bad PNG", want)
	}
	file := good.file(slices.Clone)
	for i := range file {
		flipped := slices.Clone(file)
		flipped[i] ^= 4
		_, err := Decode(flipped)
		wantError(t, fmt.Sprint("a flipped bit in byte ", i), err, "PNG")
		_, err = Decode(file[:i+1])
		if (err == nil) != (i+1 == len(file)) {
			t.Errorf("the first %d of %d bytes: got %v", i+1, len(file), err)
		}
	}
}
