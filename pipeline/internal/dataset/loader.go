package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"example.com/runpipe/internal/openfiles"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/load/align"
)

// loader holds a listed dataset, and finds or computes what the cache keeps for each of its images.
//
// All that it stores of an image is keyed by the settings and the image's id. So no path,
// label, column or other image has a part in it, and a change to those computes nothing.
type loader struct {
	Options
	// lifetime is the context that the dataset was opened in. Reading an image takes no context, yet it may have to decode the image again.
	lifetime context.Context
	source   *load.Source
	settings string // see [decodeSettings]
	memo     *memo
	// decoder is Options.Load, less any crop of the aligned face. That is cut afterwards, so that every crop shares the decoding.
	decoder  load.Options
	faceCrop *load.Crop

	ids     []store.Key   // by file; see [loader.imageID]. It is zero for litter and for a file that cannot be read
	infos   []load.Info   // by file
	decoded []atomic.Bool // by file, whether this command has decoded it, or would if it were not read-only

	facts        *store.ImageIndex                 // the infos
	fingerprints *store.ImageIndex                 // see [load.Fingerprint]
	traces       *store.ImageIndex                 // of large images only; see [load.Info].Detail
	faces        *store.ImageIndex                 // the aligned faces, before any crop or resizing
	bySize       map[stages.Size]*store.ImageIndex // the pixels; the zero Size has the images that need no resizing
	pixels       parallel.Memo[stages.Size, *rowEntries]
	redecoding   sync.Mutex          // one repair at a time fills the indexes
	decoding     *semaphore.Weighted // the bytes of Options.Working
}

func newLoader(ctx context.Context, path string, o Options) (*loader, error) {
	source, err := OpenSource(ctx, path, o)
	if err != nil {
		return nil, err
	}
	o.Working = cmp.Or(o.Working, math.MaxInt64)
	l := &loader{
		Options: o, lifetime: ctx, source: source, settings: decodeSettings(o.Load), memo: openMemo(o.Store, path, source),
		ids: make([]store.Key, len(source.Files)), infos: make([]load.Info, len(source.Files)),
		decoded: make([]atomic.Bool, len(source.Files)),
		bySize:  map[stages.Size]*store.ImageIndex{}, decoding: semaphore.NewWeighted(o.Working),
	}
	l.decoder = o.Load
	if o.Load.Align != align.None {
		l.decoder.Crop, l.faceCrop = nil, o.Load.Crop
	}
	options := store.ImageOptions{
		Stage: stage, Kind: store.Facts, Label: decodeLabel(l.decoder),
		Images: len(source.Files), Buffer: l.bufferBytes(ctx), Memory: store.NewAllowance(math.MaxInt64),
	}
	l.facts = o.Store.ByImage(store.NewKey("facts", decodeSettings(l.decoder), infoLayout), options)
	forTwins := options
	forTwins.Stage = twinsStage
	l.fingerprints = o.Store.ByImage(l.fingerprintsKey(), forTwins)
	l.traces = o.Store.ByImage(store.NewKey("traces", decodeSettings(l.decoder), load.FingerprintVersion), forTwins)
	options.Kind, options.Memory = store.Pixels, store.NewAllowance(o.Allowance)
	pixels := func(of load.Options, size stages.Size) *store.ImageIndex {
		options.Label = decodeLabel(of)
		return o.Store.ByImage(store.NewKey("pixels", decodeSettings(of), "size "+size.String()), options)
	}
	for _, size := range append([]stages.Size{{}}, o.Sizes...) {
		l.bySize[size] = pixels(o.Load, size)
	}
	l.faces = l.bySize[stages.Size{}]
	if l.faceCrop != nil {
		l.faces = pixels(l.decoder, stages.Size{})
	}
	return l, nil
}

const leastBufferBytes, mostBufferBytes = 256 << 10, 16 << 20

// bufferBytes is the size of a new pack. Each worker may be writing one while each index fills another.
func (l *loader) bufferBytes(ctx context.Context) int64 {
	return min(max(l.Working/8/int64(parallel.Workers(ctx)+len(l.Sizes)), leastBufferBytes), mostBufferBytes)
}

// loadShare finds the infos of one share of the files, and sees that the cache has their pixels at every size.
func (l *loader) loadShare(ctx context.Context, share, shares int) error {
	files := stages.Span(share*len(l.ids)/shares, (share+1)*len(l.ids)/shares)
	defer l.reportSteps()
	defer func() { l.facts = nil }() // whose index is of no further use
	var compared atomic.Bool
	return l.eachFile(ctx, files, len(files), func(file int, buf *[]byte) error {
		if err := l.loadFile(ctx, file, buf); err != nil {
			return err
		}
		// The first large image that the cache lacks is the sign that the load may be long.
		if l.decoded[file].Load() && mayBeUncropped(l.infos[file].Native) && !compared.Swap(true) {
			return l.refuseMixedPhotographs(ctx)
		}
		return nil
	})
}

