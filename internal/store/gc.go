package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// Policy says what [Collect] removes besides abandoned temporary files.
type Policy struct {
	MaxBytes *int64    // if set, the least recently used files go until the rest fit
	Before   time.Time // files last used before it go
	DryRun   bool      // only count
}

// Collection is what [Collect] removed and kept.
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
	c := &Collection{Kept: len(found.files)}
	for _, file := range found.files {
		c.KeptBytes += file.size
	}
	slices.SortFunc(found.files, func(a, b cacheFile) int { return a.lastUse.Compare(b.lastUse) })
	for _, file := range found.files {
		if tooLarge := p.MaxBytes != nil && c.KeptBytes > *p.MaxBytes; !tooLarge && !file.lastUse.Before(p.Before) {
			break
		}
		if err := c.remove(file, p); err != nil {
			return nil, err
		}
		c.Kept, c.KeptBytes = c.Kept-1, c.KeptBytes-file.size
	}
	return c, c.removeAbandoned(artifacts, found, p)
}

// removeAbandoned removes the temporary files and the empty folders, if no run is alive to own them.
func (c *Collection) removeAbandoned(artifacts string, found *inventory, p Policy) error {
	lock := flock.New(filepath.Join(Dir(artifacts), tempFolder, lockName))
	defer lock.Close()
	if alone, _ := lock.TryLock(); !alone { // without locks, no one can tell
		return nil
	}
	for _, file := range found.temporary {
		if err := c.remove(file, p); err != nil {
			return err
		}
	}
	if !p.DryRun {
		for _, scope := range found.scopes {
			_ = os.Remove(scope) // succeeds only if it is empty
		}
	}
	return nil
}

func (c *Collection) remove(file cacheFile, p Policy) error {
	if !p.DryRun {
		if err := os.Remove(file.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("cannot remove %s (%w); check that you may write to the cache", file.path, withoutPath(err))
		}
	}
	c.Removed, c.RemovedBytes = c.Removed+1, c.RemovedBytes+file.size
	return nil
}
