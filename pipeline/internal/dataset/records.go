package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"example.com/runpipe/internal/store"
)

// records is a record from the cache for each row of a dataset, such as its pixels or its features.
// It computes the records that the cache lacks, even if their file goes while they are being read.
type records struct {
	// lifetime is the context for a repair in the middle of a read.
	lifetime context.Context
	ids      []store.Key    // by row
	shelves  []*store.Shelf // all that shelfOf returns
	shelfOf  func(row int) *store.Shelf
	// compute adds the rows' records to their shelves, and flushes them.
	compute func(ctx context.Context, rows []int) error

	rows      atomic.Pointer[[]store.Record]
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
			for _, shelf := range r.shelves {
				shelf.HoldNewRecords()
			}
		}
		if err := r.compute(ctx, missing); err != nil {
			return err
		}
	}
}

// flush writes the records that have been added to the shelves.
func (r *records) flush() (err error) {
	for _, shelf := range r.shelves {
		err = cmp.Or(err, shelf.Flush())
	}
	return err
}

// find returns the verified record of each row, and the rows that have none.
func (r *records) find(ctx context.Context) (rows []store.Record, missing []int, err error) {
	rows = make([]store.Record, len(r.ids))
	for _, shelf := range r.shelves {
		on, ids := make([]int, 0, len(r.ids)), make([]store.Key, 0, len(r.ids))
		for row, id := range r.ids {
			if r.shelfOf(row) == shelf {
				on, ids = append(on, row), append(ids, id)
			}
		}
		found, err := shelf.GetAll(ctx, ids)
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

// read calls use with a row's record. If that fails, it computes what was lost and calls use again.
func (r *records) read(row int, use func(store.Record) error) error {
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
func (r *records) repair(stale *[]store.Record) error {
	r.repairing.Lock()
	defer r.repairing.Unlock()
	if r.rows.Load() != stale {
		return nil
	}
	return r.open(r.lifetime)
}
