package store

import (
	"context"
	"maps"
	"path/filepath"
	"sync"

	"example.com/runpipe/internal/parallel"
)

// Shelf holds one kind of result, such as the pixels at one size, for any number of images.
//
// An image's record is found by the image's content, so it serves every dataset that has that image,
// under any path and label. New records go into new segments, and no segment is ever changed, so
// a run writes only what it has computed. Many goroutines, and many processes, may use a shelf at once.
type Shelf struct {
	ShelfOptions
	store *Store
	dir   string

	listed   sync.Once
	mu       sync.RWMutex
	seen     map[string]bool // the files that have been looked at, sound or not
	segments []*segment
	written  []*segment // since the last Flush, and not yet in places
	places   map[Key]place

	filling filling
}

// ShelfOptions says what a shelf holds, and how much memory it may use.
type ShelfOptions struct {
	Stage string
	Kind  Kind
	Label string // its settings, for listings

	Images int   // about how many records are wanted in all
	Buffer int64 // the most bytes that new records may take while they wait to be written
	Room   *Room // for the segments that stay in memory; the others are read from their files
}

// place says where a record lies. It holds no pointer, so that the garbage collector need not scan a map of them.
type place struct{ segment, position int32 }

// Shelf returns the shelf with the given key, which stands for all that a record depends on besides its image.
func (s *Store) Shelf(key Key, o ShelfOptions) *Shelf {
	return &Shelf{ShelfOptions: o, store: s, dir: filepath.Join(s.dir, key.String()), seen: map[string]bool{}}
}

// list reads the directories of the segments that have appeared since it was last called.
func (s *Shelf) list() {
	listing, _ := s.store.FS.ReadDir(s.dir) // what cannot be listed is not cached
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, item := range listing {
		if s.seen[item.Name()] {
			continue
		}
		s.seen[item.Name()] = true
		if name, ok := parseFileName(item.Name()); ok && name.isSegment() && item.Type().IsRegular() {
			path := filepath.Join(s.dir, item.Name())
			if _, entries, err := listPack(s.store.FS, path); err != nil {
				s.store.discard(path, err)
			} else if len(entries) > 0 {
				s.index(newSegment(s, path, entries))
			}
		}
	}
}

// index makes a segment's records findable. The caller holds the lock.
func (s *Shelf) index(g *segment) {
	if s.places == nil {
		s.places = make(map[Key]place, s.Images)
	}
	for position, image := range g.images {
		s.places[image] = place{int32(len(s.segments)), int32(position)}
	}
	s.segments, g.images = append(s.segments, g), nil
}

// lose forgets a segment that could not be read, and looks for any that has taken its place.
func (s *Shelf) lose(g *segment, cause error) {
	if g.lost.Swap(true) {
		return
	}
	s.store.salvage(g.path, cause)
	s.mu.Lock()
	maps.DeleteFunc(s.places, func(_ Key, p place) bool { return s.segments[p.segment] == g })
	s.mu.Unlock()
	s.list()
}

// find returns an image's record without checking it, and counts that as a use.
func (s *Shelf) find(image Key) Record {
	s.listed.Do(s.list)
	s.mu.RLock()
	defer s.mu.RUnlock()
	p, ok := s.places[image]
	if !ok {
		return Record{}
	}
	g := s.segments[p.segment]
	if !g.used.Load() && !g.used.Swap(true) && g.path != "" {
		s.store.markUsed(g.path)
	}
	return Record{g, int(p.position)}
}

// Has reports whether the shelf has a record of the image, and counts that as a use. It does not check the content.
func (s *Shelf) Has(image Key) bool { return s.find(image).Found() }

// Get returns an image's verified record, if there is one.
func (s *Shelf) Get(image Key) Record {
	for range 2 { // the second try finds what was salvaged from a damaged segment
		if r := s.find(image); !r.Found() || r.segment.ready(0) {
			return r
		}
	}
	return Record{}
}

// GetAll is [Shelf.Get] for many images. It checks their segments in parallel.
func (s *Shelf) GetAll(ctx context.Context, images []Key) ([]Record, error) {
	records, isNeeded := make([]Record, len(images)), map[*segment]bool{nil: true}
	var needed []*segment
	var total int64
	for i, image := range images {
		records[i] = s.find(image)
		if g := records[i].segment; !isNeeded[g] {
			isNeeded[g], needed, total = true, append(needed, g), total+g.bytes()
		}
	}
	err := parallel.For(ctx, len(needed), func(i int) error {
		needed[i].ready(total)
		return nil
	})
	for i, r := range records {
		if r.Found() && r.segment.lost.Load() {
			records[i] = s.Get(images[i])
		}
	}
	return records, err
}
