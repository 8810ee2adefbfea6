package imagefile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/gif"
	"io"

	"github.com/jsummers/gobmp"
	"golang.org/x/image/webp"

	"example.com/runpipe/internal/netpbm"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/exif"
)

// decodeWith runs a library's decoder, once the header has shown that the image is within the limit.
// If the decoder fails after it has met the end of the file, the error is io.ErrUnexpectedEOF, whatever the library called it.
func decodeWith(
	data []byte, header func(io.Reader) (image.Config, error), decode func(io.Reader) (image.Image, error),
) (m image.Image, err error) {
	r := &watchedReader{data: bytes.NewReader(data)}
	config, err := header(r)
	if err == nil {
		if err := checkSize(config.Width, config.Height); err != nil {
			return nil, err
		}
		r.data.Reset(data)
		m, err = decode(r)
	}
	if err != nil && r.ranOut {
		return nil, io.ErrUnexpectedEOF
	}
	return m, err
}

// watchedReader notes any attempt to read past the end.
type watchedReader struct {
	data   *bytes.Reader
	ranOut bool
}

func (w *watchedReader) Read(p []byte) (int, error) { return w.watch(w.data.Read(p)) }

func (w *watchedReader) ReadAt(p []byte, offset int64) (int, error) {
	return w.watch(w.data.ReadAt(p, offset))
}

func (w *watchedReader) watch(n int, err error) (int, error) {
	w.ranOut = w.ranOut || err != nil
	return n, err
}

func decodeNetpbm(data []byte) (stages.Gray, error) {
	h, err := netpbm.ReadHeader(data)
	if err != nil {
		return stages.Gray{}, err
	}
	if err := checkSize(h.Width, h.Height); err != nil {
		return stages.Gray{}, err
	}
	pix, err := h.Samples(data)
	stored := stages.Gray{Size: stages.Size{Width: h.Width, Height: h.Height}, Max: h.Max, Pix: pix}
	if err != nil || h.Channels == 1 {
		return stored, err
	}
	gain := max(1, 255/h.Max) // luma lies between the levels of a shallow file
	g := stages.NewGray(stored.Size, gain*h.Max)
	for i := range g.Pixels() {
		g.SetSample(i, luma(gain*stored.Sample(3*i), gain*stored.Sample(3*i+1), gain*stored.Sample(3*i+2)))
	}
	return g, nil
}

func decodeWebP(data []byte) (stages.Gray, error) {
	const flagsAt, animated = 20, 2
	if len(data) > flagsAt && string(data[12:16]) == "VP8X" && data[flagsAt]&animated != 0 {
		return stages.Gray{}, unsupported("animated WebP")
	}
	m, err := decodeWith(data, webp.DecodeConfig, webp.Decode)
	if err != nil {
		return stages.Gray{}, err
	}
	g := toGray(m)
	switch m.(type) {
	case *image.YCbCr, *image.NYCbCrA: // lossy WebP is a video frame: black is 16 and white 235
		for i, y := range g.Pix {
			g.Pix[i] = byte((min(max(int(y)-16, 0), 219)*255 + 219/2) / 219)
		}
	}
	if m, ok := m.(*image.NYCbCrA); ok {
		for i, alpha := range fromPlane(g.Size, m.A, m.AStride).Pix {
			g.Pix[i] = byte(overBlack(int(g.Pix[i]), int(alpha), 255))
		}
	}
	return upright(g, exif.FromWebP(data)), nil
}

func decodeGIF(data []byte) (stages.Gray, error) {
	m, err := decodeWith(data, gif.DecodeConfig, gif.Decode)
	if err != nil {
		return stages.Gray{}, err
	}
	// A frame may cover only a part of the canvas, whose rest is transparent.
	frame, corner := toGray(m), m.Bounds().Min
	width, height := binary.LittleEndian.Uint16(data[6:]), binary.LittleEndian.Uint16(data[8:])
	canvas := stages.NewGray(stages.Size{Width: int(width), Height: int(height)}, 255)
	for y := range frame.Height {
		copy(canvas.Pix[(corner.Y+y)*canvas.Width+corner.X:], frame.Pix[y*frame.Width:][:frame.Width])
	}
	return canvas, nil
}

// decodeBMP does not use x/image, which lacks the run-length form that ImageMagick writes for grey images.
func decodeBMP(data []byte) (stages.Gray, error) {
	m, err := decodeWith(data, gobmp.DecodeConfig, func(r io.Reader) (image.Image, error) {
		return gobmp.Decode(io.MultiReader(r, noEnd{}))
	})
	if feature, ok := errors.AsType[gobmp.UnsupportedError](err); ok {
		err = unsupported("this kind of BMP (" + string(feature) + ")")
	}
	if err != nil {
		return stages.Gray{}, err
	}
	if isInvisible(m) { // browsers show such a file too
		m = withoutAlpha(m)
	}
	return toGray(m), nil
}

// noEnd makes it an error to read past a file's end, where the BMP library would leave the remaining rows blank.
type noEnd struct{}

func (noEnd) Read([]byte) (int, error) { return 0, io.ErrUnexpectedEOF }
