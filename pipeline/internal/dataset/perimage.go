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
	// Only, if set, lists the rows that are wanted. The result then has those alone.
	Only []int
	// Store is the cache. It is needed only if the images are the rows of a table.
	Store *store.Store

	Stage, Label string // for listings of the cache
	RowBytes     int64  // an upper bound
	Batch        int    // the most rows to compute at once; if it is 0, their bytes decide
	// Hold says that all the rows fit in memory. If not, they are read from the cache's files as they are needed.
	Hold bool
	// Start is called if the cache lacks any rows, and is told how many.
	Start func(ctx context.Context, lacking int) (ComputeRows, error)
}

// ComputeRows returns the features of some rows.
type ComputeRows func(ctx context.Context, rows []int) (stages.Matrix, error)

// HasFiles reports whether the rows are image files.
func (d *Dataset) HasFiles() bool { return d.kind != tableRows }

// File returns the content of a row's image file.
func (d *Dataset) File(row int) ([]byte, error) { return d.loader.reread(d.Files[row], new([]byte)) }

// Lacking returns the rows that [Dataset.PerImage] would compute. It counts as a use of the others.
func (d *Dataset) Lacking(p PerImage) (rows []int) {
	r := d.featureEntries(context.Background(), p)
	for row, id := range r.ids {
		if !r.indexes[row].Has(id) {
			rows = append(rows, row)
		}
	}
	return rows
}

// PerImage returns the features of all the rows. It computes only those of images that the cache has not seen, a few megabytes at a time.
func (d *Dataset) PerImage(ctx context.Context, p PerImage) (*stages.Features, error) {
	// One kind of features keeps all the workers busy, so a second at the same time would only take memory.
	parallel.Blocked(ctx, d.computing.Lock)
	defer d.computing.Unlock()
	r := d.featureEntries(ctx, p)
	if p.Hold {
		return holdFeatures(ctx, r, p)
	}
	r.compute = func(ctx context.Context, rows []int) error {
		err := computeInBatches(ctx, r, p, rows, func(row int, values []float64) error { return r.add(row, raw.Bytes(values)) })
		flushErr := flush(ctx, r.indexes...)
		return cmp.Or(err, flushErr)
	}
	if err := r.open(ctx); err != nil {
		return nil, err
	}
	return stages.FromReader(&cachedFeatures{r, (*r.rows.Load())[0].Len() / 8}), nil
}

// featureEntries returns the features' entries, not yet opened. The mirror images have an index of their own.
func (d *Dataset) featureEntries(ctx context.Context, p PerImage) *rowEntries {
	l, files := d.loader, d.Files
	if !d.HasFiles() { // the rows of a table are known only by their places in it
		l, files = &loader{Options: Options{Store: p.Store}, lifetime: ctx, settings: d.Key.String()}, stages.Span(0, d.Index.Len())
		l.ids = slice.Map(files, func(row int) store.Key { return store.NewKey(fmt.Sprint("row ", row)) })
	}
	indexes := func(side string) []*store.ImageIndex {
		key := store.NewKey(append([]string{"features", l.settings, fmt.Sprint("white ", d.White), side}, p.What...)...)
		index := l.Store.ByImage(key, store.ImageOptions{
			Stage: p.Stage, Kind: store.Features, Label: p.Label,
			Images: len(files), Buffer: l.bufferBytes(l.lifetime), Memory: store.NewAllowance(0),
		})
		return slices.Repeat([]*store.ImageIndex{index}, len(files))
	}
	r := &rowEntries{lifetime: l.lifetime, ids: slice.Pick(l.ids, files), indexes: indexes("as it is")}
	if p.Mirrored {
		r.ids = slices.Repeat(r.ids, 2)
		r.indexes = append(r.indexes, indexes("mirrored")...)
	}
	if p.Only != nil {
		r.ids, r.indexes = slice.Pick(r.ids, p.Only), slice.Pick(r.indexes, p.Only)
	}
	return r
}

// holdFeatures returns the features as one matrix. They then do not depend on the cache, which may be full or read-only.
func holdFeatures(ctx context.Context, r *rowEntries, p PerImage) (*stages.Features, error) {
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
	for row, entry := range found {
		if !entry.Found() || entry.Fill(raw.Bytes(rowOf(row, entry.Len()/8)), 0) != nil {
			missing = append(missing, row)
		}
	}
	// The store remembers a failure to write, and the run goes on without.
	err = computeInBatches(ctx, r, p, missing, func(row int, values []float64) error {
		copy(rowOf(row, len(values)), values)
		_ = r.add(row, raw.Bytes(values))
		return nil
	})
	_ = flush(ctx, r.indexes...)
	return stages.FromMatrix(m), err
}

// computeInBatches computes about a pack's worth of the rows at a time, and hands each row to keep, in order.
// One batch is kept while the next is computed.
func computeInBatches(ctx context.Context, r *rowEntries, p PerImage, rows []int, keep func(row int, values []float64) error) error {
	if len(rows) == 0 {
		return nil
	}
	compute, err := p.Start(ctx, len(rows))
	if err != nil {
		return err
	}
	size := cmp.Or(p.Batch, max(int(r.indexes[0].Buffer/max(p.RowBytes, 1)), parallel.Workers(ctx)))
	batches := slices.Collect(slices.Chunk(rows, size))
	var last stages.Matrix
	for b := 0; b <= len(batches); b++ {
		var next stages.Matrix
		keepLast := func() (err error) {
			for i := 0; i < last.Rows && err == nil; i++ {
				err = keep(batches[b-1][i], last.Row(i))
			}
			return err
		}
		computeNext := func() (err error) {
			switch {
			case b == len(batches):
			case p.Only != nil:
				next, err = compute(ctx, slice.Pick(p.Only, batches[b]))
			default:
				next, err = compute(ctx, batches[b])
			}
			return err
		}
		tasks := []func() error{keepLast, computeNext}
		if err := parallel.For(ctx, len(tasks), func(i int) error { return tasks[i]() }); err != nil {
			return err
		}
		last = next
	}
	return nil
}

// cachedFeatures reads rows of float64s from the cache's files.
type cachedFeatures struct {
	rows    *rowEntries
	columns int
}

func (c *cachedFeatures) Shape() (rows, cols int) { return len(c.rows.ids), c.columns }

func (c *cachedFeatures) ReadRow(row, first int, dst []float64) error {
	return c.rows.read(row, func(r store.ImageEntry) error { return r.Fill(raw.Bytes(dst), 8*int64(first)) })
}
