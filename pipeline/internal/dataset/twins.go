package dataset

import (
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/internal/wire"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
)

// findCopies adds the copies whose pixels differ to the index's Twins. The answer is
// cached with the dataset, so a repeated run neither searches nor reads a fingerprint.
func (d *Dataset) findCopies(ctx context.Context, o Options) error {
	if o.Load.KeepDuplicates || !d.HasImages() {
		return nil
	}
	steps, key := o.Store.ByStep(d.Key), store.NewKey(load.TwinsVersion, "copies in dataset "+d.Key.String())
	if data, ok := steps.Get(twinsStage, key); ok {
		d.SetTwins(decodeTwins(data, d.Index.Len()))
		d.noteCopies()
		return nil
	}
	const searchBytes = 450 // for each image, as measured
	if err := o.admit(d.Index.Len(), d.TableBytes+searchBytes*int64(d.Index.Len())); err != nil {
		return fmt.Errorf("to search for copies, which --keep-duplicates turns off, %w", err)
	}
	var fingerprints [][]byte
	var err error
	if d.kind == imageFiles {
		fingerprints, err = d.loader.readFingerprints(ctx, d.Files)
	} else {
		fingerprints, err = takeFingerprints(ctx, d.table.Images())
	}
	if err != nil {
		return err
	}
	if err := d.FindCopies(ctx, d.imageOptions(), fingerprints, d.ReadOriginal); err != nil {
		return err
	}
	steps.Put(twinsStage, key, "copies", encodeTwins(d.Index.Twins))
	d.noteCopies()
	return nil
}

// Traces returns what a model keeps of the listed rows, to know their copies by. Bare features leave none.
func (d *Dataset) Traces(ctx context.Context, rows []int) ([]load.Trace, error) {
	if !d.HasImages() {
		return nil, nil
	}
	people := slice.Pick(d.Index.Classes, slice.Pick(d.Index.Labels, rows))
	traces := make([]load.Trace, len(rows))
	var missing []int
	for i, row := range rows {
		if traces[i] = d.cachedTrace(row, people[i]); traces[i].Fingerprint == nil {
			missing = append(missing, i)
		}
	}
	read := func(ctx context.Context, i int) (stages.Gray, error) { return d.ReadOriginal(ctx, rows[missing[i]]) }
	taken, err := d.imageOptions().Traces(ctx, slice.Pick(people, missing), read)
	for i, trace := range taken {
		traces[missing[i]] = trace
	}
	return traces, err
}

// cachedTrace returns the trace that was taken when a row's image was decoded, or the zero Trace.
func (d *Dataset) cachedTrace(row int, person string) (none load.Trace) {
	if d.kind != imageFiles {
		return none
	}
	entry := d.loader.traces.Get(d.loader.ids[d.Files[row]])
	if !entry.Found() {
		return none
	}
	data, err := entry.Bytes(new([]byte))
	if err != nil {
		return none
	}
	r := wire.NewReader(data)
	return load.Trace{Person: load.PersonDigest(person), Fingerprint: r.Bytes(), Detail: r.Rest()}
}

// imageOptions returns the options under which the images were decoded. A table's are neither aligned nor cropped.
func (d *Dataset) imageOptions() load.Options {
	if d.kind == tableRows {
		return load.Options{}
	}
	return d.loader.Load
}

// ReadOriginal reads a row's image again, as it was before any alignment, crop or resizing.
func (d *Dataset) ReadOriginal(ctx context.Context, row int) (stages.Gray, error) {
	if d.kind == tableRows {
		return d.table.Images().Read(row, new([]byte))
	}
	l := d.loader
	if l.cachedOnly {
		return stages.Gray{}, ErrNotCached
	}
	data, err := l.reread(d.Files[row], new([]byte))
	if err != nil {
		return stages.Gray{}, err
	}
	release, err := l.admit(ctx, d.Files[row], load.DecodeBytes(data))
	if err != nil {
		return stages.Gray{}, err
	}
	defer release()
	image, _ := load.Decode(data, nil) // the same bytes have been decoded before
	return image, nil
}

func (d *Dataset) noteCopies() {
	copies := 0
	for _, rows := range d.Duplicates {
		copies += len(rows) - 1
	}
	if copies > 0 {
		first, paths := d.Duplicates[0], d.Index.Paths
		d.Notes = append(d.Notes, fmt.Sprintf("found %s of other images (first: %s = %s); `runpipe inspect` lists them",
			english.Plural(copies, "copy", "copies"), paths[first[0]], paths[first[1]]))
	}
}

// twinsStage names the fingerprints and the search's answer in the cache.
const twinsStage = "twins"

// encodeTwins writes each row that is a copy, and then the first row with its picture.
func encodeTwins(twins []int) (data []byte) {
	for row, first := range twins {
		if first != row {
			data = wire.AppendInt(wire.AppendInt(data, row), first)
		}
	}
	return data
}

func decodeTwins(data []byte, rows int) []int {
	twins := stages.Span(0, rows)
	for r := wire.NewReader(data); r.More(); {
		row := r.Int()
		twins[row] = r.Int()
	}
	return twins
}

// takeFingerprints is for a table's images, which are never decoded.
func takeFingerprints(ctx context.Context, images stages.Images) ([][]byte, error) {
	fingerprints := make([][]byte, images.Len())
	return fingerprints, parallel.ForWith(ctx, len(fingerprints), func() *[]byte { return new([]byte) }, func(buf *[]byte, row int) error {
		image, err := images.Read(row, buf)
		if err == nil {
			fingerprints[row] = load.Options{}.Fingerprint(image)
		}
		return err
	})
}

// readFingerprints returns the files' fingerprints. It decodes again any image
// that has none, as after a run with --keep-duplicates, which takes none.
func (l *loader) readFingerprints(ctx context.Context, files []int) ([][]byte, error) {
	r := &rowEntries{lifetime: ctx, ids: slice.Pick(l.ids, files), indexes: slices.Repeat([]*store.ImageIndex{l.fingerprints}, len(files))}
	r.compute = func(ctx context.Context, rows []int) error {
		if l.cachedOnly {
			return ErrNotCached
		}
		return l.eachFile(ctx, rows, len(rows), func(row int, buf *[]byte) error { return l.decodeAgain(ctx, files[row], buf, nil) })
	}
	fingerprints, err := make([][]byte, len(files)), r.open(ctx)
	for row := 0; row < len(files) && err == nil; row++ {
		fingerprints[row], err = r.bytes(row, new([]byte))
	}
	// A fresh index holds nothing in memory, so the fingerprints are let go once the search is over.
	l.fingerprints = l.Store.ByImage(l.fingerprintsKey(), l.fingerprints.ImageOptions)
	return fingerprints, err
}

func (l *loader) fingerprintsKey() store.Key {
	return store.NewKey("fingerprints", decodeSettings(l.decoder), load.FingerprintVersion)
}
