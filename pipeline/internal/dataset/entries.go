package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/store"
)

// rowEntries is an entry from the cache for each row of a dataset, such as its pixels or its features.
// It computes those that the cache lacks, even if their file goes while they are being read.
type rowEntries struct {
	// lifetime is the context for a repair in the middle of a read.
	lifetime context.Context
	ids      []store.Key         // by row
	indexes  []*store.ImageIndex // by row
	// compute adds the rows' entries to their indexes, and flushes them.
	compute func(ctx context.Context, rows []int) error

	rows      atomic.Pointer[[]store.ImageEntry]
	repairing sync.Mutex
}

// tries is how often entries are computed, or read, before the cache is given up on.
const tries = 3

// open finds every row's entry, and computes those that are missing.
func (r *rowEntries) open(ctx context.Context) error {
	for try := 1; ; try++ {
		rows, missing, err := r.find(ctx)
		switch {
		case err != nil:
			return err
		case len(missing) == 0:
			r.rows.Store(&rows)
			return nil
		case try > tries+1:
			return errors.New("the cache's files vanish as soon as they are written; " +
				"stop any `runpipe cache gc`, and run the command again")
		case try >= tries:
			for _, index := range slice.Distinct(r.indexes) {
				index.HoldNewEntries()
			}
		}
		if err := r.compute(ctx, missing); err != nil {
			return err
		}
	}
}

// add gives a row its entry. It can be found after the next flush.
func (r *rowEntries) add(row int, entry []byte) error { return r.indexes[row].Add(r.ids[row], entry) }

// flush writes the entries that have been added to some indexes. Neither a failure nor the end of ctx stops it.
func flush(ctx context.Context, indexes ...*store.ImageIndex) error {
	indexes = slice.Distinct(indexes)
	errs := make([]error, len(indexes))
	_ = parallel.For(context.WithoutCancel(ctx), len(indexes), func(i int) error {
		errs[i] = indexes[i].Flush()
		return nil
	})
	return cmp.Or(errs...)
}

// find returns the verified entry of each row, and the rows that have none.
func (r *rowEntries) find(ctx context.Context) (rows []store.ImageEntry, missing []int, err error) {
	rows = make([]store.ImageEntry, len(r.ids))
	for _, on := range group.By(r.indexes, func(index *store.ImageIndex) *store.ImageIndex { return index }) {
		found, err := r.indexes[on[0]].GetAll(ctx, slice.Pick(r.ids, on))
		if err != nil {
			return nil, nil, err
		}
		for i, row := range on {
			rows[row] = found[i]
			if !found[i].Found() {
				missing = append(missing, row)
			}
		}
	}
	slices.Sort(missing)
	return rows, missing, nil
}

// bytes returns a row's whole entry, which the caller must not change. If it is not in memory, it is read into *buf.
func (r *rowEntries) bytes(row int, buf *[]byte) (data []byte, err error) {
	err = r.read(row, func(entry store.ImageEntry) (err error) {
		data, err = entry.Bytes(buf)
		return err
	})
	return data, err
}

// read calls use with a row's entry. If that fails, it computes what was lost and calls use again.
func (r *rowEntries) read(row int, use func(store.ImageEntry) error) error {
	for try := 1; ; try++ {
		rows := r.rows.Load()
		err := use((*rows)[row])
		if err == nil {
			return nil
		}
		if try > tries {
			return fmt.Errorf("cannot read from the cache (%w); run the command again to resume", err)
		}
		if err := r.repair(rows); err != nil {
			return err
		}
	}
}

// repair replaces stale rows, unless another reader has done so meanwhile.
func (r *rowEntries) repair(stale *[]store.ImageEntry) error {
	r.repairing.Lock()
	defer r.repairing.Unlock()
	if r.rows.Load() != stale {
		return nil
	}
	return r.open(r.lifetime)
}
