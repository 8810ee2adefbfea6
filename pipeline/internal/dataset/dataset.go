// Package dataset is the load stage behind the cache. It decodes only the images that the cache has
// not seen, and serves pixels from memory or, when they are many, straight from the cache's files.
// Features that learn nothing are kept in the same way, once for each image.
package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/internal/wire"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/load/tables"
)

// stage names this package's entries in the cache.
const stage = "load"

// Version goes into the cache keys. Raise it when the same files would give other pixels.
const Version = "load 1"

// Options says how to load a dataset.
type Options struct {
	Load  load.Options
	Sizes []stages.Size // the zero Size is native
	Shape stages.Size   // of a table's rows, if they are images
	// AnySize allows images of several sizes, for a caller that takes them one at a time.
	AnySize bool
	// FailFast allows a refusal before all the images are decoded, which leaves no Dataset to inspect.
	FailFast bool
	// Refused gives, by path, why images that can be decoded are bad files all the same.
	Refused map[string]string

	Store     *store.Store // if it is read-only, no pixels are kept
	Allowance int64        // bytes of pixels that may stay in memory
	Working   int64        // bytes that the images being decoded may take together; 0 is no limit
	// TableAllowance is the bytes of a user's tables that may stay in memory. If it is 0, Allowance counts.
	TableAllowance int64
	// Admit, if set, may refuse a dataset before it is read. It is told how many rows there are, and what
	// they will take in bytes besides their pixels, their features and what every row has.
	Admit func(rows int, bytes int64) error

	// These are called from many goroutines. OnSteps is told how many images there are, and how many of them have been decoded so far.
	OnSteps    func(images, decoded int)
	OnProgress func(files, total int)

	cachedOnly bool // see [OpenCached]
}

func (o Options) resizes() bool      { return !slices.Contains(o.Sizes, stages.Size{}) }
func (o Options) needsOneSize() bool { return !o.resizes() && !o.AnySize }

func (o Options) admit(rows int, bytes int64) error {
	if o.Admit == nil {
		return nil
	}
	return o.Admit(rows, bytes)
}

// Dataset is a loaded dataset.
type Dataset struct {
	*load.Dataset
	Name string
	// Key stands for the paths, labels and content of the images, wherever they lie.
	Key     store.Key
	Changes Changes

	// Learned says which rows the features in the user's tables were learned from.
	Learned Learned
	// TableBytes is the memory that the rows of the tables in use take.
	TableBytes int64

	kind   kind
	loader *loader          // of imageFiles and of a sketch
	table  *stages.Features // of tableRows

	// The user's tables that are in use, as the dataset or beside it.
	tables  []*tables.Table
	joining tables.Options

	computing sync.Mutex // see [Dataset.PerImage]
}

// kind says where a dataset's rows come from.
type kind int

const (
	tableRows  kind = iota // a table of numbers, which are features or pixels
	imageFiles             // files that are decoded, and whose pixels are cached
	sketch                 // files that are only listed; see [Sketch]
)

// Open loads the dataset at path. If its images cannot be used together, it returns both the
// Dataset, for inspection, and the error. The caller closes any Dataset that it gets.
func Open(ctx context.Context, path string, o Options) (*Dataset, error) {
	d, err := open(ctx, path, o)
	if d == nil {
		return nil, err
	}
	d.joining = o.joinOptions()
	if err == nil {
		d.register(path, o)
	}
	if err := d.findCopies(ctx, o); err != nil {
		d.Close()
		return nil, err
	}
	return d, adviseAlignment(d, err)
}

