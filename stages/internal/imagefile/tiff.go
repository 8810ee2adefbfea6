package imagefile

import (
	"errors"
	"io"

	"golang.org/x/image/tiff"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/exif"
)

func decodeTIFF(data []byte) (stages.Gray, error) {
	if isRaw(data) {
		return stages.Gray{}, ErrRaw
	}
	tags := mended(data)
	if variant := tiffVariant(data); variant != "" {
		return stages.Gray{}, variant
	}
	m, err := decodeWith(tags, tiff.DecodeConfig, tiff.Decode)
	if feature, ok := errors.AsType[tiff.UnsupportedError](err); ok {
		err = unsupported("this kind of TIFF (" + string(feature) + ")")
	}
	const fax = 3 // a compression of which the library reads only some forms
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) && tags.Int(exif.Compression, 1) == fax {
		err = unsupported("this Group 3 fax TIFF")
	}
	if err != nil {
		return stages.Gray{}, err
	}
	if meaning := exif.Block(data).Int(exif.ExtraSamples, unstated); meaning == notAlpha || meaning == unstated && isInvisible(m) {
		m = withoutAlpha(m)
	}
	g := toGray(m)
	if isFax(tags) && tags.Int(exif.Photometric, 0) == 1 { // the library takes a fax's 0 for white, whatever this tag says
		for i, v := range g.Pix {
			g.Pix[i] = ^v
		}
	}
	return upright(g, tags), nil
}

// What the tag ExtraSamples can say of a pixel's fourth sample.
const (
	unstated   = -1 // the tag is missing; OpenCV has written alpha so
	notAlpha   = 0
	plainAlpha = 2
)

// isRaw reports whether a TIFF is a camera's raw file, whatever it is called.
func isRaw(file exif.Block) bool {
	const thumbnail, mosaic, linearRaw = 1, 32803, 34892
	photometric := file.Int(exif.Photometric, 1)
	return file.Int(exif.NewSubfileType, 0)&thumbnail != 0 || photometric == mosaic || photometric == linearRaw ||
		len(file) > 10 && string(file[8:11]) == "CR\x02" // Canon's mark
}

// mended returns the file with tags that make the library read it as libtiff does.
func mended(file exif.Block) exif.Block {
	const none, packBits = 1, 32773
	// Only LZW and Deflate use a predictor. The tag often survives a change to another compression.
	compression := file.Int(exif.Compression, none)
	if file.Int(exif.Predictor, none) != none && (compression == none || compression == packBits) {
		file = file.With(exif.Predictor, none)
	}
	// The library reads a fourth sample only as alpha.
	switch meaning := file.Int(exif.ExtraSamples, unstated); {
	case meaning == notAlpha:
		file = file.With(exif.ExtraSamples, plainAlpha)
	case meaning == unstated && file.Int(exif.SamplesPerPixel, 1) == 4:
		file = file.Trading(exif.SamplesPerPixel, exif.ExtraSamples, plainAlpha) // it counts the samples by their depths
	}
	return file
}

func isFax(tags exif.Block) bool {
	compression := tags.Int(exif.Compression, 1)
	return compression == 3 || compression == 4
}

// tiffVariant names the forms that the library misreads, or refuses without a name that a user would know.
func tiffVariant(tags exif.Block) unsupported {
	compression, photometric := tags.Int(exif.Compression, 1), tags.Int(exif.Photometric, 1)
	switch {
	case compression == 6 || compression == 7:
		return "JPEG-compressed TIFF"
	case tags.Int(exif.SampleFormat, 1) != 1:
		return floatTIFF
	case photometric == 5:
		return "CMYK TIFF"
	case photometric == 6:
		return "YCbCr TIFF"
	case photometric <= 1 && tags.Int(exif.SamplesPerPixel, 1) > 1:
		return "grey TIFF with alpha"
	case tags.Int(exif.Planar, 1) == 2 && tags.Int(exif.SamplesPerPixel, 1) > 1:
		return "planar TIFF"
	case tags.Int(exif.FillOrder, 1) == 2 && !isFax(tags):
		return "TIFF with reversed bit order"
	}
	return ""
}
