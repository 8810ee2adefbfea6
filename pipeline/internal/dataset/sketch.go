package dataset

import (
	"context"
	"encoding/binary"
	"errors"
	"path"

	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/load/align"
)

// This file is for a host that only hands out the work, and must not decode a dataset.

// ErrNotCached is the error of [OpenCached] for a dataset that has images still to decode.
var ErrNotCached = errors.New("the images are not all in the cache")

// OpenCached is [Open], except that it stops at the first image that it would have to decode.
func OpenCached(ctx context.Context, path string, o Options) (*Dataset, error) {
	o.cachedOnly = true
	return Open(ctx, path, o)
}

// Sketch returns a stand-in for the dataset, good only for its shape. It lists the files, decodes
// a few, and takes all the images to be sound, distinct, and as large as the largest of those.
func Sketch(ctx context.Context, path string, o Options) (*Dataset, error) {
	if FormOf(path, o.Load).HoldsNumbers() {
		return openTable(ctx, path, o)
	}
	l, err := newLoader(ctx, path, o)
	if err != nil {
		return nil, err
	}
	d := &Dataset{Name: l.source.Name, kind: sketch, loader: l}
	l.guessInfos()
	if d.Dataset, err = l.source.Assemble(l.infos, true); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func (l *loader) guessInfos() {
	const samples = 8
	var buf []byte
	var images []int
	isImage := map[string]bool{} // by extension, going by the first file that has it
	for i, file := range l.source.Files {
		extension := path.Ext(file.Path)
		if _, seen := isImage[extension]; !seen {
			data, _ := l.source.Read(file, &buf)
			isImage[extension] = load.IsImage(file.Path, data)
		}
		l.infos[i].Litter = !isImage[extension]
		if isImage[extension] {
			images = append(images, i)
		}
	}
	var largest load.Info
	framing := load.Options{Crop: l.Load.Crop, KeepDuplicates: true}
	if l.Load.Align != align.None {
		framing.Align = align.Auto // every mode gives the same size
	}
	for i := 0; i < len(images); i += (len(images) + samples - 1) / samples {
		data, _ := l.source.Read(l.source.Files[images[i]], &buf) // the real load reports a bad file
		if _, info := framing.Decode(data); info.Problem == "" && info.Native.Pixels() > largest.Native.Pixels() {
			largest = info
		}
	}
	largest.Face = &align.Face{Confidence: 1}
	if largest.Format == "" {
		largest.Native.Width, largest.Native.Height = 1, 1
	}
	for _, file := range images {
		l.infos[file] = largest
		binary.LittleEndian.PutUint64(l.infos[file].Digest[:], uint64(file))
	}
}

// MostShares is the most shares that [Decode] is worth, since each lists the whole dataset.
const MostShares = 64

// DecodeBytes returns roughly the memory that one worker needs to decode images, given the size of all the pixels.
func (d *Dataset) DecodeBytes(pixelBytes int64) int64 {
	const perPixel = 16 // the file, a colour image and a grey one
	if d.kind == tableRows {
		return 0
	}
	return 2*min(pixelBytes, mostBufferBytes) + perPixel*int64(d.Original().Pixels())
}
