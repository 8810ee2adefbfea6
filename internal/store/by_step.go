package store

import (
	"errors"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// StepIndex is one folder of the cache, which holds steps that are wanted together, such as those of one dataset.
// Small steps share packs, and a step may also have a file of its own. Every read is checked against its digest.
type StepIndex struct {
	store *Store
	dir   string

	mu      sync.Mutex
	files   map[Key][]fileName // the files that hold one entry each
	stages  map[string]*stagePacks
	waiting map[Key][]byte // the steps that are not yet in a pack
}

// stagePacks is the packs of one stage. A run that needs no step of a stage reads none of its directories.
type stagePacks struct {
	index  *index
	writer packWriter
}

// stepPackBytes fills a pack of steps. Their storage is used again for the next pack, so it is kept small.
const stepPackBytes = 1 << 20

func stepPackLimits(int, time.Duration) packLimits {
	return packLimits{entries: math.MaxInt, bytes: stepPackBytes, wait: 200 * time.Millisecond}
}

// ByStep returns the folder of steps with the given key.
func (s *Store) ByStep(key Key) *StepIndex {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.steps[key] == nil {
		dir := filepath.Join(s.dir, key.String())
		s.steps[key] = &StepIndex{store: s, dir: dir, files: s.listFiles(dir), stages: map[string]*stagePacks{}, waiting: map[Key][]byte{}}
	}
	return s.steps[key]
}

// stage returns a stage's packs.
func (x *StepIndex) stage(name string) *stagePacks {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.stages[name] == nil {
		packs := &stagePacks{index: x.store.newIndex(x.dir, name, stepsKind, 0), writer: packWriter{limits: stepPackLimits}}
		packs.writer.write = func(entries []entry, body []byte) (bool, error) {
			x.write(packs.index, entries, body)
			return false, nil
		}
		x.stages[name] = packs
	}
	return x.stages[name]
}

func (x *StepIndex) waitingStep(key Key) ([]byte, bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	data, ok := x.waiting[key]
	return data, ok
}

// Has reports whether a stage has an entry for key, and counts that as a use. It does not check the content.
func (x *StepIndex) Has(stage string, key Key) bool {
	if _, ok := x.waitingStep(key); ok {
		return true
	}
	p, _ := x.stage(stage).index.find(key)
	return p != nil
}

// Get returns the verified entry for key. The caller must not change it.
func (x *StepIndex) Get(stage string, key Key) ([]byte, bool) {
	if data, ok := x.waitingStep(key); ok {
		return data, true
	}
	packs := x.stage(stage).index
	for range 2 { // The second try finds what was saved from a damaged pack.
		p, position := packs.find(key)
		if p == nil {
			break
		}
		data, err := p.read(position, position+1, nil)
		if err == nil {
			return data, true
		}
		if x.store.ReadOnly && errors.Is(err, errDamaged) { // The pack cannot be rewritten, but its other entries can still be read.
			packs.forget(key)
			x.store.discard(p.path, err)
			break
		}
		packs.lose(p, err)
	}
	return nil, false
}

// Put stores data, which it takes over, as a stage's entry for key. The label names the step's settings in listings.
func (x *StepIndex) Put(stage string, key Key, label string, data []byte) {
	if x.store.ReadOnly {
		return
	}
	x.mu.Lock()
	x.waiting[key] = data
	x.mu.Unlock()
	packs := x.stage(stage)
	if len(data) >= stepPackBytes { // It fills a pack by itself, and so need not be copied.
		x.write(packs.index, []entry{{key: key, label: label, size: int64(len(data))}}, data)
		return
	}
	_ = packs.writer.add(key, label, data) // A failure is the store's to report.
}

// write makes a pack of some waiting steps. If that fails, they are not kept, and [Store.Err] says why.
func (x *StepIndex) write(packs *index, entries []entry, body []byte) {
	packs.listed.Do(packs.list) // The older packs come first, so that the new entries replace theirs.
	if p, err := packs.write(entries, body); err == nil {
		packs.add(p, keysOf(entries))
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, e := range entries {
		delete(x.waiting, e.key)
	}
}

func (x *StepIndex) flush() {
	x.mu.Lock()
	stages := slices.Collect(maps.Values(x.stages))
	x.mu.Unlock()
	for _, packs := range stages {
		_ = packs.writer.flush() // A failure is the store's to report.
	}
}
