package dataset

import (
	"encoding/binary"
	"errors"

	"example.com/runpipe/stages"
)

// Packed images are their pixels end to end, then for each its width, height and Max, and
// last their count, all as little-endian uint32s. Saved models use this form.
const (
	countBytes = 4
	slotBytes  = 12
)

// Packer packs images. The zero value is ready to use.
type Packer struct{ pixels, slots []byte }

// Add appends an image. Expected is how many there will be in all, to make room at once.
func (p *Packer) Add(image stages.Gray, expected int) {
	if p.pixels == nil && len(image.Pix) > 0 {
		// One odd, huge picture must not be taken for the size of them all.
		p.pixels = make([]byte, 0, min(expected*(len(image.Pix)+slotBytes)+countBytes, 256<<20))
	}
	p.pixels = append(p.pixels, image.Pix...)
	for _, n := range []int{image.Width, image.Height, image.Max} {
		p.slots = binary.LittleEndian.AppendUint32(p.slots, uint32(n))
	}
}

// Bytes finishes the packing.
func (p *Packer) Bytes() []byte {
	return binary.LittleEndian.AppendUint32(append(p.pixels, p.slots...), uint32(len(p.slots)/slotBytes))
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
