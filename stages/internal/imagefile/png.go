package imagefile

import (
	"image/png"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/exif"
)

func decodePNG(data []byte) (stages.Gray, error) {
	m, err := decodeWith(data, png.DecodeConfig, png.Decode)
	if err != nil {
		return stages.Gray{}, err
	}
	return upright(toGray(m), exif.FromPNG(data)), nil
}
