package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"example.com/runpipe/internal/parallel"
)

// ImageIndex is one folder of the cache, which holds one kind of entry, such as the pixels at one size, for any number of images.
//
// An entry is found by the image's content, so it serves every dataset that has that image, under any path and label.
// New entries go into new packs, so a run writes only what it has computed. A pack is checked whole on its first use.
// Many goroutines, and many processes, may use one folder at once.
type ImageIndex struct {
	ImageOptions
	index    *index
	writer   packWriter
	mustHold atomic.Bool // see [ImageIndex.HoldNewEntries]

	mu sync.Mutex
	// written has the keys of the packs that are not yet in the index. They wait for Flush, so that
	// what a run finds does not depend on which of its workers was the quicker.
	written map[*pack][]Key
}

// ImageOptions says what an [ImageIndex] holds, and how much memory it may use.
type ImageOptions struct {
	Stage string
	Kind  Kind
	Label string // its settings, for listings

	Images int        // about how many entries are wanted in all
	Buffer int64      // the most bytes that new entries may take while they wait to be written
	Memory *Allowance // for the packs that stay in memory; the others are read from their files
}

// ByImage returns the folder with the given key, which stands for all that an entry depends on besides its image.
func (s *Store) ByImage(key Key, o ImageOptions) *ImageIndex {
	dir := filepath.Join(s.dir, key.String())
	x := &ImageIndex{ImageOptions: o, index: s.newIndex(dir, o.Stage, o.Kind, o.Images), written: map[*pack][]Key{}}
	x.writer.limits, x.writer.write = x.limits, x.write
	return x
}

// Has reports whether there is an entry for the image, and counts that as a use. It does not check the content.
func (x *ImageIndex) Has(image Key) bool { return x.find(image).Found() }

func (x *ImageIndex) find(image Key) ImageEntry {
	p, position := x.index.find(image)
	return ImageEntry{x.index, p, position}
}

// Get returns an image's verified entry, if there is one.
func (x *ImageIndex) Get(image Key) ImageEntry {
	for range 2 { // The second try finds what was saved from a damaged pack.
		e := x.find(image)
		if !e.Found() || x.check(e.pack, 0) {
			return e
		}
	}
	return ImageEntry{}
}

// GetAll is [ImageIndex.Get] for many images. It checks their packs in parallel.
func (x *ImageIndex) GetAll(ctx context.Context, images []Key) ([]ImageEntry, error) {
	entries, isNeeded := make([]ImageEntry, len(images)), map[*pack]bool{}
	var needed []*pack
	var total int64
	for i, image := range images {
		entries[i] = x.find(image)
		if p := entries[i].pack; p != nil && !isNeeded[p] {
			isNeeded[p] = true
			needed = append(needed, p)
			total += p.size(0, p.len())
		}
	}
	err := parallel.For(ctx, len(needed), func(i int) error {
		x.check(needed[i], total)
		return nil
	})
	for i, e := range entries {
		if e.Found() && e.pack.lost.Load() {
			entries[i] = x.Get(images[i])
		}
	}
	return entries, err
}

// check verifies a pack on its first use, holds it in memory if that is allowed, and reports whether it can be read.
// Total is the bytes of all the packs that are wanted with it.
func (x *ImageIndex) check(p *pack, total int64) bool {
	p.checking.Do(func() {
		var err error
		size := p.size(0, p.len())
		switch {
		case p.body != nil: // It has been held since it was made.
		case x.Memory.takePart(size, total):
			p.body, err = p.read(0, p.len(), nil)
			p.close()
			if err != nil {
				x.Memory.giveBack(size)
			}
		case p.isNew: // It is sound, but it may be gone already.
			err = p.readAt(nil, 0)
		default:
			err = p.verify()
		}
		p.digests = nil
		if err != nil {
			x.index.lose(p, err)
		}
	})
	return !p.lost.Load()
}

// Add gives an image an entry, which is the parts end to end. It can be found after the next [ImageIndex.Flush].
// The error says that some entries could be neither written nor held.
func (x *ImageIndex) Add(image Key, parts ...[]byte) error {
	return x.writer.add(image, x.Label, parts...)
}

// Flush writes the entries that are waiting, once every Add has returned. Its error is that of [ImageIndex.Add].
func (x *ImageIndex) Flush() error {
	err := x.writer.flush()
	x.mustHold.Store(false)
	x.mu.Lock()
	defer x.mu.Unlock()
	for p, keys := range x.written {
		x.index.add(p, keys)
	}
	clear(x.written)
	return err
}

