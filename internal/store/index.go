package store

import (
	"maps"
	"path/filepath"
	"sync"
)

// An index finds entries by their keys, among the packs of one stage and kind in one folder.
// It reads their directories once, so a lookup costs no system call however large the cache is.
type index struct {
	store *Store
	dir   string
	name  fileName // the stage and kind of its packs

	listed  sync.Once
	listing sync.Mutex
	seen    map[string]bool // the files that have been looked at, sound or not

	mu     sync.RWMutex
	packs  []*pack
	places map[Key]place
	// expected is about how many entries there will be, if there are any.
	expected int
}

// place says where an entry lies. It holds no pointer, so that the garbage collector need not scan a map of them.
type place struct{ pack, position int32 }

func (s *Store) newIndex(dir, stage string, kind Kind, expected int) *index {
	return &index{store: s, dir: dir, name: fileName{stage: stage, kind: kind}, seen: map[string]bool{}, expected: expected}
}

// list reads the directories of the packs that have appeared since it was last called.
func (x *index) list() {
	listing, _ := x.store.FS.ReadDir(x.dir) // What cannot be listed is not cached.
	x.listing.Lock()
	defer x.listing.Unlock()
	for _, item := range listing {
		if x.seen[item.Name()] {
			continue
		}
		x.seen[item.Name()] = true
		name, ok := parseFileName(item.Name())
		if !ok || !name.isPack() || name.stage != x.name.stage || name.kind != x.name.kind || !item.Type().IsRegular() {
			continue
		}
		path := filepath.Join(x.dir, item.Name())
		p, entries, err := x.store.readPack(path)
		if err != nil {
			x.store.discard(path, err)
			continue
		}
		x.add(p, keysOf(entries))
	}
}

// add makes a pack's entries findable.
func (x *index) add(p *pack, keys []Key) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.places == nil {
		x.places = make(map[Key]place, x.expected)
	}
	for position, key := range keys {
		x.places[key] = place{int32(len(x.packs)), int32(position)}
	}
	x.packs = append(x.packs, p)
}

func keysOf(entries []entry) []Key {
	keys := make([]Key, len(entries))
	for i := range entries {
		keys[i] = entries[i].key
	}
	return keys
}

// write publishes a pack in the index's folder, as [Store.writePack] does. Its entries are found only once it is added.
func (x *index) write(entries []entry, body []byte) (*pack, error) {
	p, err := x.store.writePack(x.dir, x.name, x.store.Dataset, entries, body)
	x.listing.Lock()
	defer x.listing.Unlock()
	x.seen[filepath.Base(p.path)] = true
	return p, err
}

// find returns the pack that has a key, or nil, and the entry's position in it. That counts as a use of the pack.
func (x *index) find(key Key) (p *pack, position int) {
	x.listed.Do(x.list)
	x.mu.RLock()
	defer x.mu.RUnlock()
	at, ok := x.places[key]
	if !ok {
		return nil, 0
	}
	p = x.packs[at.pack]
	p.using.Do(func() { x.store.markUsed(p.path) })
	return p, int(at.position)
}

// forget takes one entry out of the index.
func (x *index) forget(key Key) {
	x.mu.Lock()
	defer x.mu.Unlock()
	delete(x.places, key)
}

// lose forgets a pack that could not be read, and looks for any that has taken its place.
func (x *index) lose(p *pack, cause error) {
	p.losing.Do(func() {
		p.lost.Store(true)
		p.close()
		x.store.salvage(p.path, cause)
		x.mu.Lock()
		maps.DeleteFunc(x.places, func(_ Key, at place) bool { return x.packs[at.pack] == p })
		x.mu.Unlock()
		x.list()
	})
}
