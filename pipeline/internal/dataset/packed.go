package dataset

import (
	"encoding/binary"
	"errors"
	"slices"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

// Packed images are their pixels end to end, then for each its width, height and Max, and
// last their count, all as little-endian uint32s. Saved models use this form.
const (
	countBytes = 4
	slotBytes  = 12
)

// Pack returns the packed form of images.
func Pack(images []stages.Gray) []byte {
	var slots []byte
	for _, image := range images {
		for _, n := range []int{image.Width, image.Height, image.Max} {
			slots = binary.LittleEndian.AppendUint32(slots, uint32(n))
		}
	}
	pixels := slice.Map(images, func(image stages.Gray) []byte { return image.Pix })
	return slices.Concat(append(pixels, binary.LittleEndian.AppendUint32(slots, uint32(len(images))))...)
}

var errBadPacking = errors.New("the packed images are cut short")

// Unpack returns the images in data, sharing its storage.
func Unpack(data []byte) (stages.ImageList, error) {
	if len(data) < countBytes {
		return nil, errBadPacking
	}
	u32 := binary.LittleEndian.Uint32
	count := int64(u32(data[len(data)-countBytes:]))
	pixelBytes := int64(len(data)) - countBytes - count*slotBytes
	if pixelBytes < 0 {
		return nil, errBadPacking
	}
	pixels, slots := data[:pixelBytes], data[pixelBytes:]
	images := make(stages.ImageList, count)
	for i := range images {
		slot := slots[i*slotBytes:]
		image := stages.Gray{Size: stages.Size{Width: int(u32(slot)), Height: int(u32(slot[4:]))}, Max: int(u32(slot[8:]))}
		n := image.Bytes()
		if n < 0 || n > len(pixels) {
			return nil, errBadPacking
		}
		image.Pix, pixels = pixels[:n:n], pixels[n:]
		images[i] = image
	}
	if len(pixels) > 0 {
		return nil, errBadPacking
	}
	return images, nil
}
