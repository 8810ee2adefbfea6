package imagefile

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/png"
	"math/rand/v2"
	"testing"
)

// greyPNG wraps filtered lines, each of which starts with its filter's number, as a PNG file.
func greyPNG(width, height int, lines []byte, spoil func(packed []byte)) []byte {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = w.Write(lines)
	_ = w.Close()
	spoil(packed.Bytes())
	be := binary.BigEndian
	header := append(be.AppendUint32(be.AppendUint32([]byte("IHDR"), uint32(width)), uint32(height)), 8, 0, 0, 0, 0)
	file := []byte("\x89PNG\r\n\x1a\n")
	for _, chunk := range [][]byte{header, append([]byte("IDAT"), packed.Bytes()...), []byte("IEND")} {
		file = be.AppendUint32(append(be.AppendUint32(file, uint32(len(chunk)-4)), chunk...), crc32.ChecksumIEEE(chunk))
	}
	return file
}

func TestSmallPNGsAreDecodedAsTheLibraryDecodesThem(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for round := range 600 {
		width, height := 1+rng.IntN(20), 1+rng.IntN(9)
		lines := make([]byte, (width+1)*height)
		for i := range lines {
			if lines[i] = byte(rng.IntN([]int{3, 256}[round%2])); i%(width+1) == 0 {
				lines[i] = byte(rng.IntN(5))
			}
		}
		spoil := func([]byte) {}
		switch round % 15 {
		case 0:
			lines[0] = 5
		case 1:
			lines = lines[1:]
		case 2:
			lines = append(lines, 0)
		case 3:
			spoil = func(packed []byte) { packed[rng.IntN(len(packed))] ^= 1 << rng.IntN(8) }
		}
		file := greyPNG(width, height, lines, spoil)
		if round%15 == 4 {
			file[8+rng.IntN(len(file)-8)]++
		}
		got, ok := decodeSmallPNG(file)
		want, err := png.Decode(bytes.NewReader(file))
		if ok != (err == nil) || ok && !bytes.Equal(got.Pix, want.(*image.Gray).Pix) {
			t.Fatalf("round %d: decoded is %t, the library says %v, or the pixels differ", round, ok, err)
		}
	}
}
