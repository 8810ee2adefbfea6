package model

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/load/align"
)

// batch is some of an [Input], read and made ready for the model's prep. It is never empty.
type batch struct {
	paths, labels []string // a label is empty where it is not known
	noFace        []bool   // whether the face finder could only guess
	rows          *stages.Features

	// These serve to know copies by. The fingerprints are nil if the model has no traces.
	fingerprints [][]byte
	original     load.Originals
}

// batchSize is the most images that are worked on at once. It bounds the memory, however large the input is.
func (m *Model) batchSize(in Input) int {
	const least, most = 8, 1 << 16
	answerBytes := 1024 + 64*in.candidates // a prediction, and what the search for copies takes
	rowBytes := 8*max(m.Size.Pixels()/4, m.Columns, m.Classifier.Columns()) + answerBytes
	return min(max(int(in.partOfMemory(32<<20, 64))/rowBytes, least), most)
}

// eachBatch reads the input in order, and calls do with one batch at a time. It returns the files that could not be used.
func (m *Model) eachBatch(ctx context.Context, in Input, do func(*batch) error) ([]load.Skip, error) {
	in.Load.KeepDuplicates, in.Load.Crop, in.Load.Align = true, m.Crop, m.Align
	in.Load.Need, in.Load.AlignVersion = load.NoLabels, m.oldAlignVersion
	if in.needsLabels {
		in.Load.Need = load.AnyClasses
	}
	list := &listing{Input: in, model: m}
	defer list.close()
	if err := list.open(ctx); err != nil {
		return nil, err
	}
	done := 0
	in.progress(done, list.total)
	for _, s := range list.sections {
		for places := range slices.Chunk(s.order, m.batchSize(in)) {
			b, err := list.read(ctx, s, places)
			if err == nil && len(b.paths) > 0 {
				err = do(b)
			}
			if err != nil {
				return nil, err
			}
			done += len(places)
			in.progress(done, list.total)
		}
	}
	return list.refused, nil
}

// read reads the rows of a section's table, or its files, at the given places.
func (l *listing) read(ctx context.Context, s section, places []int) (*batch, error) {
	if s.table == nil {
		return l.readFiles(ctx, places)
	}
	index := s.table.Index
	labels := slice.Pick(index.Classes, slice.Pick(index.Labels, places))
	b := &batch{paths: slice.Pick(index.Paths, places), labels: labels, noFace: make([]bool, len(places))}
	x, err := s.table.Features(ctx, l.model.Size)
	if err != nil {
		return nil, err
	}
	held, err := newGallery(ctx, x, places, nil)
	if err != nil {
		return nil, err
	}
	b.rows = held.features()
	b.original = func(ctx context.Context, i int) (stages.Gray, error) { return s.table.ReadOriginal(ctx, places[i]) }
	if len(l.model.Traces) == 0 {
		return b, nil
	}
	b.fingerprints = make([][]byte, len(places))
	return b, parallel.For(ctx, len(places), func(i int) error {
		image, err := b.original(ctx, i)
		if err == nil {
			b.fingerprints[i] = l.Load.Fingerprint(image)
		}
		return err
	})
}

// errNotAnImage marks a stray file among the images, which is passed over in silence.
var errNotAnImage = errors.New("it is not an image")

func (l *listing) readFiles(ctx context.Context, places []int) (*batch, error) {
	images, infos, problems := make(stages.ImageList, len(places)), make([]load.Info, len(places)), make([]error, len(places))
	err := parallel.ForWith(ctx, len(places), func() *[]byte { return new([]byte) }, func(buf *[]byte, i int) error {
		images[i], infos[i], problems[i] = l.model.readFile(l.files[places[i]], buf)
		return nil
	})
	b, usable := new(batch), images[:0]
	var files []file
	for i, place := range places {
		f, noFace := l.files[place], infos[i].Face != nil && !infos[i].Face.Clear()
		listed := f.source.Files[f.place]
		path := f.source.Where(listed)
		switch {
		case errors.Is(problems[i], errNotAnImage):
		case problems[i] != nil:
			l.refused = append(l.refused, load.Skip{Path: path, Reason: problems[i].Error()})
		case noFace && l.needsFaces:
			l.refused = append(l.refused, load.Skip{Path: path, Reason: "it shows no clear face"})
		default:
			usable = append(usable, images[i])
			files = append(files, f)
			b.fingerprints = append(b.fingerprints, infos[i].Fingerprint)
			b.noFace = append(b.noFace, noFace)
			b.paths = append(b.paths, path)
			b.labels = append(b.labels, listed.Label)
		}
	}
	b.rows = stages.FromImages(usable)
	b.original = func(_ context.Context, i int) (stages.Gray, error) { return files[i].source.Original(files[i].place) }
	return b, err
}

// readFile treats a file as the training images were treated, up to their prep.
func (m *Model) readFile(f file, buf *[]byte) (image stages.Gray, info load.Info, err error) {
	listed := f.source.Files[f.place]
	data, err := f.source.Read(listed, buf)
	if err != nil {
		return image, info, err
	}
	if !load.IsImage(listed.Path, data) {
		return image, info, errNotAnImage
	}
	options := *f.options
	options.KeepDuplicates = len(m.Traces) == 0 // which spares the fingerprint
	image, info = options.Decode(data, f.source.Placement(f.place)...)
	fixedWindow := m.Crop != nil && m.Align == align.None
	switch {
	case fixedWindow && m.Original != stages.Size{} && info.Original != stages.Size{} && info.Original != m.Original:
		return image, info, fmt.Errorf("it is %v, and the model crops %v from images of %v; frame it as they were",
			info.Original, m.Crop, m.Original)
	case info.Problem != "":
		return image, info, errors.New(info.Problem)
	case !m.Resize && image.Size != m.Size:
		return image, info, fmt.Errorf("it is %v, and the model was trained on %v without resizing; resize it, or train with --size %[2]v",
			image.Size, m.Size)
	}
	image = load.Resize(image, m.Size)
	if m.White > 0 { // an image that is brighter than the training images gets the depth that holds it, and is not clipped
		image = load.Whiten(image, max(m.White, load.WhiteFor(info.Brightest)))
	}
	image.Pix = slices.Clone(image.Pix) // they may lie in buf
	return image, info, nil
}
