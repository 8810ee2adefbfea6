package dataset

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/raw"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/stages"
)

// PerImage describes features of which each row depends on its own image alone.
type PerImage struct {
	// What spells out all that the features depend on besides the decoded image: the size, the prep, the method and their versions.
	What    []string
	Stage   string // for listings of the cache, as is Label
	Label   string
	Columns int
	// Hold says that all the rows fit in memory. If not, they are read from the cache's files as they are needed.
	Hold bool
	// Compute returns the features of some of the dataset's rows.
	Compute func(ctx context.Context, rows []int) (stages.Matrix, error)
}

// HasFiles reports whether the rows are image files, which [Dataset.PerImage] and [Dataset.Lacking] need.
func (d *Dataset) HasFiles() bool { return d.loader != nil }

// Lacking returns how many rows [Dataset.PerImage] would compute. It counts as a use of the others.
func (d *Dataset) Lacking(ctx context.Context, p PerImage) (rows int) {
	shelf := d.featureShelf(ctx, p)
	for _, file := range d.Files {
		if !shelf.Has(d.loader.ids[file]) {
			rows++
		}
	}
	return rows
}

// PerImage returns a row of features for each of the dataset's rows. It computes only
// those of images that the cache has not seen, a few megabytes at a time.
func (d *Dataset) PerImage(ctx context.Context, p PerImage) (*stages.Features, error) {
	l := d.loader
	shelf := d.featureShelf(ctx, p)
	r := &records{lifetime: l.lifetime, ids: l.idsOf(d.Files), shelves: []*store.Shelf{shelf}, shelfOf: func(int) *store.Shelf { return shelf }}
	if p.Hold {
		return holdFeatures(ctx, r, p)
	}
	r.compute = func(ctx context.Context, rows []int) error {
		err := computeInBatches(ctx, p, shelf, rows, func(row int, values []float64) error { return shelf.Add(r.ids[row], raw.Bytes(values)) })
		return cmp.Or(err, shelf.Flush())
	}
	return stages.FromReader(&cachedFeatures{r, p.Columns}), r.open(ctx)
}

func (d *Dataset) featureShelf(ctx context.Context, p PerImage) *store.Shelf {
	l := d.loader
	return l.Store.Shelf(store.NewKey(append([]string{"features", d.pixelSettings()}, p.What...)...), store.ShelfOptions{
		Stage: p.Stage, Kind: store.Features, Label: p.Label, Images: len(l.ids), Buffer: l.bufferBytes(ctx), Room: store.NewRoom(0),
	})
}

// holdFeatures returns the features as one matrix. They then do not depend on the cache, which may be full or read-only.
func holdFeatures(ctx context.Context, r *records, p PerImage) (*stages.Features, error) {
	found, _, err := r.find(ctx)
	if err != nil {
		return nil, err
	}
	m, shelf := stages.NewMatrix(len(found), p.Columns), r.shelves[0]
	var missing []int
	for row, record := range found {
		if !record.Found() || record.Fill(raw.Bytes(m.Row(row)), 0) != nil {
			missing = append(missing, row)
		}
	}
	defer shelf.Flush() //nolint:errcheck // the store remembers a failure to write
	return stages.FromMatrix(m), computeInBatches(ctx, p, shelf, missing, func(row int, values []float64) error {
		copy(m.Row(row), values)
		_ = shelf.Add(r.ids[row], raw.Bytes(values))
		return nil
	})
}

// computeInBatches computes about a segment's worth of the rows at a time, and hands each row to keep.
func computeInBatches(ctx context.Context, p PerImage, shelf *store.Shelf, rows []int, keep func(row int, values []float64) error) error {
	for batch := range slices.Chunk(rows, max(int(shelf.Buffer)/(8*max(p.Columns, 1)), parallel.Workers(ctx))) {
		m, err := p.Compute(ctx, batch)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if m.Cols != p.Columns {
			return fmt.Errorf("%s gave %d features, and promised %d", p.Label, m.Cols, p.Columns)
		}
		for i, row := range batch {
			if err := keep(row, m.Row(i)); err != nil {
				return err
			}
		}
	}
	return nil
}

// cachedFeatures reads rows of float64s from the cache's files.
type cachedFeatures struct {
	rows    *records
	columns int
}

func (c *cachedFeatures) Shape() (rows, cols int) { return len(c.rows.ids), c.columns }

func (c *cachedFeatures) ReadRow(row, first int, dst []float64) error {
	return c.rows.read(row, func(r store.Record) error { return r.Fill(raw.Bytes(dst), 8*int64(first)) })
}