func open(ctx context.Context, path string, o Options) (*Dataset, error) {
	if FormOf(path, o.Load).HoldsNumbers() {
		return openTable(ctx, path, o)
	}
	l, err := newLoader(ctx, path, o)
	if err != nil {
		return nil, err
	}
	d := &Dataset{Name: l.source.Name, kind: imageFiles, loader: l}
	if err = o.admit(len(l.ids), 0); err == nil {
		err = l.loadShare(ctx, 0, 1)
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	d.Changes = l.memo.save()
	if d.Dataset, err = l.assemble(); d.Dataset == nil {
		d.Close()
		return nil, err
	}
	d.Key = indexKey(&d.Index, l.pixelSettings(d.White), func(row int) store.Digest { return store.Digest(l.ids[d.Files[row]]) })
	return d, err
}

// assemble builds the dataset from the infos.
func (l *loader) assemble() (*load.Dataset, error) {
	for i, file := range l.source.Files {
		l.infos[i].Problem = cmp.Or(l.infos[i].Problem, l.Refused[file.Path])
	}
	d, err := l.source.Assemble(l.infos, !l.needsOneSize())
	if d != nil && !l.resizes() {
		d.Notes = slices.DeleteFunc(d.Notes, func(note string) bool { return strings.HasPrefix(note, "before resizing") })
	}
	return d, err
}

// Decode fills the cache with one share of the dataset's images.
func Decode(ctx context.Context, path string, o Options, share, shares int) error {
	if FormOf(path, o.Load).HoldsNumbers() {
		return nil
	}
	l, err := newLoader(ctx, path, o)
	if err != nil {
		return err
	}
	defer l.source.Close()
	return l.loadShare(ctx, share, shares)
}

func indexKey(index *stages.Index, settings string, content func(row int) store.Digest) store.Key {
	hash := xxh3.New()
	var line []byte
	for row, path := range index.Paths {
		digest := content(row)
		line = wire.AppendString(wire.AppendString(line[:0], path), index.Classes[index.Labels[row]])
		line = append(line, digest[:]...)
		_, _ = hash.Write(line) // a hash never fails
	}
	return store.NewKey("dataset", settings, fmt.Sprintf("images %x", hash.Sum128().Bytes()))
}

// pixelSettings is all that the pixels' values depend on, besides each image's content. The white is
// applied as they are read, so it is in the keys of what is made from them, and not in their own.
func (l *loader) pixelSettings(white int) string {
	if white == 0 {
		return l.settings
	}
	return fmt.Sprint(l.settings, ", white ", white)
}

// Close releases the dataset's open files.
func (d *Dataset) Close() {
	if d.kind != tableRows {
		d.loader.source.Close()
	}
	for _, t := range d.tables {
		t.Close()
	}
}

// HasImages reports whether the rows are images, and not a table's bare features.
func (d *Dataset) HasImages() bool { return d.kind != tableRows || d.table.Images() != nil }

// Columns returns the length of a row at the given size.
func (d *Dataset) Columns(size stages.Size) int {
	if d.HasImages() {
		return size.Pixels()
	}
	_, cols := d.table.Shape()
	return cols
}

// Original returns the size that all the images had before the crop, or the zero Size if they differed.
func (d *Dataset) Original() stages.Size {
	if d.kind == tableRows {
		return d.Size
	}
	original := func(file int) stages.Size { return d.loader.infos[file].Original }
	if slice.Varies(d.Files, original) {
		return stages.Size{}
	}
	return original(d.Files[0])
}

// Features returns the rows at one of the sizes that the dataset was opened with.
func (d *Dataset) Features(ctx context.Context, size stages.Size) (*stages.Features, error) {
	switch {
	case d.kind == sketch:
		return nil, errors.New("a sketch of a dataset has no pixels")
	case !d.HasImages():
		return d.table, nil
	case d.kind == tableRows:
		resize := func(g stages.Gray) stages.Gray { return load.Resize(g, size) }
		return stages.FromImages(stages.Changed(d.table.Images(), size, resize)), nil
	}
	images, err := d.loader.images(ctx, d.Files, size)
	if err != nil {
		return nil, err
	}
	if d.White > 0 {
		images = stages.Changed(images, size, func(g stages.Gray) stages.Gray { return load.Whiten(g, d.White) })
	}
	return stages.FromImages(images), nil
}
