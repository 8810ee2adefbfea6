package store

import (
	"errors"
	"maps"
	"path/filepath"
	"time"
)

// Small entries wait to share a file, but not for long: this is the most work that kill -9 can lose.
const (
	flushAfter = 200 * time.Millisecond
	flushBytes = 4 << 20
	maxHandles = 8
)

// draft is a pack that is still being filled.
type draft struct {
	stage   string
	entries []entry
	bytes   int64
}

// Has reports whether a stage has an entry for key, and counts that as a use. It does not check the content.
func (s *Scope) Has(stage string, key Key) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	e, ok := s.lookup(stage, key)
	if e.pack != "" {
		s.store.markUsed(filepath.Join(s.dir, e.pack))
	}
	return ok
}

// Get returns the verified entry for key. The caller must not change it.
func (s *Scope) Get(stage string, key Key) ([]byte, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e, ok := s.lookup(stage, key)
	if !ok || e.pack == "" {
		return e.data, ok
	}
	file, err := s.handle(e.pack)
	if err == nil {
		var data []byte
		if data, err = e.read(file); err == nil {
			return data, true
		}
	}
	s.closeHandles()
	if s.store.ReadOnly && errors.Is(err, errDamaged) {
		delete(s.entries, key) // the pack stays, and its other entries can still be read
	} else {
		maps.DeleteFunc(s.entries, func(_ Key, other entry) bool { return other.pack == e.pack })
	}
	for _, sound := range s.store.salvage(filepath.Join(s.dir, e.pack), err) {
		s.entries[sound.key] = sound
	}
	return nil, false
}

func (s *Scope) lookup(stage string, key Key) (entry, bool) {
	for _, packName := range s.unread[stage] {
		path := filepath.Join(s.dir, packName)
		_, entries, err := listPack(s.store.FS, path)
		if err != nil {
			s.store.discard(path, err)
		}
		for _, e := range entries {
			s.entries[e.key] = e
		}
	}
	delete(s.unread, stage)
	e, ok := s.entries[key]
	return e, ok
}

func (s *Scope) handle(packName string) (File, error) {
	if file, ok := s.handles[packName]; ok {
		return file, nil
	}
	if len(s.handles) >= maxHandles {
		s.closeHandles()
	}
	path := filepath.Join(s.dir, packName)
	file, err := s.store.FS.Open(path)
	if err != nil {
		return nil, err
	}
	s.handles[packName] = file
	s.store.markUsed(path)
	return file, nil
}

func (s *Scope) closeHandles() {
	for _, file := range s.handles {
		file.Close()
	}
	clear(s.handles)
}

// Put stores data, which it takes over, as a stage's entry for key. The label names the step's settings in listings.
func (s *Scope) Put(stage string, key Key, label string, data []byte) {
	if s.store.ReadOnly {
		return
	}
	e := entry{key: key, digest: Sum(data), label: label, size: int64(len(data)), data: data}
	s.mu.Lock()
	d := s.enqueue(stage, e)
	full := d.bytes >= flushBytes
	if full {
		delete(s.pending, stage)
	}
	s.mu.Unlock()
	if full {
		s.writeDraft(d)
	}
}

// enqueue adds e to the stage's draft, which it returns.
func (s *Scope) enqueue(stage string, e entry) *draft {
	s.entries[e.key] = e
	d := s.pending[stage]
	if d == nil {
		d = &draft{stage: stage}
		s.pending[stage] = d
	}
	d.entries, d.bytes = append(d.entries, e), d.bytes+e.size
	if s.timer == nil {
		s.timer = time.AfterFunc(flushAfter, s.flush)
	}
	return d
}

func (s *Scope) flush() {
	s.flushing.Lock()
	defer s.flushing.Unlock()
	s.mu.Lock()
	drafts := s.pending
	s.pending = map[string]*draft{}
	if s.timer != nil {
		s.timer.Stop()
		s.timer = nil
	}
	s.mu.Unlock()
	for _, d := range drafts {
		s.writeDraft(d)
	}
}

func (s *Scope) writeDraft(d *draft) {
	written := s.store.publishEntries(s.dir, fileName{stage: d.stage, kind: pack}, s.store.Dataset, d.entries)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range d.entries {
		if written == nil {
			delete(s.entries, e.key)
		} else {
			s.entries[e.key] = e
		}
	}
}
