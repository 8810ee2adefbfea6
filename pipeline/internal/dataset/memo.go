package dataset

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/zeebo/xxh3"

	"example.com/runpipe/internal/raw"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/stages/load"
)

// settleTime is how old a file must be before its stamp is trusted. A file that changes twice
// within one tick of the file system's clock keeps its stamp, and some clocks tick in seconds.
const settleTime = 3 * time.Second

// litter stands in for the digest of a file that is not an image.
var litter store.Digest

// A memo record is four words: the hash of the file's path, the hash of its stamp
// (0 if that is not to be trusted), and its digest.
const recordWords = 4

// memo remembers the digests that the last run on this folder found, so that an unchanged file is not read again.
type memo struct {
	memos  *store.StepIndex
	key    store.Key
	source *load.Source

	old, records []uint64
	oldPlaces    func() map[uint64]int // by the hash of the path
	settled      func() int64          // files last changed before this time, in nanoseconds, are trusted
}

func openMemo(cache *store.Store, path string, source *load.Source) *memo {
	abs, _ := filepath.Abs(path)
	var device uint64 // hosts number a shared disk differently, so each gets a memo of its own
	if len(source.Files) > 0 {
		device = source.Stamp(source.Files[0]).Device
	}
	m := &memo{
		memos:  memosIn(cache),
		key:    store.NewKey("files", Version, load.DecoderVersion(), abs, fmt.Sprint(device)),
		source: source, records: make([]uint64, recordWords*len(source.Files)),
		settled: sync.OnceValue(func() int64 { return cache.Now().Add(-settleTime).UnixNano() }),
	}
	data, _ := m.memos.ReadFile(m.key)
	m.old = make([]uint64, len(data)/8/recordWords*recordWords)
	copy(raw.Bytes(m.old), data)
	m.oldPlaces = sync.OnceValue(func() map[uint64]int {
		places := make(map[uint64]int, len(m.old)/recordWords)
		for at := 0; at < len(m.old); at += recordWords {
			places[m.old[at]] = at
		}
		return places
	})
	return m
}

// oldRecord returns the last run's record of a file, or nil. Unless files have come or gone, it is in the same place.
func (m *memo) oldRecord(file int, pathHash uint64) []uint64 {
	at, ok := recordWords*file, true
	if at >= len(m.old) || m.old[at] != pathHash {
		at, ok = m.oldPlaces()[pathHash]
	}
	if !ok {
		return nil
	}
	return m.old[at:][:recordWords]
}

func stampHash(s load.Stamp) uint64 {
	if s == (load.Stamp{}) {
		return 0
	}
	return xxh3.Hash(raw.Bytes([]uint64{s.Device, s.Inode, uint64(s.Size), uint64(s.Modified), uint64(s.Changed)}))
}

func (m *memo) recordOf(file int) []uint64 { return m.records[recordWords*file:][:recordWords] }

func digestIn(record []uint64) store.Digest { return store.Digest(raw.Bytes(record[2:recordWords])) }

func (m *memo) digest(file int) store.Digest { return digestIn(m.recordOf(file)) }

// recall reports whether the file is unchanged, and its digest therefore known.
func (m *memo) recall(file int) bool {
	f := m.source.Files[file]
	old := m.oldRecord(file, xxh3.HashString(f.Path))
	ok := old != nil && old[1] != 0 && old[1] == stampHash(m.source.Stamp(f))
	if ok {
		copy(m.recordOf(file), old)
	} else {
		m.settled() // read the clock before the file
	}
	return ok
}

// record notes the content that a file was found to have.
func (m *memo) record(file int, data []byte, stamp load.Stamp) {
	f, record := m.source.Files[file], m.recordOf(file)
	record[0] = xxh3.HashString(f.Path)
	if max(stamp.Modified, stamp.Changed) < m.settled() {
		record[1] = stampHash(stamp)
	}
	if load.IsImage(f.Path, data) {
		digest := store.Sum(data)
		copy(raw.Bytes(record[2:]), digest[:])
	}
}

// discard empties the stored memo, once it has been caught out.
func (m *memo) discard() { m.memos.WriteFile("memo", m.key, store.Memo, nil) }

// save stores the memo, and compares the images with the last run's.
func (m *memo) save() (c Changes) {
	if slices.Equal(m.old, m.records) {
		return c
	}
	m.memos.WriteFile("memo", m.key, store.Memo, raw.Bytes(m.records))
	for record := range slices.Chunk(m.old, recordWords) {
		if digestIn(record) != litter {
			c.Removed++
		}
	}
	for file := range m.source.Files {
		record := m.recordOf(file)
		switch old := m.oldRecord(file, record[0]); {
		case digestIn(record) == litter:
		case old == nil || digestIn(old) == litter:
			c.Added++
		case digestIn(old) != digestIn(record):
			c.Changed++
			c.Removed--
		default:
			c.Removed--
		}
	}
	return c
}

// Changes counts how the image files differ from those of the last run on the same folder.
type Changes struct{ Changed, Added, Removed int }

// String returns, for example, "3 images changed, 1 image added", and "" for no change.
func (c Changes) String() string {
	var parts []string
	for i, n := range []int{c.Changed, c.Added, c.Removed} {
		if n > 0 {
			parts = append(parts, english.Plural(n, "image", "")+[]string{" changed", " added", " removed"}[i])
		}
	}
	return strings.Join(parts, ", ")
}

// memosIn returns the part of the cache that holds the memos of all datasets.
func memosIn(cache *store.Store) *store.StepIndex { return cache.ByStep(store.NewKey("memos")) }
