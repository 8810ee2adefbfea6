// Package load turns a dataset, as people really have it, into an index of labelled grey images.
//
// [Load] does the whole job in memory. A caller with a cache takes the steps itself:
//
//	Open             a folder, archive or list   -> a Source: its files, labelled and sorted
//	Source.Read      a file                      -> its bytes
//	IsImage, Decode  bytes                       -> grey pixels and an Info
//	Resize           pixels                      -> pixels
//	Source.Assemble  every file's Info           -> a Dataset
//	FindCopies       their fingerprints          -> its twins
//	Whiten           pixels                      -> pixels at the dataset's own depth
//
// Nothing is left out silently: each such file is listed with its reason. Where a dataset could be read in
// two ways, the error names the flag that settles it.
package load

import (
	"bytes"
	"context"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

// Load reads the dataset at path into memory, at the given size. The zero size keeps the images' own.
// As [Source.Assemble] does, it may return a Dataset along with an error.
func Load(ctx context.Context, path string, o Options, size stages.Size) (*Dataset, stages.Images, error) {
	source, err := Open(ctx, path, o)
	if err != nil {
		return nil, nil, err
	}
	defer source.Close()

	infos, pixels := make([]Info, len(source.Files)), make([]stages.Gray, len(source.Files))
	err = parallel.ForWith(ctx, len(infos), func() *[]byte { return new([]byte) }, func(buf *[]byte, i int) error {
		if pixels[i], infos[i] = source.decode(i, buf); infos[i].usable() {
			pixels[i] = Resize(pixels[i], size)
			pixels[i].Pix = bytes.Clone(pixels[i].Pix) // it may be a view of buf
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	dataset, err := source.Assemble(infos, size != stages.Size{})
	if err != nil {
		return dataset, nil, err
	}
	images := stages.ImageList(slice.Map(dataset.Files, func(file int) stages.Gray { return Whiten(pixels[file], dataset.White) }))
	if !o.KeepDuplicates {
		fingerprints := slice.Map(dataset.Files, func(file int) []byte { return infos[file].Fingerprint })
		err = dataset.FindCopies(ctx, o, fingerprints, func(_ context.Context, row int) (stages.Gray, error) {
			return source.Original(dataset.Files[row])
		})
	}
	return dataset, images, err
}

func (s *Source) decode(file int, buf *[]byte) (stages.Gray, Info) {
	f := s.Files[file]
	data, err := s.Read(f, buf)
	switch {
	case err != nil:
		return stages.Gray{}, Info{Problem: err.Error()}
	case !IsImage(f.Path, data):
		return stages.Gray{}, Info{Litter: true}
	}
	return s.options.Decode(data, s.Placement(file)...)
}
