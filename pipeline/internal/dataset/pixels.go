package dataset

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
)

// An image's entry is its samples, and then its white as a little-endian uint16.
const whiteBytes = 2

func addPixels(index *store.ImageIndex, id store.Key, image stages.Gray) error {
	var white [whiteBytes]byte
	binary.LittleEndian.PutUint16(white[:], uint16(image.Max))
	return index.Add(id, image.Pix[:image.Bytes()], white[:])
}

// imageIn returns the image in an entry, whose bytes it shares.
func imageIn(entry []byte, size stages.Size) stages.Gray {
	n := len(entry) - whiteBytes
	return stages.Gray{Size: size, Max: int(binary.LittleEndian.Uint16(entry[n:])), Pix: entry[:n:n]}
}

// pixelsAt returns the index for an image at a size. Asking for the size that it has anyway is the same as asking for none.
func (l *loader) pixelsAt(info *load.Info, size stages.Size) *store.ImageIndex {
	if size == info.Native || l.AnySize && l.bySize[size] == nil {
		size = stages.Size{}
	}
	return l.bySize[size]
}

// images opens the pixels of the given files, and decodes again any that the cache has lost.
func (l *loader) images(ctx context.Context, files []int, size stages.Size) (stages.Images, error) {
	pixels, err := l.pixels.Get(ctx, size, func() (*rowEntries, error) {
		r := &rowEntries{lifetime: l.lifetime, ids: slice.Pick(l.ids, files)}
		r.indexes = slice.Map(files, func(file int) *store.ImageIndex { return l.pixelsAt(&l.infos[file], size) })
		if slices.Contains(r.indexes, nil) {
			return nil, fmt.Errorf("the dataset was not opened at the size %v", size)
		}
		r.compute = func(ctx context.Context, rows []int) error {
			l.redecoding.Lock()
			defer l.redecoding.Unlock()
			defer l.reportSteps()
			return l.eachFile(ctx, rows, 0, func(row int, buf *[]byte) error {
				l.decoded[files[row]].Store(true)
				return l.decodeAgain(ctx, files[row], buf, []stages.Size{size})
			})
		}
		return r, r.open(ctx)
	})
	sizeOf := func(int) stages.Size { return size }
	if l.AnySize && l.bySize[size] == nil {
		sizeOf = func(row int) stages.Size { return l.infos[files[row]].Native }
	}
	return &cachedImages{pixels, size, sizeOf}, err
}

// cachedImages is a dataset's rows at one size, in memory or else in the cache's files.
type cachedImages struct {
	pixels *rowEntries
	size   stages.Size
	sizeOf func(row int) stages.Size // differs from size only under Options.AnySize
}

func (c *cachedImages) Len() int          { return len(c.pixels.ids) }
func (c *cachedImages) Size() stages.Size { return c.size }

func (c *cachedImages) Read(row int, buf *[]byte) (stages.Gray, error) {
	data, err := c.pixels.bytes(row, buf)
	if err != nil {
		return stages.Gray{}, err
	}
	return imageIn(data, c.sizeOf(row)), nil
}
