package imagefile

import (
	"errors"

	"golang.org/x/image/tiff"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/exif"
)

func decodeTIFF(data []byte) (stages.Gray, error) {
	tags := mended(data)
	if variant := tiffVariant(tags); variant != "" {
		return stages.Gray{}, unsupported(variant)
	}
	m, err := decodeWith(tags, tiff.DecodeConfig, tiff.Decode)
	if feature, ok := errors.AsType[tiff.UnsupportedError](err); ok {
		err = unsupported("this kind of TIFF (" + string(feature) + ")")
	}
	if err != nil && tags.Int(exif.Compression, 1) == 3 { // the library reads only some of its forms
		err = unsupported("this Group 3 fax TIFF")
	}
	if err != nil {
		return stages.Gray{}, err
	}
	g := toGray(m)
	if isFax(tags) && tags.Int(exif.Photometric, 0) == 1 { // the library takes a fax's 0 for white, whatever this tag says
		for i, v := range g.Pix {
			g.Pix[i] = ^v
		}
	}
	return upright(g, tags), nil
}

// mended returns the file with tags that make the library read it as libtiff does.
func mended(file exif.Block) exif.Block {
	const none, packBits, plainAlpha = 1, 32773, 2
	// Only LZW and Deflate use a predictor. The tag often survives a change to another compression.
	if compression := file.Int(exif.Compression, none); file.Int(exif.Predictor, none) != none && (compression == none || compression == packBits) {
		file = file.With(exif.Predictor, none)
	}
	if file.Int(exif.ExtraSamples, plainAlpha) == 0 { // a fourth sample of no stated meaning is as well ignored
		file = file.With(exif.ExtraSamples, plainAlpha)
	}
	return file
}

func isFax(tags exif.Block) bool {
	compression := tags.Int(exif.Compression, 1)
	return compression == 3 || compression == 4
}

// tiffVariant names the forms that the library misreads, or refuses without a name that a user would know.
func tiffVariant(tags exif.Block) string {
	compression, photometric := tags.Int(exif.Compression, 1), tags.Int(exif.Photometric, 1)
	switch {
	case compression == 6 || compression == 7:
		return "JPEG-compressed TIFF"
	case tags.Int(exif.SampleFormat, 1) != 1:
		return "TIFF with signed or floating-point samples"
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
