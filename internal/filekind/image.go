package filekind

import (
	"bytes"
	"path"
	"strings"

	"example.com/runpipe/internal/netpbm"
)

// ImageFormat names the image format that a file starts in, whether or not any decoder here reads it. It is "" for other files.
func ImageFormat(head []byte) string {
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

// NamedImage reports whether a file's name claims that it is an image.
func NamedImage(name string) bool {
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

// ImageStem returns a name without its suffix, if that is an image's.
func ImageStem(name string) string {
	if NamedImage(name) {
		return strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}