// HoldNewEntries keeps all that is added before the next Flush in memory, whatever the allowance.
// It is the last resort for entries that a gc keeps removing as soon as they are written.
func (x *ImageIndex) HoldNewEntries() { x.mustHold.Store(true) }

// limits gives even a small dataset several packs, which are written and checked in parallel.
// They grow with the time spent, so that they are few, and yet kill -9 loses at most a tenth of the work.
func (x *ImageIndex) limits(size int, elapsed time.Duration) packLimits {
	const packs, leastBytes, mostEntries = 16, 1 << 20, 1 << 13
	bytes := min(max(int64(size)*int64(x.Images)/packs, leastBytes), x.Buffer)
	entries := max(1, min(int(bytes)/max(size, 1), mostEntries, x.Images))
	return packLimits{entries: entries, bytes: int(x.Buffer), wait: max(time.Second, elapsed/10), expectedBytes: entries * size}
}

// write makes a pack in the cache, in memory, or both.
func (x *ImageIndex) write(entries []entry, body []byte) (keeps bool, err error) {
	entries, body = x.withoutKnown(entries, body)
	if len(entries) == 0 {
		return false, nil
	}
	p, err := x.index.write(entries, body)
	size := int64(len(body))
	hold := x.mustHold.Load()
	if !hold && err != nil {
		hold = x.Memory.take(size)
	} else if !hold {
		hold = x.Memory.takePart(size, size/int64(len(entries))*int64(x.Images))
	}
	switch {
	case hold && len(body) < cap(body)*3/4:
		p.body = bytes.Clone(body)
	case hold:
		p.body, keeps = body, true
	case errors.Is(err, errReadOnly):
		return false, errors.New("the images are too many to hold within --memory, and this command writes no cache")
	case err != nil:
		return false, fmt.Errorf("the images are too many to hold within --memory, and runpipe %w", x.index.store.Err())
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.written[p] = keysOf(entries)
	return keeps, nil
}

// withoutKnown drops, in place, the entries that the folder has by now.
// Shares that start together compute the same entries, and only the first to finish need keep them.
func (x *ImageIndex) withoutKnown(entries []entry, body []byte) (keptEntries []entry, keptBody []byte) {
	x.index.list()
	keptEntries, keptBody = entries[:0], body[:0]
	for _, e := range entries {
		if !x.Has(e.key) {
			keptEntries = append(keptEntries, e)
			keptBody = append(keptBody, body[:e.size]...)
		}
		body = body[e.size:]
	}
	return keptEntries, keptBody
}

// ImageEntry is what an [ImageIndex] has for one image. The zero value stands for an entry that is missing.
type ImageEntry struct {
	index    *index
	pack     *pack
	position int
}

// Found reports whether the entry exists.
func (e ImageEntry) Found() bool { return e.pack != nil }

// Len returns the entry's length in bytes.
func (e ImageEntry) Len() int { return int(e.pack.size(e.position, e.position+1)) }

// Bytes returns the whole entry, which the caller must not change. If it is not in memory, it is read into *buf.
func (e ImageEntry) Bytes(buf *[]byte) ([]byte, error) {
	n := e.Len()
	if e.pack.body != nil {
		return e.pack.body[e.pack.size(0, e.position):][:n:n], nil
	}
	*buf = slices.Grow((*buf)[:0], n)[:n]
	return *buf, e.Fill(*buf, 0)
}

// Fill fills dst with the entry's bytes from an offset on. After an error, the index
// no longer has the entries of that pack, and the caller may add them again.
func (e ImageEntry) Fill(dst []byte, offset int64) error {
	err := e.pack.readAt(dst, e.pack.offsets[e.position]+offset)
	if err == nil {
		return nil
	}
	e.index.lose(e.pack, err)
	return withoutPath(err)
}

// Allowance is an amount of memory that several indexes share.
type Allowance struct {
	size  int64
	taken atomic.Int64
}

// NewAllowance returns an allowance of so many bytes.
func NewAllowance(bytes int64) *Allowance { return &Allowance{size: bytes} }

func (a *Allowance) take(bytes int64) bool {
	if a.taken.Add(bytes) <= a.size {
		return true
	}
	a.giveBack(bytes)
	return false
}

// takePart takes memory for part of a whole, if the whole would mostly fit. Holding a small
// part of a large dataset saves little time, and takes memory just when it is short.
func (a *Allowance) takePart(bytes, whole int64) bool { return whole/2 <= a.size && a.take(bytes) }

func (a *Allowance) giveBack(bytes int64) { a.taken.Add(-bytes) }
