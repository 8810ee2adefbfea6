// Package imagefile turns the bytes of an image file into upright grey pixels.
//
// The format comes from the content. Colour becomes BT.601 luma, and 16 bits stay 16. Transparent
// pixels are laid over black, so that nothing counts which a viewer hides. Gamma and colour profiles are ignored.
// Of an animation or a file of several pages, the first image is read.
package imagefile

import (
	"errors"
	"fmt"
	"io"

	"example.com/runpipe/internal/filekind"
	"example.com/runpipe/stages"
)

// MaxPixels is the most pixels that an image may have.
const MaxPixels = 100_000_000

// maxSide lets a column of bytes be summed in 32 bits.
const maxSide = 1 << 24

// Decode returns a file's pixels. Those of a binary PGM of up to 8 bits are a view of data.
func Decode(data []byte) (g stages.Gray, err error) {
	format := filekind.ImageFormat(data)
	defer func() {
		if fault := recover(); fault != nil { // one damaged file must not end a run over a million
			g, err = stages.Gray{}, fmt.Errorf("bad %s: the decoder failed: %v", format, fault)
		}
	}()
	switch format {
	case "":
		return g, whyNoImage(data)
	case "PBM", "PGM", "PPM":
		g, err = decodeNetpbm(data)
	case "PNG":
		g, err = decodePNG(data)
	case "JPEG":
		g, err = decodeJPEG(data)
	case "GIF":
		g, err = decodeGIF(data)
	case "BMP":
		g, err = decodeBMP(data)
	case "TIFF":
		g, err = decodeTIFF(data)
	case "WebP":
		g, err = decodeWebP(data)
	default:
		return g, unsupported(format)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the file is cut short; download or copy it again")
	}
	if _, ok := errors.AsType[unsupported](err); err != nil && !ok && !errors.Is(err, ErrRaw) {
		err = fmt.Errorf("bad %s: %w", format, err)
	}
	return g, err
}

// ErrRaw is the error for a camera's raw file. Most are TIFFs whose first picture is only a thumbnail.
var ErrRaw = errors.New("a camera's raw file, which is not a finished picture; export a JPEG or PNG of it from a photo program")

// unsupported names a valid kind of file that no decoder here reads.
type unsupported string

// floatTIFF has no white, and ImageMagick would take it for 1.
const floatTIFF unsupported = "TIFF with signed or floating-point samples"

func (u unsupported) Error() string {
	if u == floatTIFF {
		return string(u) + " is not supported, as it does not say which value is white; " +
			"scale the dataset's values to 0..65535, and save PNG copies in a new folder"
	}
	return string(u) + " is not supported; " + convertAdvice
}

// convertAdvice writes a new file, so that a conversion that goes wrong loses nothing.
const convertAdvice = "make a PNG copy in a new folder, as with ImageMagick's convert 'FILE[0]' -auto-orient NEW.png"

func whyNoImage(data []byte) error {
	const shown = 24
	if len(data) == 0 {
		return errors.New("the file is empty")
	}
	if kind := filekind.Of(data); kind != filekind.Other {
		return kind.Refusal("an image")
	}
	return fmt.Errorf("not PNG, JPEG, GIF, BMP, TIFF, WebP or Netpbm: it starts %q; if it is an image, %s",
		data[:min(len(data), shown)], convertAdvice)
}

func checkSize(width, height int) error {
	switch {
	case min(width, height) < 1 || max(width, height) > maxSide:
		return fmt.Errorf("its size is %dx%d", width, height)
	case width > MaxPixels/height:
		return fmt.Errorf("its size of %dx%d is past the limit of %d megapixels", width, height, MaxPixels/1_000_000)
	}
	return nil
}
