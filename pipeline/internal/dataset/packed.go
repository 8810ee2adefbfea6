package dataset

import (
	"encoding/binary"
	"errors"

	"example.com/runpipe/stages"
)

// Packed images are their pixels end to end, then for each its width, height and Max, and
// last their count, all as little-endian uint32s. Shards and saved models both use this form.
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

// slot is a packed image without its pixels.
type slot struct {
	offset             int64
	width, height, max uint32
}

func (s slot) image() stages.Gray {
	return stages.Gray{Size: stages.Size{Width: int(s.width), Height: int(s.height)}, Max: int(s.max)}
}

var errBadPacking = errors.New("the packed images are cut short")

// readSlots parses the end of packed images of the given length, through a function that returns their last n bytes.
func readSlots(length int64, tail func(n int64) ([]byte, error)) ([]slot, error) {
	if length < countBytes {
		return nil, errBadPacking
	}
	end, err := tail(countBytes)
	if err != nil {
		return nil, err
	}
	count := int64(binary.LittleEndian.Uint32(end))
	pixelBytes := length - countBytes - count*slotBytes
	if pixelBytes < 0 {
		return nil, errBadPacking
	}
	if end, err = tail(length - pixelBytes); err != nil {
		return nil, err
	}
	slots, offset, u32 := make([]slot, count), int64(0), binary.LittleEndian.Uint32
	for i := range slots {
		b := end[i*slotBytes:]
		slots[i] = slot{offset, u32(b), u32(b[4:]), u32(b[8:])}
		offset += int64(slots[i].image().Bytes())
	}
	if offset != pixelBytes {
		return nil, errBadPacking
	}
	return slots, nil
}

// Unpack returns the images in data, sharing its storage.
func Unpack(data []byte) (stages.ImageList, error) {
	shard, err := inMemory(data)
	if err != nil {
		return nil, err
	}
	images := make(stages.ImageList, len(shard.slots))
	for i := range images {
		if images[i], err = shard.read(i, nil); err != nil {
			return nil, err
		}
	}
	return images, nil
}
