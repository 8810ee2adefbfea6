package imagefile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/gif"
	"io"
	"slices"

	"github.com/jsummers/gobmp"
	"golang.org/x/image/webp"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/exif"
	"example.com/runpipe/stages/internal/netpbm"
)

// decodeWith runs a library's decoder, once the header has shown that the image is within the limit.
func decodeWith(data []byte, header func(io.Reader) (image.Config, error), decode func(io.Reader) (image.Image, error)) (image.Image, error) {
	r := bytes.NewReader(data)
	config, err := header(r)
	if err != nil {
		return nil, err
	}
	if err := checkSize(config.Width, config.Height); err != nil {
		return nil, err
	}
	r.Reset(data)
	return decode(r)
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
	return upright(g, exif.FromWebP(data)), nil
}

func decodeGIF(data []byte) (stages.Gray, error) {
	m, err := decodeWith(opaqueGIF(data), gif.DecodeConfig, gif.Decode)
	if err != nil {
		return stages.Gray{}, err
	}
	// A frame may cover only a part of the canvas.
	frame := m.(*image.Paletted)
	width, height := binary.LittleEndian.Uint16(data[6:]), binary.LittleEndian.Uint16(data[8:])
	canvas := image.NewPaletted(image.Rect(0, 0, int(width), int(height)), frame.Palette)
	for y := range frame.Rect.Dy() {
		copy(canvas.Pix[canvas.PixOffset(frame.Rect.Min.X, frame.Rect.Min.Y+y):], frame.Pix[y*frame.Stride:][:frame.Rect.Dx()])
	}
	return toGray(canvas), nil
}

// opaqueGIF returns a copy of the file whose first frame has no transparent colour, which image/gif would make black.
func opaqueGIF(data []byte) []byte {
	const flagsAt, paletteAt, extension, graphicControl = 10, 13, 0x21, 0xf9
	data = slices.Clone(data)
	at := paletteAt
	if len(data) > flagsAt && data[flagsAt]&0x80 != 0 {
		at += 3 << (data[flagsAt]&7 + 1)
	}
	for ; at+3 < len(data) && data[at] == extension; at++ {
		if data[at+1] == graphicControl {
			data[at+3] &^= 1
		}
		for at += 2; at < len(data) && data[at] != 0; { // blocks, each led by its length
			at += 1 + int(data[at])
		}
	}
	return data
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
	return toGray(m), nil
}

// noEnd makes it an error to read past a file's end, where the BMP library would leave the remaining rows blank.
type noEnd struct{}

func (noEnd) Read([]byte) (int, error) { return 0, io.ErrUnexpectedEOF }
