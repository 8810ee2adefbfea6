package load

import (
	"bufio"
	"bytes"
	"image"
	"image/color"

	"example.com/runpipe/internal/filekind"
	"example.com/runpipe/stages/internal/imagefile"
)

// DecodeBytes returns about the most memory that [Decode] takes for a file, the file itself included. It decodes only the header.
func DecodeBytes(data []byte) int64 {
	const greyCopies = 3 // as converted, as turned upright, and as cropped
	format := filekind.ImageFormat(data)
	if format == "PGM" || format == "PPM" { // a sample takes at least a byte
		return greyCopies * int64(len(data))
	}
	config, _, err := image.DecodeConfig(bufio.NewReaderSize(bytes.NewReader(data), 64)) // its own buffer is larger than many images
	pixels := int64(config.Width) * int64(config.Height)
	if err != nil || pixels > imagefile.MaxPixels { // the file will be refused, or is in a plain format
		return greyCopies * int64(len(data))
	}
	decoded, grey := int64(4), int64(1) // bytes for each pixel
	switch config.ColorModel {
	case color.GrayModel:
		decoded = 1
	case color.YCbCrModel:
		decoded = 3
	case color.Gray16Model:
		decoded, grey = 2, 2
	case color.RGBA64Model, color.NRGBA64Model:
		decoded, grey = 8, 2
	}
	const progressiveFrame = "\xff\xc2\x00"
	if format == "JPEG" && bytes.Contains(data, []byte(progressiveFrame)) {
		decoded *= 5 // it also keeps an int32 for each sample until its last scan
	}
	return int64(len(data)) + pixels*(decoded+greyCopies*grey)
}
