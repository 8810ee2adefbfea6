package store

import (
	"slices"
	"sync"
	"sync/atomic"
)

// segment is one file of a [Shelf]. Once it is ready, its records are read from body if that is held,
// else from file if that stays open, and else by opening the file for each read.
type segment struct {
	shelf   *Shelf
	path    string  // empty if it could not be written
	images  []Key   // of its records, until the shelf has indexed them
	offsets []int64 // in the file, of each record and of the end

	used, lost atomic.Bool

	opened sync.Once
	fresh  bool // this process wrote it, so it needs no check
	body   []byte
	file   File
}

func newSegment(s *Shelf, path string, entries []entry) *segment {
	g := &segment{shelf: s, path: path, images: make([]Key, len(entries)), offsets: make([]int64, len(entries)+1)}
	g.offsets[0] = entries[0].offset
	for i := range entries {
		g.images[i], g.offsets[i+1] = entries[i].key, g.offsets[i]+entries[i].size
	}
	return g
}

// bytes returns the length of all its records.
func (g *segment) bytes() int64 { return g.offsets[len(g.offsets)-1] - g.offsets[0] }

// ready checks the segment on its first use, and reports whether it can be read.
// Total is the bytes of all the segments that are wanted with it.
func (g *segment) ready(total int64) bool {
	g.opened.Do(func() {
		if g.body != nil {
			return
		}
		if err := g.open(total); err != nil {
			g.shelf.lose(g, err)
		}
	})
	return !g.lost.Load()
}

func (g *segment) open(total int64) error {
	store, room := g.shelf.store, g.shelf.Room
	p, err := readPack(store.FS, g.path)
	if err != nil {
		return err
	}
	switch {
	case room.takePart(g.bytes(), total):
		if g.body, err = p.verify(g.bytes()); err != nil {
			room.giveBack(g.bytes())
		}
	case !g.fresh:
		_, err = p.verify(verifyInPieces)
	}
	if err == nil && g.body == nil && store.keepOpen(p.File) {
		g.file = p.File
	} else {
		p.Close()
	}
	return err
}

// Record is one image's entry on a [Shelf]. The zero Record stands for one that is missing.
type Record struct {
	segment  *segment
	position int
}

// Found reports whether the record exists.
func (r Record) Found() bool { return r.segment != nil }

// Len returns the record's length in bytes.
func (r Record) Len() int {
	return int(r.segment.offsets[r.position+1] - r.segment.offsets[r.position])
}

// Bytes returns the whole record, which the caller must not change. If it is not in memory, it is read into *buf.
func (r Record) Bytes(buf *[]byte) ([]byte, error) {
	g := r.segment
	start, n := g.offsets[r.position]-g.offsets[0], r.Len()
	if g.body != nil {
		return g.body[start:][:n:n], nil
	}
	*buf = slices.Grow((*buf)[:0], n)[:n]
	return *buf, r.Fill(*buf, 0)
}

// Fill fills dst with the record's bytes from an offset on. After an error, the shelf
// no longer has the records of that segment, and the caller may add them again.
func (r Record) Fill(dst []byte, offset int64) (err error) {
	g := r.segment
	offset += g.offsets[r.position]
	if g.body != nil {
		copy(dst, g.body[offset-g.offsets[0]:])
		return nil
	}
	file := g.file
	if file == nil {
		if file, err = g.shelf.store.FS.Open(g.path); err == nil {
			defer file.Close()
		}
	}
	if err == nil {
		_, err = file.ReadAt(dst, offset)
	}
	if err != nil {
		g.shelf.lose(g, err)
	}
	return withoutPath(err)
}

// Room is an allowance of memory that several shelves share.
type Room struct {
	size  int64
	taken atomic.Int64
}

// NewRoom returns an allowance of so many bytes.
func NewRoom(bytes int64) *Room { return &Room{size: bytes} }

func (r *Room) take(bytes int64) bool {
	if r.taken.Add(bytes) <= r.size {
		return true
	}
	r.giveBack(bytes)
	return false
}

// takePart takes room for part of a whole, if the whole would mostly fit. Holding a small
// part of a large dataset saves little time, and takes memory just when it is short.
func (r *Room) takePart(bytes, whole int64) bool { return whole/2 <= r.size && r.take(bytes) }

func (r *Room) giveBack(bytes int64) { r.taken.Add(-bytes) }
