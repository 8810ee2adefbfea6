package dataset

import (
	"bytes"
	"fmt"
	"path/filepath"
	"time"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/stages/load"
)

// listings keeps the listing of the tar file that a dataset is, so that an unchanged archive is not read again.
// It is one memo for the dataset's path, which starts with the stamp that the archive had.
type listings struct {
	cache  *store.Store
	path   string
	opened time.Time // before the archive was read
}

// withCache returns the options with which package load opens the dataset at path.
func (o Options) withCache(path string) load.Options {
	if o.Store != nil {
		o.Load.Listings, o.Load.TempDir = &listings{cache: o.Store, path: path}, o.Store.TempDir()
	}
	return o.Load
}

func (l *listings) key(stamp load.Stamp) store.Key {
	abs, _ := filepath.Abs(l.path)
	return store.NewKey("listing", abs, fmt.Sprint(stamp.Device)) // hosts number a shared disk differently
}

func (l *listings) Get(stamp load.Stamp) []byte {
	data, _ := memosIn(l.cache).ReadFile(l.key(stamp))
	if listing, ok := bytes.CutPrefix(data, fmt.Append(nil, stamp)); ok {
		return listing
	}
	l.opened = l.cache.Now()
	return nil
}

func (l *listings) Put(stamp load.Stamp, listing []byte) {
	if max(stamp.Modified, stamp.Changed) < l.opened.Add(-settleTime).UnixNano() {
		memosIn(l.cache).WriteFile("memo", l.key(stamp), store.Memo, append(fmt.Append(nil, stamp), listing...))
	}
}
