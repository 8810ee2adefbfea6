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
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/store"
)

// records is a record from the cache for each row of a dataset, such as its pixels or its features.
// It computes the records that the cache lacks, even if their file goes while they are being read.
type records struct {
	// lifetime is the context for a repair in the middle of a read.
	lifetime context.Context
	ids      []store.Key    // by row
	shelves  []*store.ImageIndex // by row
	// compute adds the rows' records to their shelves, and flushes them.
	compute func(ctx context.Context, rows []int) error

	rows      atomic.Pointer[[]store.ImageEntry]
	repairing sync.Mutex
}

// tries is how often records are computed, or read, before the cache is given up on.
const tries = 3

// open finds every row's record, and computes those that are missing.
func (r *records) open(ctx context.Context) error {
	for try := 1; ; try++ {
		rows, missing, err := r.find(ctx)
		switch {
		case err != nil:
			return err
		case len(missing) == 0:
			r.rows.Store(&rows)
			return nil
		case try > tries+1:
			return errors.New("the cache's files vanish as soon as they are written; stop any `runpipe cache gc`, and run the command again")
		case try >= tries:
			for _, shelf := range slice.Distinct(r.shelves) {
				shelf.HoldNewEntries()
			}
		}
		if err := r.compute(ctx, missing); err != nil {
			return err
		}
	}
}

// add gives a row its record. It can be found after the next flush.
func (r *records) add(row int, record []byte) error { return r.shelves[row].Add(r.ids[row], record) }

// flush writes the records that have been added to some shelves.
func flush(shelves ...*store.ImageIndex) error {
	return cmp.Or(slice.Map(slice.Distinct(shelves), (*store.ImageIndex).Flush)...)
}

// find returns the verified record of each row, and the rows that have none.
func (r *records) find(ctx context.Context) (rows []store.ImageEntry, missing []int, err error) {
	rows = make([]store.ImageEntry, len(r.ids))
	for _, on := range group.By(r.shelves, func(shelf *store.ImageIndex) *store.ImageIndex { return shelf }) {
		found, err := r.shelves[on[0]].GetAll(ctx, slice.Pick(r.ids, on))
		if err != nil {
			return nil, nil, err
		}
		for i, row := range on {
			if rows[row] = found[i]; !found[i].Found() {
				missing = append(missing, row)
			}
		}
	}
	slices.Sort(missing)
	return rows, missing, nil
}

// bytes returns a row's whole record, which the caller must not change. If it is not in memory, it is read into *buf.
func (r *records) bytes(row int, buf *[]byte) (data []byte, err error) {
	err = r.read(row, func(record store.ImageEntry) (err error) {
		data, err = record.Bytes(buf)
		return err
	})
	return data, err
}

// read calls use with a row's record. If that fails, it computes what was lost and calls use again.
func (r *records) read(row int, use func(store.ImageEntry) error) error {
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
func (r *records) repair(stale *[]store.ImageEntry) error {
	r.repairing.Lock()
	defer r.repairing.Unlock()
	if r.rows.Load() != stale {
		return nil
	}
	return r.open(r.lifetime)
}
