package dataset

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/raw"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/stages"
)

// PerImage describes features of which each row depends on its own image alone.
type PerImage struct {
	// What spells out all that the features depend on besides the decoded image: the size, the prep, the method and their versions.
	What []string
	// Mirrored says that there are 2N rows, of which row N+i is for the mirror image of row i.
	Mirrored bool

	Stage, Label string // for listings of the cache
	RowBytes     int64  // an upper bound
	// Hold says that all the rows fit in memory. If not, they are read from the cache's files as they are needed.
	Hold bool
	// Start is called if the cache lacks any rows, and is told how many.
	Start func(ctx context.Context, lacking int) (ComputeRows, error)
}

// ComputeRows returns the features of some rows.
type ComputeRows func(ctx context.Context, rows []int) (stages.Matrix, error)

// HasFiles reports whether the rows are image files, which [Dataset.PerImage] and [Dataset.Lacking] need.
func (d *Dataset) HasFiles() bool { return d.loader != nil }

// Lacking returns how many rows [Dataset.PerImage] would compute. It counts as a use of the others.
func (d *Dataset) Lacking(p PerImage) (rows int) {
	r := d.featureRecords(p)
	for row, id := range r.ids {
		if !r.shelves[row].Has(id) {
			rows++
		}
	}
	return rows
}

// PerImage returns the features of all the rows. It computes only those of images that the cache has not seen, a few megabytes at a time.
func (d *Dataset) PerImage(ctx context.Context, p PerImage) (*stages.Features, error) {
	// One kind of features keeps all the workers busy, so a second at the same time would only take memory.
	parallel.Blocked(ctx, d.computing.Lock)
	defer d.computing.Unlock()
	r := d.featureRecords(p)
	if p.Hold {
		return holdFeatures(ctx, r, p)
	}
	r.compute = func(ctx context.Context, rows []int) error {
		err := computeInBatches(ctx, r, p, rows, func(row int, values []float64) error { return r.add(row, raw.Bytes(values)) })
		return cmp.Or(err, flush(r.shelves...))
	}
	if err := r.open(ctx); err != nil {
		return nil, err
	}
	return stages.FromReader(&cachedFeatures{r, (*r.rows.Load())[0].Len() / 8}), nil
}

// featureRecords returns the features' records, not yet opened. The mirror images have a shelf of their own.
func (d *Dataset) featureRecords(p PerImage) *records {
	l := d.loader
	shelves := func(side string) []*store.ImageIndex {
		key := store.NewKey(append([]string{"features", l.settings, fmt.Sprint("white ", d.White), side}, p.What...)...)
		shelf := l.Store.ByImage(key, store.ImageOptions{
			Stage: p.Stage, Kind: store.Features, Label: p.Label, Images: len(d.Files), Buffer: l.bufferBytes(l.lifetime), Memory: store.NewAllowance(0),
		})
		return slices.Repeat([]*store.ImageIndex{shelf}, len(d.Files))
	}
	r := &records{lifetime: l.lifetime, ids: slice.Pick(l.ids, d.Files), shelves: shelves("as it is")}
	if p.Mirrored {
		r.ids, r.shelves = slices.Repeat(r.ids, 2), append(r.shelves, shelves("mirrored")...)
	}
	return r
}

// holdFeatures returns the features as one matrix. They then do not depend on the cache, which may be full or read-only.
func holdFeatures(ctx context.Context, r *records, p PerImage) (*stages.Features, error) {
	found, _, err := r.find(ctx)
	if err != nil {
		return nil, err
	}
	var m stages.Matrix
	rowOf := func(row, columns int) []float64 { // the first row to arrive shows how long they all are
		if m.Rows == 0 {
			m = stages.NewMatrix(len(found), columns)
		}
		return m.Row(row)
	}
	var missing []int
	for row, record := range found {
		if !record.Found() || record.Fill(raw.Bytes(rowOf(row, record.Len()/8)), 0) != nil {
			missing = append(missing, row)
		}
	}
	// The store remembers a failure to write, and the run goes on without.
	err = computeInBatches(ctx, r, p, missing, func(row int, values []float64) error {
		copy(rowOf(row, len(values)), values)
		_ = r.add(row, raw.Bytes(values))
		return nil
	})
	_ = flush(r.shelves...)
	return stages.FromMatrix(m), err
}

// computeInBatches computes about a segment's worth of the rows at a time, and hands each row to keep, in order.
// One batch is kept while the next is computed.
func computeInBatches(ctx context.Context, r *records, p PerImage, rows []int, keep func(row int, values []float64) error) error {
	if len(rows) == 0 {
		return nil
	}
	compute, err := p.Start(ctx, len(rows))
	batches := slices.Collect(slices.Chunk(rows, max(int(r.shelves[0].Buffer/max(p.RowBytes, 1)), parallel.Workers(ctx))))
	var last, next stages.Matrix
	for b := 0; b <= len(batches) && err == nil; b, last = b+1, next {
		err = parallel.For(ctx, 2, func(task int) (err error) {
			if task == 0 {
				for i := 0; i < last.Rows && err == nil; i++ {
					err = keep(batches[b-1][i], last.Row(i))
				}
			} else if b < len(batches) {
				next, err = compute(ctx, batches[b])
			}
			return err
		})
	}
	return err
}

// cachedFeatures reads rows of float64s from the cache's files.
type cachedFeatures struct {
	rows    *records
	columns int
}

func (c *cachedFeatures) Shape() (rows, cols int) { return len(c.rows.ids), c.columns }

func (c *cachedFeatures) ReadRow(row, first int, dst []float64) error {
	return c.rows.read(row, func(r store.ImageEntry) error { return r.Fill(raw.Bytes(dst), 8*int64(first)) })
}
