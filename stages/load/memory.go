package load

import (
	"bufio"
	"bytes"
	"image"
	"image/color"

	"example.com/runpipe/internal/filekind"
	"example.com/runpipe/stages/internal/imagefile"
)

// DecodeBytes returns about the most memory that [Decode] takes for a file, the file itself included. It reads only the header.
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
	decodedBytes := pixels * decoded
	if format == "JPEG" {
		decodedBytes = max(jpegBytes(data, config), pixels)
	}
	return int64(len(data)) + decodedBytes + pixels*greyCopies*grey
}

// jpegBytes returns the memory of a JPEG's samples, of which its colour planes mostly have a quarter as many as there are pixels.
// It finds the frame's header by its content: a marker, a length, 8 bits, the height and the width, and then the planes.
func jpegBytes(data []byte, config image.Config) int64 {
	const progressive, mostPlanes = 0xc2, 4
	pixels := int64(config.Width) * int64(config.Height)
	frame := []byte{8, byte(config.Height >> 8), byte(config.Height), byte(config.Width >> 8), byte(config.Width)}
	before, after, found := bytes.Cut(data, frame)
	if !found || len(before) < 4 || before[len(before)-4] != 0xff || len(after) == 0 || len(after) <= 3*int(after[0]) {
		return pixels * mostPlanes * 5
	}
	blocks, most := int64(0), int64(1)
	for plane := range int(after[0]) {
		sampling := int64(after[2+3*plane]) // how many blocks it has across, and down
		blocks, most = blocks+(sampling>>4)*(sampling&15), max(most, (sampling>>4)*(sampling&15))
	}
	if before[len(before)-3] == progressive { // it also keeps an int32 for each sample until its last scan
		blocks *= 5
	}
	return pixels * blocks / most
}
