package dataset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/stages"
)

// pixelShard is a shard's packed images at one size, in memory or else in an open file.
type pixelShard struct {
	slots []slot
	data  []byte
	file  store.File
}

func inMemory(data []byte) (*pixelShard, error) {
	slots, err := readSlots(int64(len(data)), func(n int64) ([]byte, error) { return data[int64(len(data))-n:], nil })
	return &pixelShard{slots: slots, data: data}, err
}

func inFile(file store.File, length int64) (*pixelShard, error) {
	slots, err := readSlots(length, func(n int64) ([]byte, error) {
		tail := make([]byte, n)
		_, err := file.ReadAt(tail, length-n)
		return tail, err
	})
	return &pixelShard{slots: slots, file: file}, err
}

func (p *pixelShard) read(position int, buf *[]byte) (stages.Gray, error) {
	image, offset := p.slots[position].image(), p.slots[position].offset
	n := image.Bytes()
	if p.file == nil {
		image.Pix = p.data[offset:][:n:n]
		return image, nil
	}
	*buf = slices.Grow((*buf)[:0], n)[:n]
	image.Pix = *buf
	if _, err := p.file.ReadAt(image.Pix, offset); err != nil {
		return image, fmt.Errorf("cannot read pixels from the cache (%w); run the command again to resume", err)
	}
	return image, nil
}

// reserve takes bytes from the allowance for pixels in memory, if it has them.
func (l *loader) reserve(bytes int64) bool {
	if l.allowance.Add(-bytes) >= 0 {
		return true
	}
	l.allowance.Add(bytes)
	return false
}

// worthHolding reserves room for a shard if shards of its size would mostly fit. Holding a small
// part of a large dataset saves little time, and takes memory just when it is short.
func (l *loader) worthHolding(bytes int64) bool {
	return bytes*shardCount/2 <= l.Allowance && l.reserve(bytes)
}

// keep caches freshly decoded pixels, and returns them in memory if there is room.
func (l *loader) keep(key store.Key, packed []byte) (*pixelShard, error) {
	written, length := l.scope.WriteFile(stage, key, store.Pixels, packed), int64(len(packed))
	if l.worthHolding(length) || !written && l.reserve(length) {
		return inMemory(packed)
	}
	if shard, ok := l.fetch(key); ok {
		return shard, nil
	}
	if l.Store.ReadOnly {
		return nil, errors.New("the images are too many to hold within --memory, and this command writes no cache")
	}
	if err := l.Store.Err(); err != nil {
		return nil, fmt.Errorf("the images are too many to hold within --memory, and runpipe %w", err)
	}
	return inMemory(packed) // a gc took the file at once, which is too rare to strain the memory
}

// fetch opens cached pixels.
func (l *loader) fetch(key store.Key) (*pixelShard, bool) {
	length := l.scope.FileSize(key)
	if l.worthHolding(length) {
		data, ok := l.scope.ReadFile(key)
		shard, err := inMemory(data)
		if !ok || err != nil {
			l.allowance.Add(length)
			return nil, false
		}
		return shard, true
	}
	file, ok := l.scope.OpenFile(key)
	if !ok {
		return nil, false
	}
	l.open.add(file)
	shard, err := inFile(file, length)
	return shard, err == nil
}

// images opens the pixels of the given files, and decodes again any shard that the cache has lost.
func (l *loader) images(ctx context.Context, files []int, size stages.Size) (*shardedImages, error) {
	var opened [shardCount]*pixelShard
	err := parallel.For(ctx, shardCount, func(i int) (err error) {
		s := &l.shards[i]
		if len(s.images) == 0 {
			return nil
		}
		key := l.pixelKey(s, size)
		opened[i], err = l.pixels.Get(ctx, key, func() (*pixelShard, error) {
			if shard, ok := l.fetch(key); ok {
				return shard, nil
			}
			l.OnShard(s.key, true)
			_, packed, err := l.decode(ctx, new(reader), s, []stages.Size{size})
			if err != nil {
				return nil, err
			}
			return l.keep(key, packed[0])
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	images := &shardedImages{size: size, rows: make([]shardedRow, len(files))}
	for row, file := range files {
		images.rows[row] = shardedRow{opened[l.places[file].shard], l.places[file].position}
	}
	return images, nil
}

// shardedImages is a dataset's rows, spread over its shards.
type shardedImages struct {
	size stages.Size
	rows []shardedRow
}

type shardedRow struct {
	shard    *pixelShard
	position int
}

func (s *shardedImages) Len() int          { return len(s.rows) }
func (s *shardedImages) Size() stages.Size { return s.size }

func (s *shardedImages) Read(i int, buf *[]byte) (stages.Gray, error) {
	return s.rows[i].shard.read(s.rows[i].position, buf)
}

// fileSet is the cache files that a dataset holds open.
type fileSet struct {
	mu    sync.Mutex
	files []store.File
}

func (s *fileSet) add(file store.File) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files = append(s.files, file)
}

func (s *fileSet) close() {
	for _, file := range s.files {
		file.Close()
	}
}
