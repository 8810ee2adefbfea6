package load

import (
	"bytes"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"runtime"
	"testing"
)

func TestDecodeBytesBoundsWhatDecodingAllocates(t *testing.T) {
	frame := image.Rect(0, 0, 800, 600)
	asJPEG := func(w io.Writer, m image.Image) error { return jpeg.Encode(w, m, nil) }
	for name, c := range map[string]struct {
		picture image.Image
		encode  func(io.Writer, image.Image) error
	}{
		"grey JPEG": {image.NewGray(frame), asJPEG}, "colour JPEG": {image.NewRGBA(frame), asJPEG},
		"grey PNG": {image.NewGray(frame), png.Encode}, "deep colour PNG": {image.NewNRGBA64(frame), png.Encode},
	} {
		var file bytes.Buffer
		if err := c.encode(&file, c.picture); err != nil {
			t.Fatal(err)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, info := Decode(file.Bytes(), nil)
		runtime.ReadMemStats(&after)
		used, bound := int64(after.TotalAlloc-before.TotalAlloc), DecodeBytes(file.Bytes())
		if info.Problem != "" || used > bound || bound > 5*used {
			t.Errorf("%s: it took %d bytes, and the bound is %d. %s", name, used, bound, info.Problem)
		}
	}
}
