package imagefile

import (
	"bytes"
	"errors"
	"image/jpeg"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/exif"
)

func decodeJPEG(data []byte) (stages.Gray, error) {
	m, err := decodeWith(data, jpeg.DecodeConfig, jpeg.Decode)
	if feature, ok := errors.AsType[jpeg.UnsupportedError](err); ok {
		if feature == "unknown marker" {
			feature = "arithmetic or lossless coding"
		}
		err = unsupported("this kind of JPEG (" + string(feature) + ")")
	}
	// The library miscounts the restart interval in a progressive file whose colour is subsampled.
	const progressive, restartInterval = "\xff\xc2\x00\x11", "\xff\xdd\x00\x04"
	if errors.Is(err, jpeg.FormatError("missing 0xff00 sequence")) &&
		bytes.Contains(data, []byte(progressive)) && bytes.Contains(data, []byte(restartInterval)) {
		err = unsupported("progressive colour JPEG with restart markers")
	}
	if errors.Is(err, jpeg.FormatError("uninitialized Huffman table")) {
		err = unsupported("JPEG without Huffman tables (a frame of Motion JPEG)")
	}
	const quantizationTable = "\xff\xdb"
	if err == nil && !bytes.Contains(data, []byte(quantizationTable)) { // the library would give a flat grey
		err = errors.New("it has no quantization table")
	}
	if err != nil {
		return stages.Gray{}, err
	}
	return upright(toGray(m), exif.FromJPEG(data)), nil
}
