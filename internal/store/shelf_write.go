package store

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// filling is the records that wait to make a segment.
type filling struct {
	mu    sync.Mutex
	batch batch
	spare batch // the storage of one that has been written, for the next to use

	first    time.Time // when the first record came
	deadline time.Time // when this batch is written, however small it is
	mustHold bool      // see [Shelf.HoldNewRecords]
}

// batch is records that are not yet written.
type batch struct {
	entries []entry
	body    []byte
	limit   int // how many entries fill it
}

// Add gives an image a record, which is the parts end to end. It can be found after the next [Shelf.Flush].
// The error says that records could be neither written nor held.
func (s *Shelf) Add(image Key, parts ...[]byte) error {
	const mostRecords, leastBytes, leastWait = 1 << 13, 1 << 20, time.Second
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	f, now := &s.filling, time.Now()
	f.mu.Lock()
	b := &f.batch
	if b.entries == nil {
		if f.first.IsZero() {
			f.first = now
		}
		// Segments grow with the time spent, so they are few, and yet kill -9 loses at most a tenth of the work.
		f.deadline = now.Add(max(leastWait, now.Sub(f.first)/10))
		// Even a small dataset gets several segments, which are written and checked in parallel.
		room := min(max(int64(size)*int64(s.Images)/16, leastBytes), s.Buffer)
		records := max(1, min(int(room)/max(size, 1), mostRecords, s.Images))
		*b = batch{slices.Grow(f.spare.entries[:0], records), slices.Grow(f.spare.body[:0], records*size), records}
		f.spare = batch{}
	}
	for _, part := range parts {
		b.body = append(b.body, part...)
	}
	b.entries = append(b.entries, entry{key: image, label: s.Label, size: int64(size)})
	var full batch
	if len(b.entries) == b.limit || int64(len(b.body)) >= s.Buffer || now.After(f.deadline) {
		full, f.batch = f.batch, batch{}
	}
	f.mu.Unlock()
	return s.write(full)
}

// Flush writes the records that are waiting, once every Add has returned. Its error is that of [Shelf.Add].
func (s *Shelf) Flush() error {
	f := &s.filling
	f.mu.Lock()
	last := f.batch
	f.batch = batch{}
	f.mu.Unlock()
	err := s.write(last)
	s.mu.Lock()
	for _, g := range s.written {
		s.index(g)
	}
	s.written = nil
	s.mu.Unlock()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.spare, f.mustHold = batch{}, false
	return err
}

// HoldNewRecords keeps all that is added before the next Flush in memory, whatever the room.
// It is the last resort for records that a gc keeps removing as soon as they are written.
func (s *Shelf) HoldNewRecords() {
	s.filling.mu.Lock()
	defer s.filling.mu.Unlock()
	s.filling.mustHold = true
}

// write makes a segment of a batch, in the cache, in memory, or both.
func (s *Shelf) write(b batch) error {
	if b.entries == nil {
		return nil
	}
	// Shares that start together compute the same records, and only the first to finish need keep them.
	s.list()
	if b = s.withoutKnown(b); len(b.entries) == 0 {
		return nil
	}
	name, err := s.store.writePack(s.dir, fileName{stage: s.Stage, kind: s.Kind}, s.store.Dataset, b.entries, b.body)
	g := newSegment(s, "", b.entries)
	if g.fresh = true; err == nil {
		g.path = filepath.Join(s.dir, name.String())
	}

	f, whole := &s.filling, g.bytes()/int64(len(b.entries))*int64(s.Images)
	f.mu.Lock()
	hold := f.mustHold || s.Room.takePart(g.bytes(), whole) || err != nil && s.Room.take(g.bytes())
	if f.spare.entries = b.entries; !hold && int64(len(b.body)) <= s.Buffer {
		f.spare.body = b.body
	}
	f.mu.Unlock()
	switch {
	case hold && len(b.body) < cap(b.body)*3/4:
		g.body = bytes.Clone(b.body)
	case hold:
		g.body = b.body
	case s.store.ReadOnly:
		return errors.New("the images are too many to hold within --memory, and this command writes no cache")
	case err != nil:
		return fmt.Errorf("the images are too many to hold within --memory, and runpipe %w", s.store.Err())
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen[name.String()] = true
	s.written = append(s.written, g)
	return nil
}

// withoutKnown drops the records that the shelf already has, and takes the digests of the others.
func (s *Shelf) withoutKnown(b batch) batch {
	kept, rest := batch{entries: b.entries[:0], body: b.body[:0]}, b.body
	for _, e := range b.entries {
		if data := rest[:e.size]; !s.Has(e.key) {
			e.digest = Sum(data)
			kept.entries, kept.body = append(kept.entries, e), append(kept.body, data...) // in place
		}
		rest = rest[e.size:]
	}
	return kept
}
