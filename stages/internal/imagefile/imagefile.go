// Package imagefile turns the bytes of an image file into upright grey pixels.
//
// The format comes from the content. Colour becomes BT.601 luma, and 16 bits stay 16. Transparent
// pixels are laid over black, so that nothing counts which a viewer hides. Gamma and colour profiles are ignored.
// Of an animation or a file of several pages, the first image is read.
package imagefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"example.com/runpipe/internal/filekind"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/netpbm"
)

// MaxPixels is the most pixels that an image may have.
const MaxPixels = 100_000_000

// maxSide lets a column of bytes be summed in 32 bits.
const maxSide = 1 << 24

// HeadBytes is how much of a file's start [Format] needs.
const HeadBytes = 512

// Format names the image format that a file starts in, whether or not [Decode] reads it. It is "" for other files.
func Format(head []byte) string {
	at := func(offset int, magic string) bool {
		return len(head) >= offset+len(magic) && string(head[offset:offset+len(magic)]) == magic
	}
	switch {
	case netpbm.Is(head):
		return [...]string{"PBM", "PGM", "PPM"}[(head[1]-'1')%3]
	case at(0, "\x89PNG"):
		return "PNG"
	case at(0, "\xff\xd8\xff"):
		return "JPEG"
	case at(0, "GIF87a"), at(0, "GIF89a"):
		return "GIF"
	case at(0, "BM") && at(15, "\x00\x00\x00"): // the high bytes of the header's length
		return "BMP"
	case at(0, "II*\x00"), at(0, "MM\x00*"):
		return "TIFF"
	case at(0, "RIFF") && at(8, "WEBP"):
		return "WebP"
	case at(0, "II+\x00"), at(0, "MM\x00+"):
		return "BigTIFF"
	case at(0, "P7\n") && bytes.Contains(head, []byte("\nWIDTH")): // its header's lines come in any order
		return "PAM"
	case at(4, "ftypavi"):
		return "AVIF"
	case at(4, "ftyphei"), at(4, "ftypmif1"):
		return "HEIC"
	case at(4, "jP  \r\n"), at(0, "\xff\x4f\xff\x51"):
		return "JPEG 2000"
	case at(4, "JXL \r\n"):
		return "JPEG XL"
	case at(0, "\x59\xa6\x6a\x95"):
		return "Sun raster"
	case at(128, "DICM"):
		return "DICOM"
	}
	return ""
}

// Named reports whether a file's name claims that it is an image.
func Named(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".pbm", ".pgm", ".ppm", ".pnm", ".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".gif", ".bmp", ".tif", ".tiff", ".webp",
		".pam", ".avif", ".heic", ".heif", ".jp2", ".jxl", ".ras", ".dcm", ".tga", ".pcx":
		return true
	}
	return false
}

// NamedRaw reports whether a file's name is that of a camera's raw file.
func NamedRaw(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".dng", ".nef", ".nrw", ".cr2", ".cr3", ".crw", ".arw", ".sr2", ".srf", ".orf", ".rw2", ".rwl", ".raf", ".pef", ".srw",
		".3fr", ".fff", ".iiq", ".erf", ".mef", ".mos", ".mrw", ".kdc", ".dcr", ".x3f", ".gpr":
		return true
	}
	return false
}

// Decode returns a file's pixels. Those of a binary PGM of up to 8 bits are a view of data.
func Decode(data []byte) (g stages.Gray, err error) {
	format := Format(data)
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
		return string(u) + " is not supported, as it does not say which value is white; scale the dataset's values to 0..65535, and save PNG copies in a new folder"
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
	return fmt.Errorf("not PNG, JPEG, GIF, BMP, TIFF, WebP or Netpbm: it starts %q; if it is an image, %s", data[:min(len(data), shown)], convertAdvice)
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