// reportSteps counts the load steps, of which each image is one.
func (l *loader) reportSteps() {
	images, decoded := 0, 0
	for file, id := range l.ids {
		if id != (store.Key{}) {
			images++
		}
		if l.decoded[file].Load() {
			decoded++
		}
	}
	l.OnSteps(images, decoded)
}

// eachFile visits the files in parallel, and reports them as progress unless the total is 0.
// Whatever happens, the entries that were added are then written, so that a stopped load resumes.
func (l *loader) eachFile(ctx context.Context, files []int, total int, visit func(file int, buf *[]byte) error) error {
	perTask := min(max(len(files)/256, 1), 64)
	err := parallel.ForWith(ctx, (len(files)+perTask-1)/perTask, func() *[]byte { return new([]byte) }, func(buf *[]byte, i int) error {
		task := files[i*perTask : min((i+1)*perTask, len(files))]
		for _, file := range task {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := visit(file, buf); err != nil {
				return err
			}
		}
		if total > 0 {
			l.OnProgress(len(task), total)
		}
		return nil
	})
	indexes := slices.Collect(maps.Values(l.bySize))
	if l.facts != nil {
		indexes = append(indexes, l.facts)
	}
	flushErr := flush(ctx, append(indexes, l.fingerprints, l.traces, l.faces)...)
	return cmp.Or(err, flushErr)
}

// loadFile finds a file's id, from the memo where it can, and its info and pixels, from the cache where it can.
func (l *loader) loadFile(ctx context.Context, file int, buf *[]byte) (err error) {
	var data []byte
	info := &l.infos[file]
	isUnchanged := l.memo.recall(file)
	if !isUnchanged {
		var stamp load.Stamp
		data, stamp, err = l.read(file, buf)
		if stopsTheRun(err) {
			return err
		}
		if err != nil {
			info.Problem = err.Error() // It is no fault of the content, so it is never cached.
			return nil                 //nolint:nilerr // it is the file's problem, not the run's
		}
		l.memo.record(file, data, stamp)
	}
	info.Litter = l.memo.digest(file) == litter
	if info.Litter {
		return nil
	}
	l.ids[file] = l.imageID(file)
	if entry := l.facts.Get(l.ids[file]); entry.Found() {
		if stored, err := entry.Bytes(nil); err == nil && decodeInfo(stored, info) {
			*info = l.cropped(*info)
			return l.completeSizes(ctx, file, buf)
		}
	}

	if l.cachedOnly {
		return ErrNotCached
	}
	l.decoded[file].Store(true)
	if isUnchanged {
		if data, err = l.reread(file, buf); err != nil {
			return err
		}
	}
	sizes := l.Sizes
	if l.Store.ReadOnly {
		sizes = nil // they are decoded again if they turn out to be needed
	}
	uncropped, err := l.decode(ctx, file, data, nil, sizes)
	if err != nil {
		return err
	}
	*info = l.cropped(uncropped)
	return l.facts.Add(l.ids[file], encodeInfo(&uncropped))
}

// completeSizes makes the sizes of a known image that the cache lacks: from its aligned face, or else by decoding it again.
func (l *loader) completeSizes(ctx context.Context, file int, buf *[]byte) error {
	info := &l.infos[file]
	missing := slice.Filter(l.Sizes, func(size stages.Size) bool { return info.Problem == "" && !l.pixelsAt(info, size).Has(l.ids[file]) })
	if missing == nil {
		return nil
	}
	if l.cachedOnly {
		return ErrNotCached
	}
	face, isAligned := l.alignedFace(file, buf)
	l.decoded[file].Store(!isAligned)
	if l.Store.ReadOnly {
		return nil
	}
	if isAligned {
		return l.addSizes(file, face, missing)
	}
	return l.decodeAgain(ctx, file, buf, missing)
}

// read returns a file's bytes. Only an error that is [openfiles.Exhausted] is not the file's own fault.
func (l *loader) read(file int, buf *[]byte) (data []byte, stamp load.Stamp, err error) {
	data, err = openfiles.Retry(func() (data []byte, err error) {
		data, stamp, err = l.source.ReadStamped(l.source.Files[file], buf)
		return data, err
	})
	if openfiles.Exhausted(err) {
		err = fmt.Errorf("cannot read the images: %w; raise the limit with `ulimit -n`", err)
	}
	return data, stamp, err
}

// stopsTheRun reports whether an error in reading a file says nothing about that file.
func stopsTheRun(err error) bool {
	return openfiles.Exhausted(err) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}

// reread returns the content that a file's id was made from.
func (l *loader) reread(file int, buf *[]byte) ([]byte, error) {
	data, _, err := l.read(file, buf)
	if err == nil && store.Sum(data) != l.memo.digest(file) {
		err = errors.New("its content is new")
	}
	if err != nil && !stopsTheRun(err) {
		l.memo.discard()
		err = fmt.Errorf("%s changed during the run (%w); run the command again, and it resumes with the dataset as it is now",
			l.source.Files[file].Path, err)
	}
	return data, err
}
