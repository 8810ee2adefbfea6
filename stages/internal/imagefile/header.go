package imagefile

import (
	"bytes"
	"image"

	"example.com/runpipe/internal/netpbm"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/exif"
)

// HeaderBytes of a photograph nearly always reach its size, past an EXIF block and a colour profile.
const HeaderBytes = 256 << 10

// StatedSize returns the size that the start of a file gives, or the zero Size. It is only a hint of what [Decode] gives:
// the rest may be damaged, and only a JPEG's orientation is heeded.
func StatedSize(start []byte) (size stages.Size) {
	defer func() { _ = recover() }() // as in Decode
	if h, err := netpbm.ReadHeader(start); err == nil {
		return stages.Size{Width: h.Width, Height: h.Height}
	}
	config, format, err := image.DecodeConfig(bytes.NewReader(start))
	if err != nil {
		return size
	}
	const firstSideways = 5
	if format == "jpeg" && exif.FromJPEG(start).Int(exif.Orientation, 1) >= firstSideways {
		return stages.Size{Width: config.Height, Height: config.Width}
	}
	return stages.Size{Width: config.Width, Height: config.Height}
}
