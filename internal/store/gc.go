package store

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"example.com/runpipe/internal/slice"
)

// Policy says what [Collect] removes besides abandoned temporary files.
type Policy struct {
	Dataset    string    // if set, the rest of the policy sees only this dataset's files
	Superseded bool      // all but the latest version of each dataset goes
	Before     time.Time // files last used before it go
	MaxBytes   *int64    // if set, the least recently used files go until the rest fit
	DryRun     bool      // only count
}

// Collection is what [Collect] removed and kept. A file that was rewritten without some of its images counts as kept.
type Collection struct {
	Removed      int   `json:"removed"`
	RemovedBytes int64 `json:"removed_bytes"`
	Kept         int   `json:"kept"`
	KeptBytes    int64 `json:"kept_bytes"`
}

// Collect trims the cache. It is safe beside runs, which recompute what they find gone.
func Collect(artifacts string, p Policy) (*Collection, error) {
	found, err := takeInventory(artifacts)
	if err != nil {
		return nil, err
	}
	w := newSweeper(artifacts, p.DryRun)
	if p.Dataset != "" || p.Superseded {
		found.readLabels(w.store)
	}
	chosen := slice.Filter(found.files, func(f *cacheFile) bool { return p.Dataset == "" || f.dataset == p.Dataset })
	if p.Superseded {
		w.removeSuperseded(found, chosen)
	}
	w.removeOldest(chosen, p)
	w.removeAbandoned(found)
	return w.total(found), w.err
}

// sweeper removes files from the cache, and counts them. After its first error it removes no more.
type sweeper struct {
	Collection
	store  *Store
	dryRun bool
	err    error
}

// newSweeper returns a sweeper that creates no cache and takes no writer's lock.
func newSweeper(artifacts string, dryRun bool) *sweeper {
	return &sweeper{store: newStore(artifacts, Options{}), dryRun: dryRun}
}

// removeSuperseded keeps, of the chosen files, only what the latest version of each dataset has.
func (w *sweeper) removeSuperseded(found *inventory, chosen []*cacheFile) {
	isChosen, hasLatest, hasVersion := map[*cacheFile]bool{}, map[string]bool{}, map[string]bool{}
	for _, file := range chosen {
		isChosen[file] = true
	}
	versions := found.versions()
	for i, v := range versions {
		versions[i].dropped = isChosen[v.file] && hasLatest[v.file.folder()]
		hasLatest[v.file.folder()], hasVersion[v.dataset] = true, true
	}
	// Steps that no version has, of a dataset that has one, are from an earlier release.
	kept := contentsOf(versions, false)
	for _, file := range chosen {
		if hasVersion[file.dataset] && file.kind != Memo && !file.isImagePack() && !kept.folders[file.folder()] {
			w.remove(file)
		}
	}
	w.dropVersions(found, versions, 1)
}

// removeOldest removes the least recently used of the files, until the rest are as young and as few as p asks.
func (w *sweeper) removeOldest(files []*cacheFile, p Policy) {
	files = slices.DeleteFunc(files, func(f *cacheFile) bool { return f.removed })
	var left int64
	for _, file := range files {
		left += file.size
	}
	slices.SortFunc(files, func(a, b *cacheFile) int { return a.lastUse.Compare(b.lastUse) })
	for _, file := range files {
		if tooLarge := p.MaxBytes != nil && left > *p.MaxBytes; !tooLarge && !file.lastUse.Before(p.Before) {
			break
		}
		w.remove(file)
		left -= file.size
	}
}

// removeAbandoned removes the temporary files and the empty folders, if no run is alive to own them.
func (w *sweeper) removeAbandoned(found *inventory) (busy bool) {
	lock := flock.New(filepath.Join(w.store.dir, tempFolder, lockName))
	defer lock.Close()
	if alone, err := lock.TryLock(); !alone {
		return err == nil // without locks, no one can tell
	}
	for _, file := range found.temporary {
		w.remove(file)
	}
	if !w.dryRun {
		for _, folder := range found.folders {
			_ = os.Remove(folder) // succeeds only if it is empty
		}
	}
	return false
}

func (w *sweeper) remove(file *cacheFile) {
	if file.removed || w.err != nil {
		return
	}
	if !w.dryRun {
		if err := os.Remove(file.path); err != nil && !vanished(err) {
			w.fail(file, err)
			return
		}
	}
	file.removed = true
	w.Removed++
	w.RemovedBytes += file.size
}

func (w *sweeper) fail(file *cacheFile, err error) {
	w.err = fmt.Errorf("cannot remove %s (%w); check that you may write to the cache", file.path, withoutPath(err))
}

// thin rewrites a pack with only the wanted of its entries, if those are less than the share leastLive.
func (w *sweeper) thin(file *cacheFile, entries []entry, wanted func(Key) bool, leastLive float64) {
	live, deadBytes := 0, int64(0)
	for _, e := range entries {
		if wanted(e.key) {
			live++
		} else {
			deadBytes += e.size
		}
	}
	if live > 0 && float64(live) >= leastLive*float64(len(entries)) || w.err != nil {
		return
	}
	if live == 0 {
		w.remove(file)
		return
	}
	if !w.dryRun {
		path, err := w.store.repack(file.path, wanted)
		if err != nil {
			w.fail(file, err)
			return
		}
		if path == "" { // The new pack could not be written.
			w.remove(file)
			return
		}
		file.path = path
	}
	file.size -= deadBytes
	w.RemovedBytes += deadBytes
}

// total returns what was removed, and what is left.
func (w *sweeper) total(found *inventory) *Collection {
	c := w.Collection
	for _, file := range found.files {
		if !file.removed {
			c.Kept++
			c.KeptBytes += file.size
		}
	}
	return &c
}
