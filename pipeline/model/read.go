package model

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/pipeline/internal/dataset"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/load/align"
)

// batch is some of an [Input], read and made ready for the model's prep.
type batch struct {
	paths, labels []string // a label is empty where it is not known
	noFace        []bool   // whether the face finder could only guess; nil for a table
	rows          *stages.Features
	refused       []load.Skip
}

// batchSize is the most images that are worked on at once. It bounds the memory, however large the input is.
func (m *Model) batchSize() int {
	const valuesPerBatch, least, most = 4 << 20, 8, 1 << 16
	return min(max(valuesPerBatch/max(m.Size.Pixels()/4, m.Columns, m.Classifier.Columns()), least), most)
}

// eachBatch reads the input in order, and calls do with one batch at a time.
// The first batch has no rows, and only reports the paths that could not be listed.
func (m *Model) eachBatch(ctx context.Context, in Input, need load.Need, do func(*batch) error) error {
	in.Load.Need, in.Load.KeepDuplicates, in.Load.Crop, in.Load.Align = need, true, m.Crop, m.Align
	var list listing
	defer list.close()
	for _, path := range in.Paths {
		if err := list.add(ctx, m, in, path); err != nil {
			return err
		}
	}
	done := 0
	// deliver takes the outcome of reading so many files or rows.
	deliver := func(b *batch, count int, err error) error {
		if err == nil {
			err = do(b)
		}
		if done += count; in.OnProgress != nil {
			in.OnProgress(done, list.total)
		}
		return err
	}
	if err := deliver(&batch{refused: list.refused}, 0, nil); err != nil {
		return err
	}
	for _, s := range list.sections {
		for files := range slices.Chunk(s.files, m.batchSize()) {
			b, err := m.readFiles(ctx, files)
			if err := deliver(b, len(files), err); err != nil {
				return err
			}
		}
		for rows := range slices.Chunk(s.tableRows(), m.batchSize()) {
			b, err := m.readRows(ctx, s.table, rows)
			if err := deliver(b, len(rows), err); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *Model) readRows(ctx context.Context, d *dataset.Dataset, rows []int) (*batch, error) {
	b := new(batch)
	for _, row := range rows {
		b.paths, b.labels = append(b.paths, d.Index.Paths[row]), append(b.labels, d.Index.Classes[d.Index.Labels[row]])
	}
	x, err := d.Features(ctx, m.Size)
	if err != nil {
		return b, err
	}
	held, err := NewGallery(ctx, x, rows, nil)
	if b.rows = stages.FromMatrix(held.Rows); x.Images() != nil {
		b.rows = stages.FromImages(held.Images)
	}
	return b, err
}

// errNotAnImage marks a stray file among the images, which is passed over in silence.
var errNotAnImage = errors.New("it is not an image")

func (m *Model) readFiles(ctx context.Context, files []file) (*batch, error) {
	images, faces, problems := make(stages.ImageList, len(files)), make([]*align.Face, len(files)), make([]error, len(files))
	err := parallel.ForWith(ctx, len(files), func() *[]byte { return new([]byte) }, func(buf *[]byte, i int) error {
		images[i], faces[i], problems[i] = m.readFile(files[i], buf)
		return nil
	})
	b, usable := new(batch), images[:0]
	for i, f := range files {
		listed := f.source.Files[f.place]
		if path := f.source.Where(listed); problems[i] == nil {
			usable, b.paths, b.labels = append(usable, images[i]), append(b.paths, path), append(b.labels, listed.Label)
			b.noFace = append(b.noFace, faces[i] != nil && !faces[i].Clear())
		} else if !errors.Is(problems[i], errNotAnImage) {
			b.refused = append(b.refused, load.Skip{Path: path, Reason: problems[i].Error()})
		}
	}
	b.rows = stages.FromImages(usable)
	return b, err
}

// readFile treats a file as the training images were treated, up to their prep.
func (m *Model) readFile(f file, buf *[]byte) (image stages.Gray, face *align.Face, err error) {
	listed := f.source.Files[f.place]
	data, err := f.source.Read(listed, buf)
	if err != nil {
		return image, nil, err
	}
	if !load.IsImage(listed.Path, data) {
		return image, nil, errNotAnImage
	}
	image, info := f.options.Decode(data, f.source.Placement(f.place)...)
	switch fixedWindow := m.Crop != nil && m.Align == align.None; {
	case fixedWindow && m.Original != stages.Size{} && info.Original != stages.Size{} && info.Original != m.Original:
		return image, nil, fmt.Errorf("it is %v, and the model crops %v from images of %v; frame it as they were", info.Original, m.Crop, m.Original)
	case info.Problem != "":
		return image, nil, errors.New(info.Problem)
	case !m.Resize && image.Size != m.Size:
		return image, nil, fmt.Errorf("it is %v, and the model was trained on %v without resizing; resize it, or train with --size %[2]v", image.Size, m.Size)
	}
	image = load.Whiten(load.Resize(image, m.Size), m.White)
	image.Pix = slices.Clone(image.Pix) // they may lie in buf
	return image, info.Face, nil
}
